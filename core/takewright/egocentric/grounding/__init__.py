"""Puts a track on one clock, and in a level world in metres with the floor at zero."""
