"""The C3D format."""
