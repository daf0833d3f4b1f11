"""Lasting points that nobody wears, through the frames of a short take. Each kind gives positions (frames, N, 3)."""

import numpy as np

from takewright.arrays import Array, length, rotate, unit
from takewright.body import rig
from takewright.body.surface import surface
from takewright.maths.rotations import about_z, frame_from, from_rotvec, heading_of
from takewright.training.synthesis.coverage import LIMB_JOINTS
from takewright.training.synthesis.performers import SyntheticActor

_HOLD_ODDS = {"hand": 0.38, "hands": 0.19, "hand and trunk": 0.19, "trunk": 0.21, "air": 0.03}
_RESTS = rig.bones("Spine2", "Spine2", "Arm", "Spine", "UpLeg")  # against which an instrument or a rifle is held


def log_uniform(lowest: float, highest: float, rng: np.random.Generator, size: int | None = None) -> Array:
    return np.exp(np.asarray(rng.uniform(np.log(lowest), np.log(highest), size)))


def find_bones_under(actor: SyntheticActor) -> Array:
    """(M,) the bone under each marker. A finger counts as its hand."""
    return rig.within(surface().bones[actor.vertices, 0], rig.BODY_BONES)


def draw_prop(actor: SyntheticActor, rng: np.random.Generator, hold: str = "") -> Array:
    """A rigid thing in one hand, in both, between a hand and the trunk, on the trunk alone, or in the air."""
    frames = len(actor.joints)
    hand, other_hand = rng.permutation(rig.bones("Hand"))
    span = float(log_uniform(0.15, 1.2, rng))
    way = unit(rng.normal(size=3))
    hold = hold or str(rng.choice(list(_HOLD_ODDS), p=list(_HOLD_ODDS.values())))
    if hold == "hand":
        origin, axes = _grip(actor, hand), actor.rotations[:, hand] @ _axes_along(way, rng)
    elif hold == "trunk":
        origin, outwards = _rest(actor, rng)
        axes = _axes_along(unit(outwards + 0.6 * way @ actor.rotations[:, rig.INDEX["Spine2"]].swapaxes(1, 2)), rng)
    elif hold == "air":
        origin = _grip(actor, hand) + rng.normal(0, 0.25, (frames, 3))
        axes = from_rotvec(rng.normal(size=(frames, 3)))
    else:
        origin = _grip(actor, other_hand) if hold == "hands" else _rest(actor, rng)[0]
        if hold != "hands":  # the steadier arm holds it
            hand = min(hand, other_hand, key=lambda bone: length(_grip(actor, bone) - origin).std())
        to_hand = _grip(actor, hand) + rng.normal(0, 0.025, 3) - origin
        axes = _axes_along(unit(to_hand), rng)
        if rng.random() < 0.65:  # it ends about at the hand, as a violin does
            span = float(np.median(length(to_hand))) + rng.uniform(-0.02, 0.12)
        elif hold == "hands":  # it sticks out behind one, as a bat does
            axes = axes * [-1, -1, 1]
    axes = axes @ from_rotvec(rng.normal(0, _liveliness(actor) * log_uniform(0.002, 0.25, rng), (frames, 3)))
    return origin[:, None] + _draw_shape(span, rng) @ axes.swapaxes(1, 2)


def _liveliness(actor: SyntheticActor) -> float:
    """From 0 to 1. A thing shifts little in the grip of someone who holds still."""
    return float(min(actor.markers.std(0).mean() / 0.05, 1))


def _grip(actor: SyntheticActor, hand: int) -> Array:
    return actor.joints[:, hand] + rotate(actor.rotations[:, hand], np.array([0.08 * rig.SIDE[hand], 0, -0.02]))


def _rest(actor: SyntheticActor, rng: np.random.Generator) -> tuple[Array, Array]:
    """A spot on the front of the trunk, and the way out from it."""
    chest = actor.rotations[:, rig.INDEX["Spine2"]]
    bone = rng.choice(_RESTS)
    lift = rng.uniform(0, 0.22) if bone == rig.INDEX["Spine2"] else rng.uniform(0, 0.1)
    offset = np.array([rng.normal(0, 0.06), -rng.uniform(0.04, 0.18), lift])
    return actor.joints[:, bone] + rotate(chest, offset), -chest[..., 1]


