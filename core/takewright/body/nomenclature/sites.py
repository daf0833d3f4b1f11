"""The table of sites on the body."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Site:
    """An entry of `sites.toml`, which explains the fields."""

    name: str
    words: str
    place: Vector
    box: tuple[Vector, Vector]
    inner: Vector | None = None
    landmark: bool = False
    joint: str = ""
    segment: str = ""

    @property
    def is_sided(self) -> bool:
        """Whether it keeps clear of the body's middle, so that a name without a side leaves two places open."""
        return self.box[0][0] > 0


@cache
def sites() -> tuple[Site, ...]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return tuple(Site(name, **fields) for name, fields in table.items())
