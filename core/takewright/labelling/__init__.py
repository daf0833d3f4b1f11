"""From a cloud of points to named markers."""
