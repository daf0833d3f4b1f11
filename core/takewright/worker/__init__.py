"""The process that holds a session and runs requests on it, and the client that talks to it."""
