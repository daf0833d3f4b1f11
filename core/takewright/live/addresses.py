"""The addresses that users give, such as natnet://10.0.0.5 or vmc://localhost:39539."""

import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from takewright.errors import TakewrightError

_PORTS = {"natnet": 1510, "qtm": 22223, "vmc": 39539}


@dataclass(frozen=True)
class Address:
    scheme: str
    host: str
    port: int

    @classmethod
    def from_text(cls, text: str, *schemes: str) -> "Address":
        """Looks nothing up. The port may be left out."""
        forms = " or ".join(f"{scheme}://HOST[:PORT]" for scheme in schemes)
        refusal = TakewrightError(f"{text!r} is not an address: write {forms}")
        try:
            parts = urlsplit(text.strip())
            port = parts.port
        except ValueError:
            raise refusal from None
        has_more = parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc
        if parts.scheme not in schemes or not parts.hostname or port == 0 or has_more:
            raise refusal
        return cls(parts.scheme, parts.hostname, port or _PORTS[parts.scheme])

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}:{self.port}"

    def resolve(self) -> tuple[str, int]:
        try:
            return socket.gethostbyname(self.host), self.port
        except (OSError, ValueError, TypeError):
            raise TakewrightError(f"cannot find {self.host!r}: give its name or its IPv4 address") from None
