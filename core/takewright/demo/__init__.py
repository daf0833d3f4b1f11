"""A raw take that the product makes for itself, to try it on."""
