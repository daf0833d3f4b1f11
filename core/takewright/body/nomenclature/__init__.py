"""What the names of markers mean, in the usual conventions and languages."""
