"""How well retargeting keeps contacts on a skinned mannequin, and how long it takes.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m cleanup.retargeting
"""

import tracemalloc
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from real_data import data_folder
from tables import print_head, print_row
from timing import best_of

import takewright
from cleanup.mannequin import read_mannequin
from takewright.arrays import Array, length, unit
from takewright.humanoid import landmarks
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import Humanoid
from takewright.motion import LIMBS, Motion
from takewright.retargeting.character import Character
from takewright.retargeting.pipeline import retarget_take
from takewright.retargeting.skin import floor_depth

TAKES = {
    "Prone to kneeling": "files/raw/auto_S01_Pronetokneel01_mksrem.c3d",
    "Kneeling to prone": "takes/clusters_kneel_ref.c3d",
    "Salsa, two people": "takes/cmu_salsa_pair.c3d",
    "Signing, with fingers": "takes/frontwaist_signing.c3d",
}
FRAMES = 36_000
SEGMENTS = (("Shoulder", "Elbow"), ("Elbow", "Hand"), ("Hip", "Knee"), ("Knee", "Ankle"))


def points(motions: list[Motion]) -> Array:
    """(frames, people, landmarks, 3)"""
    return np.stack([Landmarks.from_body(Humanoid.from_skeleton(one.skeleton)).positions(one) for one in motions], 1)


def touch_error(actors: Array, characters: Array) -> str:
    wrists = (one[:, :, landmarks.both("Hand")].reshape(len(one), -1, 3).swapaxes(0, 1) for one in (actors, characters))
    before, after = (np.array([length(one - other) for one, other in combinations(hands, 2)]) for hands in wrists)
    return f"{1000 * np.abs(after - before)[before < 0.22].mean():.1f}" if before.min() < 0.22 else ""


def pose_error(actors: Array, characters: Array) -> float:
    tops, ends = (np.ravel([landmarks.both(name) for name in names]) for names in zip(*SEGMENTS, strict=True))
    before, after = (unit(one[:, :, ends] - one[:, :, tops]) for one in (actors, characters))
    return float(np.degrees(np.arccos((before * after).sum(-1).clip(-1, 1))).mean())


def lengthened(motion: Motion, rate: float) -> Motion:
    """Played forwards and backwards until it is `FRAMES` long, with no contacts yet."""
    once = np.arange(0, len(motion.root), round(motion.rate / rate))
    frames = np.resize(np.r_[once, once[::-1]], FRAMES)
    return Motion(motion.skeleton, motion.root[frames], motion.rotations[frames], rate)


def whole(motions: list[Motion], character: Character) -> object:
    """On copies, so that forward kinematics is counted every time."""
    return retarget_take([replace(motion) for motion in motions], [character] * len(motions))


def main() -> None:
    data = data_folder()
    skeleton, skin = read_mannequin(data)
    solves = {
        name: takewright.solve_all(takewright.label(takewright.read_markers(data / path)))
        for name, path in TAKES.items()
    }
    skinned, copying = Character(skeleton, skin=skin), Character(skeleton, reach=dict.fromkeys(LIMBS[:2], 0))

    print_head(
        "Take", "Retargeted", "Frames over 2 cm under", "Deepest, mm", "Wrists apart, error in mm", "Limbs turned by"
    )
    for name, motions in solves.items():
        for title, character in (("no mesh, no reach in the arms", copying), ("with the mesh", skinned)):
            moved = retarget_take(motions, [character] * len(motions)).motions
            depths, pair = np.concatenate([floor_depth(one, skin) for one in moved]), (points(motions), points(moved))
            under, deepest = f"{(depths > 0.02).mean():.1%}", f"{1000 * depths.max():.0f}"
            print_row(name, title, under, deepest, touch_error(*pair), f"{pose_error(*pair):.1f}°")

    print_head(f"{FRAMES:,} frames of", "Hz", "Seconds", "Peak MB", "Two seconds redone, ms")
    for name, rate in zip(solves, (120, 120, 60, 100), strict=True):
        motions = [lengthened(motion, rate) for motion in solves[name]]
        seconds = best_of(partial(whole, motions, skinned), 2)
        motions = [replace(motion, contacts=takewright.find_contacts(replace(motion))) for motion in motions]
        tracemalloc.start()
        previous = retarget_take(motions, [skinned] * len(motions))
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        redo = partial(
            retarget_take, motions, [skinned] * len(motions), frames=(9000, 9000 + 2 * rate), previous=previous
        )
        print_row(name, rate, f"{seconds:.2f}", f"{peak:.0f}", f"{1000 * best_of(redo):.0f}")


if __name__ == "__main__":
    main()
