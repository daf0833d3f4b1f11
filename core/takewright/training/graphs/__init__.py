"""The graphs that hold no trained values."""
