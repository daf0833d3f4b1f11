"""Tells the people in a take apart, and labels each of them."""
