"""What the worker can be asked to do.

Blender loads these modules as it starts, so each request imports its heavy work only when it runs.
"""
