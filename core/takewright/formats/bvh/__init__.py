"""The BVH format."""
