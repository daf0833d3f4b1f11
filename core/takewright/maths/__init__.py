"""Batched maths with no knowledge of bodies: rotations, and series over time."""
