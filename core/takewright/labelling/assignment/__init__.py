"""Assigns one subject's tracklets to the markers that they wear."""
