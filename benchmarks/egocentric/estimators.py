"""Egocentric refinement on what three real pose estimators predicted, against the motion that they looked at.

They are third-person estimators, hung from the true shoulders. The camera follows the true head, at a random scale.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m egocentric.estimators
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from real_data import data_folder
from tables import print_head, print_row

from egocentric.scores import ERRORS, errors
from takewright import CameraTrack, EgoTrack, refine
from takewright.arrays import Array
from takewright.egocentric.joints import SHOULDERS, TOES
from takewright.egocentric.prior.features import RATE
from takewright.maths.interpolation import fill_linear
from takewright.maths.quaternions import from_quaternions

ESTIMATORS = {
    "blazepose": "MediaPipe, TotalCapture",
    "topdown": "Cheng top-down, MuPoTS",
    "bottomup": "Cheng bottom-up, MuPoTS",
}
_ON_CAP = np.array([0, 0.08, 0.18])  # from the head, on its axes: left, up and forwards
_WRONG_SCALE = 0.15
_SHOWN = [ERRORS.index(name) for name in ("BA", "Global", "World")]


def comparable(joints: Array) -> Array:
    """Data sets disagree on the neck, and these have no toes."""
    joints = joints.copy()
    joints[:, 0], joints[:, TOES] = joints[:, SHOULDERS].mean(1), np.nan
    return joints


def trial(path: Path, rng: np.random.Generator) -> tuple[int, Array, bool, bool]:
    """Frames; errors (3, 5) before, after, and on a metric track; whether the scale is wrong, and is sure."""
    with np.load(path) as file:
        clip = {name: values.astype(float) for name, values in file.items()}
    head = clip["head"][:, None]
    rotations = from_quaternions(np.roll(clip["turn"], 1, -1))
    scale = rng.lognormal(0, 0.7)
    lever = rotations @ _ON_CAP
    camera = CameraTrack.from_arrays(np.arange(len(head)) / RATE, rotations, (clip["head"] + lever) / scale)
    local = (clip["guess"] - lever[:, None]) @ rotations
    track = EgoTrack.from_arrays(local, camera, rate=RATE, confidence=clip.get("confidence"))
    metric = replace(track, camera=replace(camera, positions=scale * camera.positions))
    found, helped = refine(track, scale="auto"), refine(metric)
    given = fill_linear(clip["guess"], np.isfinite(clip["guess"][..., 0])) + head
    scores = [
        errors(comparable(part), comparable(clip["truth"] + head)) for part in (given, found.points, helped.points)
    ]
    return len(head), np.array(scores), abs(found.scale / scale - 1) > _WRONG_SCALE, found.is_scale_sure


def main() -> None:
    rng = np.random.default_rng(0)
    trials = []
    print_head("Estimator, truth", "Clips", *(ERRORS[column] for column in _SHOWN), "World, metric track")
    for folder, name in ESTIMATORS.items():
        own = [trial(path, rng) for path in sorted((data_folder() / "estimators" / folder).glob("*.npz"))]
        before, after, helped = np.average([row[1] for row in own], 0, [row[0] for row in own])[:, _SHOWN]
        print_row(
            name, len(own), *(f"{a:.0f} to {b:.0f}" for a, b in zip(before, after, strict=True)), f"{helped[-1]:.0f}"
        )
        trials += own
    _, scores, is_wrong, is_sure = map(np.array, zip(*trials, strict=True))
    worse = scores[:, 1, _SHOWN[-1]] > scores[:, 0, _SHOWN[-1]]
    worse_if_metric = scores[:, 2, _SHOWN[-1]] > scores[:, 0, _SHOWN[-1]]
    print(f"\nOf {len(trials)} clips, {worse.sum()} are worse in the world, and {worse_if_metric.sum()} if metric.")
    print(f"{(~is_sure).sum()} get a warning of the scale.")
    print(f"It is over {_WRONG_SCALE:.0%} off in {is_wrong.sum()}, {(is_wrong & is_sure).sum()} of them with none.")


if __name__ == "__main__":
    main()
