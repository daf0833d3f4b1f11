"""A take under an artist's hands: its state, and the edits made to it."""
