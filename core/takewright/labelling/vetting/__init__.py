"""Checks where the network puts markers against a skeleton that is fitted to them."""
