"""The one exception that users are meant to read."""


class TakewrightError(Exception):
    """Bad input or an impossible request. The message is one line and names the cause."""
