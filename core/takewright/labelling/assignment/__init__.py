"""Assigns each tracklet to one of an actor's candidate markers."""
