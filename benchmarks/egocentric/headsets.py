"""A whole body from a headset's head and a few joints, on held-out motion. No real device gave these tracks.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m egocentric.headsets
"""

import numpy as np
from real_data import data_folder
from tables import print_head, print_row

from egocentric.scores import held_out_takes
from takewright.arrays import Array, length
from takewright.demo.ego import record_headset
from takewright.egocentric.fitting.skeleton_fit import RIG_JOINTS
from takewright.egocentric.joints import ANKLES, COUNT, ELBOWS, FEET, KNEES, SHOULDERS, TOES, WRISTS
from takewright.egocentric.pipeline import refine
from takewright.egocentric.prior.features import RATE
from takewright.training.egocentric.corpus import get_head

# What each device gives, and the half angle within which it sees that.
DEVICES = {
    "Head, upper body": ([0, *SHOULDERS, *ELBOWS, *WRISTS], np.pi),
    "Head, wrists, ankles": ([*WRISTS, *ANKLES], np.pi),
    "Head, wrists": (WRISTS, np.pi),
    "Head, wrists in a view of 120°": (WRISTS, np.radians(60)),
    "Head alone": ([], np.pi),
}
_RESTING = 0.15  # m/s, and metres from the floor
_SINK = np.array([0, 0, 1.5])  # so that the headset's origin does not give the floor away


def measured(take: Array, given: list[int], half_view: float) -> list[Array]:
    """Metres: of all joints, the legs', the skeleton's wrists', the speeds of resting feet, and the floor's."""
    true, (head, pivots) = take[:, :COUNT].astype(float), get_head(take)
    track = record_headset(true - _SINK, head, pivots - _SINK, given, half_view)
    motion = refine(track)
    back = _SINK + np.array([0, 0, motion.floor])
    errors = length(motion.points + back - true)
    wrists = length(motion.joints[:, RIG_JOINTS] + back - true)[:, WRISTS][np.isfinite(track.joints[:, WRISTS, 0])]
    speeds, true_speeds = (RATE * length(np.gradient(path[:, FEET, :2], axis=0)) for path in (motion.points, true))
    resting = (true_speeds < _RESTING) & (true[:, FEET, 2] < _RESTING)
    return [errors, errors[:, [*KNEES, *ANKLES, *TOES]], wrists, speeds[resting], np.full(len(true), abs(back[2]))]


def main() -> None:
    takes = [take for _, take in held_out_takes(data_folder(), 5)]
    print(f"{len(takes)} clips, {sum(map(len, takes))} frames")
    print_head("Given", "All joints, mm", "Legs, mm", "Skeleton's wrists, mm", "Resting feet, mm/s", "Floor, mm")
    for name, device in DEVICES.items():
        columns = [
            np.concatenate(parts, None) for parts in zip(*(measured(take, *device) for take in takes), strict=True)
        ]
        print_row(name, *(f"{1000 * column.mean():.0f}" if len(column) else "" for column in columns))


if __name__ == "__main__":
    main()
