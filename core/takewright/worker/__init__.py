"""The process that holds a session and runs jobs on it, and the client that talks to it."""
