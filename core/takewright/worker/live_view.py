"""What Blender is told of a live stream. It can be unpickled without SciPy."""

from dataclasses import dataclass, field

from takewright.arrays import Array
from takewright.baking.keying import KeyTrack
from takewright.body.mesh import BodyMesh


@dataclass(frozen=True, eq=False)
class LiveView:
    """The newest frame, in metres with Z up."""

    received: int  # frames so far
    recorded: float  # seconds
    notes: list[str]
    points: Array  # (N, 3), and none while the source is silent
    labels: tuple[str, ...] = ()  # the rest are there only while an actor is followed
    transforms: Array | None = None  # (J, 3, 4) from each bone's rest to the world
    mesh: BodyMesh | None = None  # only when it has changed
    tracks: list[KeyTrack] = field(default_factory=list)  # for the character, each with one value
