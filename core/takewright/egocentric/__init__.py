"""Egocentric pose tracks to grounded world motion."""
