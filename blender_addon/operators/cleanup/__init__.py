"""The operators of the clean-up loop."""
