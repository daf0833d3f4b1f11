"""What an export needs to know of a clip, besides its pose: where it goes, and when its feet are down."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.baking.animations import Travel
from takewright.baking.keying import Keying
from takewright.baking.playing import play, split_root
from takewright.baking.rigs import OWN_ROOT, Rig
from takewright.editing.session import Session
from takewright.humanoid.mapping import Humanoid
from takewright.maths.interpolation import interpolate
from takewright.maths.rotations import about_z
from takewright.retargeting.root_motion import find_rest_heading


def find_travel(session: Session, actor: int, keying: Keying, frames: Array) -> Travel:
    """At these frames of the scene, for the actor's character if they have one, and else for their own armature."""
    solved = session.solves[actor]
    rig = keying.rig(actor)
    performance = solved.character if rig else None
    source = performance or solved
    bone_map = performance.bone_map if performance else None
    own_rig = rig or Rig.from_skeleton(solved.skeleton, keying.scale)
    played = play(solved, source, own_rig, replace(keying, root_motion="HIPS"))
    rate = source.rate * keying.step / np.diff(played.times).mean()
    quaternions = played.quaternions.swapaxes(0, 1)
    split = split_root(source.skeleton, played.root, quaternions, rate, bone_map, "ROOT", bool(keying.loop))

    path = np.tile(np.eye(4), (len(frames), 1, 1))
    path[:, :3, :3] = about_z(interpolate(frames, played.times, split.headings))
    path[:, :3, 3] = interpolate(frames, played.times, split.positions)
    is_down = played.contacts.planted.reshape(-1, 2, 2).any(2)
    planted = interpolate(frames, played.times, is_down.astype(float)) > 0.5

    body = Humanoid.from_skeleton(source.skeleton, bone_map)
    root = rig.root_above(source.skeleton.names[0]) if rig else OWN_ROOT
    return Travel(
        path,
        planted,
        root=root.name if root else "",
        parts={ours: source.skeleton.names[bone] for ours, bone in body.bones.items()},
        centre=source.skeleton.heads[body.both("UpLeg")].mean(0),
        left=about_z(np.array(find_rest_heading(body)))[:, 0],
    )
