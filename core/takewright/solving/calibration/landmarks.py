"""What markers on named bony landmarks say of the joints, as linear measurements of the rest positions."""

from collections.abc import Iterator, Sequence

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.nomenclature.reading import read_names
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import CALIBRATION

# Joints that lie between two landmarks. The wrist does not: its markers are up the arm, and often on a bar.
_BETWEEN = {"knee": "Leg", "ankle": "Foot", "elbow": "ForeArm"}


def landmark_equations(markers: Sequence[Marker], model: MarkerModel) -> tuple[Array, Array]:
    """Whitened equations (E, 3 (J + M)) and their right sides (E,), about the rest positions of `model`."""
    count, found = len(model.joints), dict[tuple[str, int], list[int]]()
    for index, (marker, meaning) in enumerate(zip(markers, read_names([one.name for one in markers]), strict=True)):
        is_there = meaning.landmark and np.linalg.norm(meaning.place - marker.place) < CALIBRATION.landmark_reach
        if is_there and not marker.joint:
            found.setdefault((meaning.landmark, meaning.side), []).append(count + index)
    # Each is the matrix (3, 3 (J + M)) that picks a point out of the flattened rest positions.
    pick = np.eye(3 * (count + len(markers))).reshape(count + len(markers), 3, -1)
    landmarks = {key: pick[indices[0]] for key, indices in found.items() if len(indices) == 1}
    rows, sides = zip(
        (np.zeros((0, pick.shape[2])), np.zeros(0)), *_midpoints(landmarks, pick), *_hips(landmarks, pick), strict=True
    )
    return np.concatenate(rows), np.concatenate(sides)


def _midpoints(landmarks: dict[tuple[str, int], Array], pick: Array) -> Iterator[tuple[Array, Array]]:
    for name, bone in _BETWEEN.items():
        for joint in rig.bones(bone):
            outer, inner = (landmarks.get((prefix + name, rig.SIDE[joint])) for prefix in ("", "inner_"))
            if outer is not None and inner is not None:
                yield (pick[joint] - (outer + inner) / 2) / CALIBRATION.midpoint_error, np.zeros(3)


def _hips(landmarks: dict[tuple[str, int], Array], pick: Array) -> Iterator[tuple[Array, Array]]:
    """How far each hip is from the middle of the pelvis, by the regression of Harrington et al. (2007)."""
    left, right = (landmarks.get(("asis", side)) for side in (1, -1))
    if left is not None and right is not None:
        for hip, side in zip(rig.bones("UpLeg"), (1, -1), strict=True):
            beyond = pick[hip] - (left + right) / 2 - 0.33 * side * (left - right)
            yield beyond[:1] / CALIBRATION.hip_width_error, np.array([0.0073 * side / CALIBRATION.hip_width_error])
