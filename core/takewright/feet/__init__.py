"""Contacts with the ground: finding those of the whole body, and measuring and locking the feet's."""
