"""What egocentric refinement does to clean input, and how well it finds the scale, the vertical and the floor.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m egocentric.fidelity
"""

from collections.abc import Iterable

import numpy as np
from real_data import data_folder
from scipy.signal import find_peaks
from tables import print_head, print_row

from egocentric.scores import held_out
from takewright.arrays import Array, length
from takewright.demo.ego import NOISE, DemoEgo
from takewright.egocentric.fitting.skeleton_fit import RIG_JOINTS
from takewright.egocentric.joints import ANKLES, pair
from takewright.egocentric.pipeline import refine
from takewright.egocentric.prior.features import RATE
from takewright.egocentric.result import EgoMotion
from takewright.feet.soles import Soles
from takewright.humanoid.mapping import Humanoid

_STRIKE = 3.0  # metres a second
_ENDS = [*pair("wrist"), *ANKLES]


def speeds(joints: Array) -> Array:
    return RATE * length(np.diff(joints[:, _ENDS], axis=0))


def peak_shares(found: Array, true: Array) -> list[float]:
    """Of the true speed, in the very frames in which a wrist or an ankle is at its fastest."""
    return [
        kept[peak] / speed[peak]
        for kept, speed in zip(speeds(found).T, speeds(true).T, strict=True)
        for peak in find_peaks(speed, height=_STRIKE, distance=RATE / 2, width=3)[0]
    ]


def lag(found: Array, true: Array) -> float:
    """Seconds by which the speeds trail the truth's, by least squares."""
    rise = RATE * np.gradient(speeds(true), axis=0)
    return float(((speeds(true) - speeds(found)) * rise).sum() / (rise * rise).sum())


def standing_height(motion: EgoMotion, true: Array) -> float:
    """Of the skeleton's lowest sole, uncorrected, in the frames in which a true foot is still."""
    soles = Soles.from_body(Humanoid.from_skeleton(motion.skeleton)).points(motion)
    return float(np.median(soles[1:][speeds(true)[:, 2:].min(1) < 0.25, :, 2].min(1)))


def report(name: str, values: Iterable[float], lowest: bool = False) -> None:
    listed = np.array(list(values))
    print_row(name, len(listed), f"{np.median(listed):.1f}", f"{listed.min() if lowest else listed.max():.1f}")


def clean(takes: list[DemoEgo]) -> None:
    motions = [refine(take.track, scale="auto") for take in takes]
    report("Clean input: joints moved, mm", (1000 * length(m.points - m.before).mean() for m in motions))
    report(
        "Clean input: error in the world, mm", (1000 * t.error(m.points) for m, t in zip(motions, takes, strict=True))
    )
    for name, found in (
        ("joints", [m.points for m in motions]),
        ("skeleton", [m.joints[:, RIG_JOINTS] for m in motions]),
    ):
        pairs = [(joints, take.joints) for joints, take in zip(found, takes, strict=True)]
        report(
            f"Clean input: peak speed kept by the {name}, %", (100 * s for p in pairs for s in peak_shares(*p)), True
        )
    report("Clean input: lag of the skeleton, ms", (1000 * abs(lag(*both)) for both in pairs))


def walking(takes: list[DemoEgo]) -> None:
    pairs = [(refine(take.track, scale="auto"), take) for take in takes]
    report("Noisy walks: error of the scale, %", (100 * abs(m.scale / t.scale - 1) for m, t in pairs))
    report("Noisy walks: error of the vertical, degrees", (np.degrees(np.arccos(m.up @ t.up)) for m, t in pairs))
    report(
        "Noisy walks: standing sole from the floor, mm", (1000 * abs(standing_height(m, t.joints)) for m, t in pairs)
    )


def main() -> None:
    print_head("Measure", "Cases", "Median", "Worst")
    clean(list(held_out(data_folder(), 0, range(1))))
    walking(list(held_out(data_folder(), NOISE, range(10), topic="walk")))


if __name__ == "__main__":
    main()