def _axes_along(way: Array, rng: np.random.Generator) -> Array:
    """Rotations whose first column is `way`."""
    return frame_from(way, np.broadcast_to(rng.normal([0, 0, 1], 0.5), way.shape))


def _draw_shape(span: float, rng: np.random.Generator) -> Array:
    """(N, 3) along X from the origin: markers down its length, or a small cluster somewhere on it."""
    count = rng.choice([1, 2, 3, 4, 5, 6, 8], p=[0.06, 0.2, 0.24, 0.22, 0.14, 0.09, 0.05])
    if count == 1 or (count > 2 and rng.random() < 0.2):
        centre = [max(span, 0.22), 0, 0]
        return rng.normal(centre, rng.uniform(0.02, 0.06), (count, 3))
    along = rng.uniform(0, span, count)
    along[:2] = rng.uniform(-0.1, 0.12), span
    width = log_uniform(0.01, 0.2, rng)
    return np.c_[along, rng.normal(0, 1, (count, 2)) * width * [1, 0.5]]


def draw_instrument(actor: SyntheticActor, rng: np.random.Generator) -> Array:
    """A few markers on something that is held between a hand and the trunk. The first two are at its ends."""
    return draw_prop(actor, rng, "hand and trunk")[:, : rng.integers(2, 5)]


def draw_seat(actor: SyntheticActor, rng: np.random.Generator) -> Array:
    """A wheelchair or a bicycle, which goes with the hips but does not tilt with them."""
    left = rng.uniform([0.2, -0.55, -0.5], [0.38, 0.3, 0.15], (rng.integers(1, 6), 3))
    local = np.r_[left, rng.normal(left * rig.MIRROR, 0.02)]
    heading = about_z(heading_of(actor.rotations[:, 0]))
    slip = rng.normal(0, 0.02 * _liveliness(actor), (len(heading), 1, 3))
    return local @ heading.swapaxes(1, 2) + actor.joints[:, :1] + slip


def draw_room(actor: SyntheticActor, rng: np.random.Generator) -> Array:
    """Markers on the floor, by the feet or not, and on stands or furniture."""
    count = int(rng.integers(1, 9))
    frame = rng.integers(len(actor.joints))
    floor = actor.joints[:, rig.bones("ToeBase"), 2].min() - 0.01
    is_on_floor = rng.random(count) < rng.choice([0, 0.5, 1, 1])
    hosts = np.where(is_on_floor, rng.choice(rig.bones("Foot", "ToeBase"), count), rng.integers(22, size=count))
    ways = unit(rng.normal(size=(count, 3)) * [1, 1, 0.3])
    spots = actor.joints[frame, hosts] + ways * log_uniform(0.12, 1.0, rng, count)[:, None]
    spots[is_on_floor, 2] = floor + log_uniform(0.005, 0.1, rng)
    return np.tile(spots, (len(actor.joints), 1, 1))


def draw_joint_centres(actor: SyntheticActor, rng: np.random.Generator) -> Array:
    """Those that software could compute from the markers."""
    joints = [*LIMB_JOINTS[: rng.choice([2, 6, 6, 12])], rig.INDEX["Hips"]]
    centres = actor.joints[:, joints] + rotate(actor.rotations[:, joints], rng.normal(0, 0.008, (len(joints), 3)))
    return centres[:, length(centres[0, :, None] - actor.markers[0]).min(1) < 0.16]


def draw_ghost_runs(actor: SyntheticActor, rng: np.random.Generator) -> Array:
    """Ghosts that turn up about one spot of the body, and so are taken for one marker."""
    frames, count, _ = actor.markers.shape
    hosts = rng.integers(count, size=rng.integers(1, 5))
    rotations = actor.rotations[:, find_bones_under(actor)[hosts]]
    spots = rng.normal(0, 0.04, (len(hosts), 3))
    scatter = rng.normal(size=(frames, len(hosts), 3)) * log_uniform(0.012, 0.12, rng, len(hosts))[:, None]
    return actor.markers[:, hosts] + rotate(rotations, spots) + scatter
