"""Finds what is wrong with a take, says how each fault is mended, and ranks them by their harm to the animation."""
