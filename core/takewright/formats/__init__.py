"""Capture and animation files. Nothing here changes units or axes, except as a format demands."""
