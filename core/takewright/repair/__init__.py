"""Gaps, spikes, filters and resampling. No input is ever altered."""
