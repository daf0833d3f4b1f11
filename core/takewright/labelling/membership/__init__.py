"""Decides which points are markers that an actor wears, and which are ghosts, props or part of the room."""
