"""From labelled markers to a skeleton and its motion."""
