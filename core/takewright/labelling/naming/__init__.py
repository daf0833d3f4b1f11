"""Gives markers their names: from a layout, from the take, or from the user's pins."""
