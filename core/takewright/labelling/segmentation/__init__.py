"""Tells the people in a take apart."""
