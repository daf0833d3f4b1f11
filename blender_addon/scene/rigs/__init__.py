"""Characters and bodies: what is known of them, where they stand, and their files."""
