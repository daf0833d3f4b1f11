"""The names of markers and subjects: one spelling for each, and the `Subject:marker` form."""

import unicodedata


def tidy_name(text: str) -> str:
    """Trimmed, and with accents joined to their letters, which macOS keeps apart."""
    # JSON can spell half a surrogate pair, which could never be written again.
    return unicodedata.normalize("NFC", text.encode("utf-8", "replace").decode().replace("\0", "")).strip()


def split_name(name: str) -> tuple[str, str]:
    """The subject, which is empty if there is none, and the rest."""
    subject, _, rest = name.rpartition(":")
    return subject, rest


def join_name(subject: str, rest: str) -> str:
    return f"{subject}:{rest}" if subject else rest
