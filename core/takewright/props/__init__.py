"""Rigid props: defining, finding and tracking them."""
