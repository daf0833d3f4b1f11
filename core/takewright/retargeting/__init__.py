"""Motion from one humanoid skeleton to another."""
