"""Chooses the bones and frames by which a rig is checked, and describes what is found."""

from collections.abc import Mapping

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.baking.intended import Watched
from takewright.baking.posing import RigPose
from takewright.baking.rigs import Bone
from takewright.baking.tracks import Channel
from takewright.body import rig as human
from takewright.editing.solved import Solved
from takewright.findings import Finding
from takewright.motion import LIMBS
from takewright.names import join_name
from takewright.review.evidence import estimate_harm

_PLAIN_FRAMES = 8  # that are compared on a rig with no constraints, whose faults show in any pose
_CONSTRAINED_FRAMES = 40
_LEVER = 0.1  # metres on an adult, at which a bone's turn is measured
_LOST = 0.015  # metres on an adult by which a contact may move
_SAME_PLACE = 0.005  # metres on an adult, and
_SAME_WAY = np.cos(np.radians(2))  # the direction, within which a deforming bone is the twin of a control
_TEXTS = {"rig": "Off its keys by", "correction": "Off its contact by"}


def choose_frames(key_frames: Array, times: Array, channels: list[Channel], is_constrained: bool) -> Array:
    """Some of the `key_frames`: a few throughout, and those in which a bone with constraints is turned furthest."""
    chosen = [spread_evenly(len(key_frames), _CONSTRAINED_FRAMES if is_constrained else _PLAIN_FRAMES)]
    for channel in channels:
        if any(one.kind.startswith("LIMIT") for one in channel.bone.constraints):
            extremes = np.r_[channel.values.argmin(0), channel.values.argmax(0)]
            chosen.append(np.searchsorted(key_frames, times[extremes]).clip(0, len(key_frames) - 1))
    return key_frames[np.unique(np.concatenate(chosen))]


def list_watched(bones: Mapping[str, Bone], joints: Mapping[str, Bone], size: float) -> list[Watched]:
    """The body's `joints`, which go by our names. A limb's control is followed by its deforming twin."""
    watched = []
    for name in human.NAMES[: human.BODY_BONES]:
        if joint := joints.get(name):
            part = _find_part(name)
            watched.append(Watched(joint, name, part, size * _LEVER * np.diag([1, 1, 0])))
            twins = (
                [] if part == "Body" or joint.deforms else [one for one in bones.values() if _is_twin(one, joint, size)]
            )
            # A twin may take only a share of the roll.
            watched += [Watched(twin, name, part, size * _LEVER * np.diag([0, 1, 0])) for twin in twins]
    return watched


def locate_watched(watched: list[Watched], joints: Mapping[str, Bone], pose: RigPose) -> Array:
    """(frames, bones, 3, 3): where the pose puts their points."""
    places = []
    for one in watched:
        at_rest = one.bone.head + one.offsets @ np.array(one.bone.axes).T
        places.append([pose.locate(joints[one.joint].name, point) for point in at_rest])
    return np.moveaxis(np.array(places), 2, 0)


def describe_lost_contacts(errors: Mapping[str, Array], samples: Array, solved: Solved, size: float) -> list[Finding]:
    noticed = {part: values * (values > size * _LOST) for part, values in errors.items()}
    return describe_errors("correction", noticed, samples, solved)


def describe_errors(kind: str, errors: Mapping[str, Array], samples: Array, solved: Solved) -> list[Finding]:
    """One for each part with an error, since that has one cause. `errors` are metres at the take's `samples`."""
    edges = np.r_[samples[0], (samples[1:] + samples[:-1] + 1) / 2, samples[-1] + 1].round().astype(int).clip(0)
    findings = []
    for part, values in errors.items():
        if len(rows := np.flatnonzero(values)):
            start = int(edges[rows[0]])
            span = slice(start, max(int(edges[rows[-1] + 1]), start + 1))
            worst = float(values.max())
            finding = Finding(
                kind,
                "check",
                f"{_TEXTS[kind]} {1000 * worst:.0f} mm",
                span.start,
                span.stop,
                markers=(join_name(solved.owner, part),),
                frame=int(np.clip(round(samples[values.argmax()]), span.start, span.stop - 1)),
                size=worst,
                harm=estimate_harm(float(values[rows].mean()), span, solved.rate),
                title=join_name(solved.owner, part.replace("Left", "Left ").replace("Right", "Right ")),
            )
            findings.append(finding)
    return findings


def _find_part(name: str) -> str:
    index = human.INDEX[name]
    tops = zip(LIMBS, human.bones("LeftArm", "RightArm", "LeftUpLeg", "RightUpLeg"), strict=True)
    return next((limb for limb, top in tops if human.CARRIES[top, index]), "Body")


def _is_twin(bone: Bone, control: Bone, size: float) -> bool:
    if not bone.deforms:
        return False
    is_at_joint = length(np.subtract(bone.head, control.head)) < size * _SAME_PLACE
    return bool(is_at_joint and np.array(bone.axes)[:, 1] @ np.array(control.axes)[:, 1] > _SAME_WAY)
