"""One small egocentric take in each format, written by hand."""

import io
import json

import numpy as np
from numpy.polynomial.polynomial import polyfit
from scipy.spatial.transform import Rotation

from takewright.demo.ego import demo_ego
from takewright.egocentric.joints import NAMES, WRISTS

_TRACK = demo_ego(seconds=2).track
JOINTS, CONFIDENCE = _TRACK.joints[50:58].round(4), _TRACK.confidence[50:58].round(3)
TIMES, POSITIONS = (np.arange(8) / 25).round(2), _TRACK.camera.positions[50:58].round(4)
ROTATIONS = Rotation.from_matrix(_TRACK.camera.rotations[50:58])


def table(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def wide_rows(heading="{name}_{part}", parts=("x", "y", "z", "confidence")):
    headings = [heading.format(name=name, part=part) for name in NAMES for part in parts]
    values = np.dstack([JOINTS, CONFIDENCE])[..., : len(parts)].reshape(len(JOINTS), -1)
    return [["time", *headings], *np.c_[TIMES, values].tolist()]


def long_rows():
    rows = [
        [time, name, *JOINTS[frame, joint], CONFIDENCE[frame, joint]]
        for frame, time in enumerate(TIMES)
        for joint, name in enumerate(NAMES)
    ]
    return [["time", "joint", "x", "y", "z", "score"], *rows]


def tum_rows(start=0.0):
    return np.c_[start + TIMES, POSITIONS, ROTATIONS.as_quat().round(7)].tolist()


def colmap_text(name="frame_{}.png", numbers=range(1, 9)):
    to_camera = ROTATIONS.inv()
    poses = np.c_[to_camera.as_quat()[:, [3, 0, 1, 2]], -to_camera.apply(POSITIONS)].round(7)
    images = [
        table([[index, *pose, 1, name.format(number)], [10.5, 20.5, -1] * (index % 3)], " ")
        for index, (pose, number) in enumerate(zip(poses, numbers, strict=True))
    ]
    return "# Image list with two lines of data per image:\n" + "".join(images[::-1])


def aria_rows():
    pose = [f"{part}_world_device" for part in ("tx", "ty", "tz", "qx", "qy", "qz", "qw")]
    headings = ["graph_uid", "tracking_timestamp_us", "utc_timestamp_ns", *pose, *(f"gravity_{a}_world" for a in "xyz")]
    return [headings, *(["a-b", round(1e6 * row[0]), -1, *row[1:], 0, 0, 9.81] for row in tum_rows())]


def aria_hands(parts):
    """`parts` holds each group of columns: its heading, its axes, and its values (frames, 2, axes)."""
    confidence = np.ones((8, 2, 1))
    confidence[3, 0] = -1
    parts = [(heading, axes, np.where(confidence > 0, values, 0)) for heading, axes, values in parts]
    parts.append(("{side}_tracking_confidence", " ", confidence))
    headings = [name.format(axis=a, side=side) for name, axes, _ in parts for side in ("left", "right") for a in axes]
    rows = np.concatenate([values.reshape(8, -1) for *_, values in parts], 1).round(6)
    return table([["tracking_timestamp_us", *headings], *np.c_[1e6 * TIMES, rows].tolist()]).encode()


def lens_fields(focal=330.0):
    """An equidistant lens: the radius is `focal` times the angle from the axis."""
    angles = np.linspace(0.01, 1.55, 200)
    return {
        "size": [1280, 1024],
        "intrinsic": [[focal, 0, 650], [0, focal, 520], [0, 0, 1]],
        "polynomialC2W": polyfit(focal * angles, -focal * angles / np.tan(angles), 6).tolist(),
        "polynomialW2C": [focal * np.pi / 2, focal],
        "affine": [1.01, 0.002, -0.003],
    }


def ocam_text():
    lens = lens_fields()
    counted = [[len(lens[name]), *lens[name]] for name in ("polynomialC2W", "polynomialW2C")]
    return "".join(
        f"#a remark\n\n{table([row], ' ')}\n" for row in (*counted, [520, 650], lens["affine"], [1024, 1280])
    )


POSES = {
    "poses.npz": npz(joints=JOINTS, confidence=CONFIDENCE, fps=25),
    "wide.csv": table(wide_rows()).encode(),
    "long.csv": table(long_rows()).encode(),
    "lists.json": json.dumps({"fps": 25, "joints": JOINTS.tolist(), "confidence": CONFIDENCE.tolist()}).encode(),
    "named.json": json.dumps(
        {
            "Times": TIMES.tolist(),
            "frames": [
                {
                    name: dict(zip(("x", "y", "z", "score"), row, strict=True))
                    for name, row in zip(NAMES, frame, strict=True)
                }
                for frame in np.dstack([JOINTS, CONFIDENCE]).tolist()
            ],
        }
    ).encode(),
}
_WRISTS, _AXES = JOINTS[:, WRISTS], ROTATIONS.as_matrix()[:, None]
HANDS = {
    "hand_tracking_results.csv": aria_hands(
        [
            ("t{axis}_{side}_device_wrist", "xyz", _WRISTS),
            ("q{axis}_{side}_device_wrist", "xyzw", ROTATIONS.as_quat()[:, None]),
        ]
    ),
    "wrist_and_palm_poses.csv": aria_hands(
        [
            ("t{axis}_{side}_wrist_device", "xyz", _WRISTS),
            ("t{axis}_{side}_palm_device", "xyz", _WRISTS + 0.07 * _AXES[..., 0]),
            ("n{axis}_{side}_palm_device", "xyz", _AXES[..., 1]),
        ]
    ),
}
CAMERAS = {
    "tum.txt": table(tum_rows(), " ").encode(),
    "images.txt": colmap_text().encode(),
    "aria.csv": table(aria_rows()).encode(),
}
LENSES = {"lens.json": json.dumps(lens_fields()).encode(), "ocam.txt": ocam_text().encode()}
