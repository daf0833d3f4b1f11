"""Looks for pops: frames in which a bone turns over 30 degrees, and by how much more than the markers on it.

TAKEWRIGHT_DATA=FOLDER python benchmarks/solving_pops.py
"""

import numpy as np
from real_data import data_folder, labelled_takes, spoiled_take
from tables import print_head, print_row

import takewright
from takewright.arrays import Array, unit
from takewright.body import rig

LIMIT = 30


def measure_marker_turn(before: Array, after: Array) -> float:
    """The most that a line between two of these markers turns, in degrees."""
    one, other = np.triu_indices(len(before), 1)
    cosines = (unit(before[one] - before[other]) * unit(after[one] - after[other])).sum(1)
    return float(np.degrees(np.arccos(np.fmin.reduce(cosines, initial=1))))


def main() -> None:
    data = data_folder()
    print_head("Take", "Fit, mm", "Largest turn", f"Turns over {LIMIT}", f"Of those, with markers under {LIMIT}")
    for row in labelled_takes(data, "body", "learned", "fingers"):
        made, source = spoiled_take(data, row, 0.03)
        take = takewright.label(made.cloud, made.layout)
        motion = takewright.solve(take)
        assert motion.residuals is not None
        rotations = motion.world_rotations
        cosines = ((rotations[1:] * rotations[:-1]).sum((2, 3)) - 1) / 2
        degrees = np.degrees(np.arccos(cosines.clip(-1, 1)))
        bones = np.array([rig.INDEX[take.markers[take.names.index(name)].bone] for name in source.names])
        pops = 0
        for frame, bone in np.argwhere(degrees > LIMIT):
            near = (bones == bone) | (bones == rig.PARENTS[bone]) | (rig.PARENTS[bones] == bone)
            pops += measure_marker_turn(*source.points[frame : frame + 2, near]) < LIMIT
        print_row(
            row["take"],
            f"{1000 * np.nanmean(motion.residuals):.1f}",
            f"{degrees.max():.0f}",
            f"{(degrees > LIMIT).sum()}",
            pops,
        )


if __name__ == "__main__":
    main()
