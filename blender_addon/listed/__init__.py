"""The classes to register, by subject."""
