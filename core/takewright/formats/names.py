"""One spelling for the names that files hold, so that a layout's match a take's."""

import unicodedata


def tidy_name(text: str) -> str:
    """Trimmed, and with accents joined to their letters, which macOS keeps apart."""
    # JSON can spell half a surrogate pair, which could never be written again.
    return unicodedata.normalize("NFC", text.encode("utf-8", "replace").decode().replace("\0", "")).strip()
