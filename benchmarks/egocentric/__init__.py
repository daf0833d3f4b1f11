"""Egocentric refinement: on real and simulated errors, on headsets, and beside the paper."""
