"""Solves and records markers as a capture system streams them."""
