"""Finds what is wrong with a take, ranks it by its harm to the animation, and sums it up in a verdict."""
