"""Foot contacts: finding, measuring and locking them."""
