"""Running the networks, using both cores, and reporting progress."""
