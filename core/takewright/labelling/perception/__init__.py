"""Asks the networks where on a body each point sits."""
