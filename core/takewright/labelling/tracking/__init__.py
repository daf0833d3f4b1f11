"""Links points from frame to frame into tracklets."""
