"""What a .blend holds. Saved files depend on these names, and on the numbers of the enums' items."""
