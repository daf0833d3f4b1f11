"""What labelled markers show with no body model: which keep their distances, and which are at fault."""
