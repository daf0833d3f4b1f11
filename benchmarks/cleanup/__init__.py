"""Fills, feet, retargeting and the problem list, on real takes."""
