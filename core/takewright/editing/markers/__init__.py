"""The edits to a take's labels and markers."""
