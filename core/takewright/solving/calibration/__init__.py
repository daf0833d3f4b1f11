"""Finds an actor's skeleton and marker offsets from their takes."""
