"""Lays a hand flat where its fingers would go through the floor: few marker sets show a hand's aim well."""

import numpy as np

from takewright.arrays import Array, length, rotate, unit
from takewright.feet.paths import lifting_angle
from takewright.feet.soles import Soles
from takewright.humanoid import landmarks
from takewright.humanoid.bone_names import ancestors
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import SIDES
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import blurred, envelope
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import frames_in, smoothstep
from takewright.motion import Motion
from takewright.retargeting.settings import GOALS

_THUMB_TIP = 1.3  # times as far from the wrist as the thumb's last joint


def lay_hands(world: dict[int, Array], motion: Motion, source: Soles, target: Soles, floor: float) -> None:
    """Changes the `world` rotations of the target's hands and fingers in place, where the actor's wrists are low."""
    marks, body = Landmarks.from_body(target.body), target.body
    for side, wrist, fingers in zip(SIDES, landmarks.both("Hand"), landmarks.both("Fingers"), strict=True):
        hand, name = marks.bones[wrist], side + "Hand"
        if name not in source.body.bones or name not in body.bones:
            continue
        heights = (motion.joints[:, source.body.bones[name], 2] - floor) / source.body.size - landmarks.RADII[wrist]
        along = marks.offsets[fingers] / body.size
        low = np.flatnonzero(heights < np.linalg.norm(along))
        if not len(low):
            continue
        frames, room = world[hand][low], -np.maximum(heights[low], 0)
        tips, backs = frames @ along, frames @ (UP @ target.t_pose[name])
        # Fingers that point straight down give way towards the back of the hand.
        axes = unit(np.cross(tips - 0.5 * backs * np.minimum(tips[:, 2:], 0), UP))
        lift = from_rotvec(axes * lifting_angle(tips, axes, room)[:, None])
        if (thumb := body.bones.get(name + "Thumb3")) is not None and thumb not in world:
            reach = _THUMB_TIP * (body.skeleton.heads[thumb] - body.head(name)) / body.size
            thumbs, axes = lift @ frames @ reach, unit(rotate(lift, tips))
            axes *= np.sign(np.cross(axes, thumbs)[:, 2:])
            roll = np.minimum(lifting_angle(thumbs, axes, room), np.radians(GOALS.thumb_roll))
            lift = from_rotvec(axes * (roll * smoothstep(2 * rotate(lift, backs)[:, 2] - 1))[:, None]) @ lift
        rotvecs = np.zeros((len(heights), 3), np.float32)
        rotvecs[low] = to_rotvec(lift)
        ease = frames_in(GOALS.ease, motion.rate)  # the hand is flat by the time that it lands
        rotvecs = unit(blurred(rotvecs, 2 * ease)) * envelope(length(rotvecs), ease)[:, None]
        changed = rotvecs.any(1)
        lift = from_rotvec(rotvecs[changed]).astype(np.float32)
        for bone in world:
            if hand in (bone, *ancestors(body.skeleton, bone)):
                world[bone][changed] = lift @ world[bone][changed]
