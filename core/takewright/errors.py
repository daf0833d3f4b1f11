"""The exceptions that users are meant to read."""


class TakewrightError(Exception):
    """Bad input or an impossible request. The message is one line and names the cause."""


class NoBodyError(TakewrightError):
    def __init__(self, why: str = "") -> None:
        super().__init__("no human body was found in this take" + f": {why}" * bool(why))
