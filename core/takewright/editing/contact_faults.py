"""What the problem list has to say about contacts: those of an actor's character, or else their own."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.editing.performance import LIMBS
from takewright.editing.solved import Solved
from takewright.motion import CONTACT_NAMES
from takewright.names import join_name

FOOT_ERROR = 0.01  # metres of sliding or of depth that a viewer notices
BODY_ERROR, REACH_ERROR = 0.02, 0.04  # and of a mesh under the floor, and of a limb that falls short
_JOINTS = dict(zip(("Body", *LIMBS), ("Hips", "LeftHand", "RightHand", "LeftFoot", "RightFoot"), strict=True))


@dataclass(frozen=True, eq=False)
class ContactFaults:
    kind: str
    verb: str  # as in "slides 12 mm"
    names: tuple[str, ...]  # of the contact points, each with its owner
    sizes: Array  # (the solve's frames, names) in metres; 0 where nobody would notice


def contact_faults(solved: Solved) -> list[ContactFaults]:
    played = solved.character
    drift = played.drift if played else solved.feet.drift
    sunk = np.maximum(played.floor - played.soles[..., 2], 0) if played else solved.feet.penetration
    kinds: list[tuple[str, str, tuple[str, ...], Array, float]] = [
        ("SLIDING", "slides", CONTACT_NAMES, drift, FOOT_ERROR),
        ("PENETRATION", "sinks", CONTACT_NAMES, sunk, FOOT_ERROR),
    ]
    if played:
        beyond_feet = played.depth * (played.depth > sunk.max(1) + FOOT_ERROR)
        kinds.append(("SUNK", "sinks", ("Body",), beyond_feet[:, None], BODY_ERROR))
        kinds.append(("REACH", "misses by", LIMBS, played.misses, REACH_ERROR))
    return [
        ContactFaults(kind, verb, tuple(join_name(solved.owner, one) for one in names), sizes * (sizes > least))
        for kind, verb, names, sizes, least in kinds
    ]


def contact_position(solved: Solved, name: str, frame: int) -> Array | None:
    """Where it is on the actor. None if the name is not one that `contact_faults` gives for them."""
    part = next((one for one in (*CONTACT_NAMES, *_JOINTS) if join_name(solved.owner, one) == name), None)
    if part in _JOINTS:
        return np.array(solved.motion(slice(frame, frame + 1)).joints[0, solved.skeleton.names.index(_JOINTS[part])])
    return None if part is None else solved.soles[frame - solved.start, CONTACT_NAMES.index(part)]
