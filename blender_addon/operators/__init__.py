"""Everything that the artist can do."""
