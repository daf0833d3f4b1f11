"""Checks that a character shows the pose that was keyed, whatever its constraints, drivers and other tracks do."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np
from bpy.types import FCurve, Object, PropertyGroup, Scene

from takewright.arrays import Array
from takewright.baking import checking
from takewright.baking.intended import Intended
from takewright.baking.keying import Keying, Keys
from takewright.body import rig as human
from takewright.editing.solved import Solved
from takewright.findings import Finding

from .. import keyframes, layers, playhead
from . import aiming, faults, sampling


def check(link: PropertyGroup, keys: Keys, solved: Solved, keying: Keying, holds: bool) -> list[str]:
    """Notes on the link what is wrong with how its new keys play, and returns warnings.

    After a patch, what was found of the rig itself stands, and is not said again.
    """
    if keys.intended:
        of_rig, warnings = _find_faults(link, keys.intended, solved, keying, holds)
        warnings += _warn_of_unmatched(link.object, keys.intended)
    else:
        of_rig, warnings = [finding for finding in faults.read_link(link) if finding.kind == "rig"], []
    findings = sorted([*of_rig, *keys.findings], key=lambda finding: -finding.size)
    faults.store(link, findings)
    lost = [finding for finding in findings if finding.kind == "correction"]
    if lost and keys.replaced is None:
        parts = ", ".join(dict.fromkeys(finding.title for finding in lost))
        warnings.append(
            f"A correction moves contacts that cannot be held, by up to {1000 * lost[0].size:.0f} mm: {parts}"
        )
    return warnings


def _warn_of_unmatched(rig: Object, intended: Intended) -> list[str]:
    """An arm is not required, but one that is missed stays stiff. The artist may have left it out."""
    known = {*(one.joint for one in intended.watched), *rig.takewright_rig.pairs.keys()}
    missing = ", ".join(name for name in human.NAMES if name.endswith("Arm") and name not in known)
    return [f"No bone of {rig.name!r} is matched to {missing}: choose them under Bones"] * bool(missing)


def _find_faults(
    link: PropertyGroup, intended: Intended, solved: Solved, keying: Keying, holds: bool
) -> tuple[list[Finding], list[str]]:
    """Where the rig strays from its keys, or its controls drag a planted foot. And a warning, if it strays.

    A correction that the keys were not made for is the artist's will, so the rig is judged without it.
    """
    rig = link.object
    samples = (intended.frames - keying.start) / keying.step
    bones = rig.pose.bones
    known = {keyframes.make_data_path(bone, path) for bone, path in intended.corrected}
    layered = layers.list_layered_curves(link)
    unknown = [curve for curve in layered if curve.data_path not in known and not curve.mute]
    with _evaluating(rig, intended.staging, unknown) as (scene, copy):
        poses = _read_poses(scene, copy, rig, intended, keying.scale)
    strays = intended.measure_strays(poses)
    findings = checking.describe_errors("rig", intended.by_part(strays), samples, solved)
    if findings:
        return findings, [_explain(bones, intended, strays, rig.name)]

    staging = tuple(bones[name].path_from_id() for name in intended.staging)
    of_staging = [curve for curve in unknown if curve.data_path.startswith(staging)]
    if holds and len(of_staging) < len(unknown):
        with _evaluating(rig, intended.staging, of_staging) as (scene, copy):
            dragged = intended.measure_dragged_feet(poses, _read_poses(scene, copy, rig, intended, keying.scale))
        findings = checking.describe_lost_contacts(dragged, samples, solved, intended.size)
    return findings, []


@contextmanager
def _evaluating(rig: Object, staging: list[str], silenced: list[FCurve]) -> Iterator[tuple[Scene, Object]]:
    """A copy of the rig in a scene of its own, so that no mesh is posed. Its `staging` bones play our keys alone."""
    with sampling.empty_scene(bpy.context) as scene, ExitStack() as undo:
        copy = rig.copy()
        undo.callback(bpy.data.objects.remove, copy)
        scene.collection.objects.link(copy)
        copy.hide_viewport = False
        if rig.data.pose_position != "POSE":
            undo.callback(setattr, rig.data, "pose_position", rig.data.pose_position)
            rig.data.pose_position = "POSE"
        for name in staging:
            copy.pose.bones[name].matrix_basis.identity()
        layers.reset_channels(copy, silenced, ())
        paths = {curve.data_path for curve in silenced}
        for constraint in (one for bone in copy.pose.bones for one in bone.constraints if paths):
            if constraint.path_from_id("influence") in paths and getattr(constraint, "target", copy) != copy:
                constraint.influence = 0
        for curve in silenced:
            undo.callback(_mute, curve, False)
            _mute(curve, True)
        yield scene, copy


def _mute(curve: FCurve, mute: bool) -> None:
    curve.mute = mute
    curve.id_data.update_tag()


def _read_poses(scene: Scene, copy: Object, rig: Object, intended: Intended, scale: float) -> Array:
    """(frames, bones, 3, 4): the axes and the head of each intended bone, in metres along the take's axes."""
    matrices = np.empty((len(intended.frames), len(copy.pose.bones), 4, 4), np.float32)
    for frame, row in zip(intended.frames.tolist(), matrices, strict=True):
        playhead.go_to(scene, frame)
        copy.evaluated_get(scene.view_layers[0].depsgraph).pose.bones.foreach_get("matrix", row.ravel())
    watched = matrices[:, [copy.pose.bones.find(name) for name in intended.bones]].swapaxes(2, 3)
    return np.asarray(aiming.rest_matrix(rig) / scale @ watched[..., :3, :])


def _explain(bones: bpy.types.bpy_prop_collection, intended: Intended, strays: Array, name: str) -> str:
    """Names the first bone that strays, since those below it are carried along, and what may be moving it."""
    first = bones[intended.bones[int(strays.any(0).argmax())]]
    below = [bones[bone] for bone, errors in zip(intended.bones, strays.T, strict=True) if errors.any()]
    suspects = (
        f"the constraint {one.name!r} on {bone.name!r}" for bone in below for one in bone.constraints if one.enabled
    )
    suspect = next(suspects, "its drivers, its NLA tracks and the pose of the bones above it")
    return f"{name!r} is up to {1000 * strays.max():.0f} mm from its keys, from {first.name!r} on: look at {suspect}"
