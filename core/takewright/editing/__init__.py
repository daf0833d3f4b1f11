"""A take under an artist's hands: its state, the edits made to it, and the worker process that carries them out."""
