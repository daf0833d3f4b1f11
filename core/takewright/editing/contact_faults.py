"""What the problem list and the timeline have to say about an actor's contacts."""

from dataclasses import dataclass

from takewright.arrays import Array
from takewright.editing.solved import Solved
from takewright.motion import CONTACT_NAMES
from takewright.names import join_name

FOOT_ERROR = 0.01  # metres of sliding or of depth that a viewer notices


@dataclass(frozen=True, eq=False)
class ContactFaults:
    kind: str
    verb: str  # as in "slides 12 mm"
    names: tuple[str, ...]  # of the contact points, each with its owner
    sizes: Array  # (the solve's frames, names) in metres; 0 where nobody would notice


def contact_faults(solved: Solved) -> list[ContactFaults]:
    kinds = ("SLIDING", "slides", solved.feet.drift), ("PENETRATION", "sinks", solved.feet.penetration)
    return [ContactFaults(kind, verb, _names(solved), sizes * (sizes > FOOT_ERROR)) for kind, verb, sizes in kinds]


def contact_position(solved: Solved, name: str, frame: int) -> Array | None:
    """None if the name is not one of this actor's contact points."""
    names = _names(solved)
    return solved.soles[frame - solved.start, names.index(name)] if name in names else None


def _names(solved: Solved) -> tuple[str, ...]:
    return tuple(join_name(solved.owner, name) for name in CONTACT_NAMES)
