"""Tells the thumb's side of a wrist by the names of its markers.

A wrist looks much the same after half a turn, so labelling may place its markers the wrong way round when the palms
face forwards. Names are sometimes swapped too, so they count only if a forearm can turn as they would have it.
"""

from dataclasses import replace

import numpy as np

from takewright.arrays import spread_evenly
from takewright.body import rig
from takewright.body.surface import surface
from takewright.solving.calibration.landmarks import find_landmarks
from takewright.solving.observations import Observations
from takewright.solving.settings import POSTURE

_FRAMES = 60  # that are looked at


def turn_palms_as_named(observed: Observations) -> Observations:
    """With the template positions of a wrist's two markers exchanged, where that suits their names."""
    markers = list(observed.markers)
    landmarks = find_landmarks(markers)
    for arm in rig.bones("Arm"):
        radial = landmarks.get(("inner_wrist", rig.SIDE[arm]))
        ulnar = landmarks.get(("wrist", rig.SIDE[arm]))
        if radial is None or ulnar is None:
            continue
        one, other = markers[radial], markers[ulnar]
        is_backwards = one.place[1] > other.place[1]  # the thumb points forwards at rest
        if is_backwards and _can_turn_over(observed, arm):
            markers[radial] = replace(one, place=other.place)
            markers[ulnar] = replace(other, place=one.place)
    return replace(observed, markers=tuple(markers))


def _can_turn_over(observed: Observations, arm: int) -> bool:
    """Whether the hand's twist would be within reach in nearly all frames, if it were half a turn from how it seems."""
    _, guess = observed.estimate(spread_evenly(len(observed.points), _FRAMES))
    angles = guess.pose(surface().joints).angles
    forearm_twist, elbow_bend, _ = angles[:, rig.CHILD[arm]].T
    twist = forearm_twist + angles[:, arm, 0] * np.cos(elbow_bend).clip(0)
    return bool(np.quantile(np.pi - np.abs(twist), 0.9) < POSTURE.most_hand_twist)
