"""What the worker can be asked to do. A job is named "module.function", and its module is loaded when first needed.

It gets a `Task` and plain data, in which a `span` is a slice. It returns the new session, or an answer, or nothing.
"""
