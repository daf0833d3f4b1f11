"""From a recording that holds a headset and its hands in one world to an `EgoTrack`, with its conventions settled."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, unit
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.dropouts import find_lost, find_unworn
from takewright.egocentric.grounding.conventions import mirror
from takewright.egocentric.joint_sets import find_head, match_joints
from takewright.egocentric.joints import COUNT, WRISTS
from takewright.egocentric.settings import HEAD
from takewright.egocentric.track import EgoTrack, apply_units
from takewright.egocentric.units import choose_world_units, measure_reach
from takewright.errors import TakewrightError
from takewright.formats.poses.engines import ENGINES, OTHER_AXES, Engine, ask_for_engine
from takewright.formats.poses.record import PoseRecord


def track_from_recording(record: PoseRecord, times: Array, units: str | None, engine: Engine | None) -> EgoTrack:
    """`times` are the record's in seconds. Without an `engine`, the file or the way the hands are held must show it."""
    names = record.names or []
    head = find_head(names)
    if head is None or record.rotations is None:
        raise TakewrightError("it has no position and rotation of a `head`, `hmd` or `camera`: give the camera track")
    is_lost = find_lost(times, record.joints)
    if record.confidence is not None:
        is_lost |= record.confidence == 0
    positions = np.where(is_lost[..., None], np.nan, record.joints)
    rotations = record.rotations
    camera = apply_units(CameraTrack.from_arrays(times, rotations[:, head], positions[:, head]), "world", units)

    columns = match_joints(names) if len(names) > 1 else np.full(COUNT, -1)
    local = (positions[:, columns] - positions[:, head, None]) @ rotations[:, head]
    local[:, columns < 0] = np.nan
    engine = engine or record.engine or _recognise_engine(local[:, WRISTS], camera.rotations)
    reach = measure_reach(local)
    scale = choose_world_units(reach, camera, engine.metres)

    is_unworn = find_unworn(times, scale * positions[:, head], engine.world_up)
    positions[is_unworn] = np.nan
    count = np.flatnonzero(~is_unworn)[-1] + 1
    camera = CameraTrack.from_arrays(times, rotations[:, head], positions[:, head], scale, engine.world_up)
    if (columns < 0).all():
        track = EgoTrack.from_camera(camera, space="world")
    else:
        track = EgoTrack.from_arrays(
            positions[:count], camera, times=times[:count], names=names, space="world", rotations=rotations[:count]
        )
    return with_engine(replace(track, seconds_unworn=float(times[-1] - times[count - 1])), engine)


def with_engine(track: EgoTrack, engine: Engine) -> EgoTrack:
    """The track of a headset on that engine's axes. A left-handed one gets its X axis reversed."""
    track = replace(track, camera=replace(track.camera, up=engine.world_up, head_axes=engine.head_axes))
    return mirror(track) if engine.is_left_handed else track


def _recognise_engine(hands: Array, head_rotations: Array) -> Engine:
    """By `hands` (poses, 2, 3) on the head's own axes, which are mostly ahead, below, and each on its own side."""
    hands = hands[np.isfinite(hands).all((1, 2))]
    if not len(hands):
        raise ask_for_engine("without both hands it does not show whether its world is left-handed")
    across = unit(hands[:, 1] - hands[:, 0]).mean(0)
    towards_hands = unit(hands).mean((0, 1))
    mean_rotation = head_rotations.mean(0)

    def score(engine: Engine) -> float:
        uprightness = engine.world_up @ mean_rotation @ engine.up
        return float(2 * uprightness + across @ engine.right + towards_hands @ (engine.forward - engine.up / 2))

    best, *others = sorted([*ENGINES.values(), *OTHER_AXES], key=score, reverse=True)
    rival = next(other for other in others if other.is_left_handed != best.is_left_handed)
    if score(best) - score(rival) < HEAD.handed_margin:
        raise ask_for_engine("the way that the hands are held does not show whether its world is left-handed")
    return best
