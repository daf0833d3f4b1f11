"""Any skeleton read as a humanoid: which bone plays which part, and its T-pose."""
