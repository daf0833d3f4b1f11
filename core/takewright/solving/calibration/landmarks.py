"""What markers on named bony landmarks say of the joints."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.nomenclature.reading import read_names
from takewright.solving.settings import CALIBRATION

# Joints that lie between two landmarks. The wrist does not: its markers are up the arm, and often on a bar.
_BETWEEN = {"knee": "Leg", "ankle": "Foot", "elbow": "ForeArm"}
# A left hip is this far from the middle of the ASIS markers: shares of their distance, plus metres. This is the
# regression of Harrington et al. (2007), turned by the 10 degrees that a standing pelvis tips forwards.
_HIP_SHARES, _HIP_METRES = np.array([0.33, 0.19, -0.28]), np.array([0.0073, 0.022, -0.009])


def find_landmarks(markers: Sequence[Marker]) -> dict[tuple[str, int], int]:
    """By landmark and side, the index of the marker that is named after it and worn there, if only one is."""
    found = defaultdict(list)
    meanings = read_names([marker.name for marker in markers])
    for index, (marker, meaning) in enumerate(zip(markers, meanings, strict=True)):
        is_there = meaning.landmark and np.linalg.norm(meaning.place - marker.place) < CALIBRATION.near_joint
        if is_there and not marker.joint:
            found[meaning.landmark, meaning.side].append(index)
    return {key: indices[0] for key, indices in found.items() if len(indices) == 1}


def landmark_equations(markers: Sequence[Marker], bone_count: int) -> tuple[Array, Array]:
    """Whitened linear equations (E, 3 (J + M)) in a model's `rest_positions`, and their right sides (E,)."""
    # Each is the matrix (3, 3 (J + M)) that picks one point out of the rest positions.
    count = bone_count + len(markers)
    points = np.eye(3 * count).reshape(count, 3, -1)
    landmarks = {key: points[bone_count + index] for key, index in find_landmarks(markers).items()}
    rows, sides = [np.zeros((0, 3 * count))], [np.zeros(0)]

    def add(differences: Array, metres: Array | float, errors: Array | float) -> None:
        rows.append((differences.T / errors).T)
        sides.append(np.zeros(len(differences)) + metres / errors)

    for name, bone in _BETWEEN.items():
        for joint in rig.bones(bone):
            outer = landmarks.get((name, rig.SIDE[joint]))
            inner = landmarks.get((f"inner_{name}", rig.SIDE[joint]))
            if outer is not None and inner is not None:
                add(points[joint] - (outer + inner) / 2, 0, CALIBRATION.landmark_error)
            elif outer is not None and name == "knee":  # it is on the hinge's axis, which is X
                add((points[joint] - outer)[1:], 0, CALIBRATION.hinge_error)

    left, right = landmarks.get(("asis", 1)), landmarks.get(("asis", -1))
    if left is not None and right is not None:
        width = (left - right)[0]
        for hip in rig.bones("UpLeg"):
            mirror = np.array([rig.SIDE[hip], 1, 1])
            beyond = points[hip] - (left + right) / 2 - np.outer(mirror * _HIP_SHARES, width)
            add(beyond, mirror * _HIP_METRES, np.array(CALIBRATION.hip_errors))
    return np.concatenate(rows), np.concatenate(sides)
