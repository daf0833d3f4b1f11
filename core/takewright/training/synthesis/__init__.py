"""Synthetic markers on random bodies, posed from a motion corpus."""
