"""Turns solved motion into the keys of an armature."""
