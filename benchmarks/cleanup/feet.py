"""Foot locking and retargeting on held-out motion and on real takes, and the time that each clean-up step takes.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m cleanup.feet
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from real_data import data_folder, held_out_motions
from tables import print_head, print_row

import takewright
from takewright.arrays import Array, length, rotate, runs, unit
from takewright.feet.contacts import contacts_of, find_contacts
from takewright.feet.errors import measure_feet
from takewright.feet.locking import lock_feet
from takewright.formats.bvh.reader import read_bvh
from takewright.humanoid.mapping import Humanoid
from takewright.motion import Motion, Skeleton
from takewright.props.finding import find_props
from takewright.props.tracking import track_prop
from takewright.repair.filters import filter_markers, filter_motion
from takewright.repair.gaps import FILL_METHODS, fill_gaps
from takewright.repair.resampling import resample_markers, resample_motion
from takewright.repair.spikes import remove_spikes
from takewright.retargeting.pipeline import retarget
from takewright.tracks import MarkerTracks

CMU_UNIT = 2.54 / 0.45  # centimetres
REAL_TAKES = (
    "cmu_jumps", "cmu_punches", "cmu_ballet", "cmu_jump_twist", "cmu_salsa_pair", "hdm_locomotion", "pig_kick",
    "pig_hockey", "pig_child_turn", "pig_tennis", "optitrack_walk", "vicon_squat",
)  # fmt: skip


def rigs(data: Path) -> dict[str, Skeleton]:
    cmu, biped = (
        read_bvh(data / "files/rigs" / name).skeleton for name in ("cmu_motionbuilder.bvh", "rocketbox_biped.bvh")
    )
    return {"CMU rig": replace(cmu, heads=CMU_UNIT * cmu.heads, tails=CMU_UNIT * cmu.tails), "Biped rig": biped}


def find_legs(motion: Motion) -> list[Array]:
    """The hips, the knees and the ankles, each (frames, 2, 3)."""
    body = Humanoid.from_skeleton(motion.skeleton)
    return [motion.joints[:, body.both(part)] for part in ("UpLeg", "Leg", "Foot")]


def measure_bends(motion: Motion) -> Array:
    """(frames, 2) degrees by which each knee is bent."""
    hip, knee, ankle = find_legs(motion)
    cosines = (unit(knee - hip) * unit(ankle - knee)).sum(-1)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))


def measure_toe_tip_depth(motion: Motion) -> float:
    skeleton = motion.skeleton
    toes = Humanoid.from_skeleton(skeleton).both("ToeBase")
    tips = motion.joints[:, toes] + rotate(motion.world_rotations[:, toes], (skeleton.tails - skeleton.heads)[toes])
    return max(contacts_of(motion).floor - float(tips[..., 2].min()), 0)


def pin_feet(motion: Motion) -> Motion:
    return lock_feet(motion, (0, len(motion.root)))


def print_feet(title: str, motions: list[Motion]) -> None:
    errors = [measure_feet(motion) for motion in motions]
    drift = max(one.drift.max() for one in errors)
    depth = max(one.penetration.max() for one in errors)
    toe_depth = max(map(measure_toe_tip_depth, motions))
    sliding = np.average([one.mean_sliding for one in errors], weights=[len(motion.root) for motion in motions])
    steps = np.concatenate([np.abs(np.diff(measure_bends(motion), axis=0)) for motion in motions])
    millimetres = [f"{1000 * metres:.2f}" for metres in (drift, depth, toe_depth)]
    print_row(title, *millimetres, f"{sliding:.4f}", f"{np.quantile(steps, 0.999):.1f}°, {steps.max():.1f}°")


def feet_table(data: Path) -> None:
    motions = [replace(motion, contacts=find_contacts(motion)) for motion in held_out_motions(data)]
    print(f"{len(motions)} clips, {sum(len(motion.root) for motion in motions)} frames")
    print_head("", "Drift, mm", "Penetration, mm", "Toe tip, mm", "Mean sliding, m/s", "Knee step: 99.9%, worst")
    print_feet("as captured", motions)
    print_feet("locked", [lock_feet(motion) for motion in motions])
    print_feet("pinned", [pin_feet(motion) for motion in motions])
    for name, skeleton in rigs(data).items():
        print_feet(f"{name}, no lock", [retarget(motion, skeleton, lock=False) for motion in motions])
        print_feet(f"{name}, locked", [retarget(motion, skeleton) for motion in motions])


def measure_depths(captured: Motion, changed: Motion) -> Array:
    """(2, frames with a planted point) metres by which the deepest planted point is under its ground.

    No take records its ground, so it is estimated in two ways, both from the motion as `captured`. The first is each
    contact's median height, which follows steps and slopes, but takes a heel that hovers for one that is down. The
    second is the one level floor, which is too high at the foot of a slope.
    """
    contacts = contacts_of(captured)
    grounds = np.full((2, *contacts.planted.shape), -np.inf)
    for point, planted in enumerate(contacts.planted.T):
        for start, stop in runs(planted):
            grounds[0, start:stop, point] = np.median(contacts.points[start:stop, point, 2])
            grounds[1, start:stop, point] = contacts.floor
    depths = (grounds - contacts_of(changed).points[..., 2]).max(2)
    return np.asarray(depths[:, contacts.planted.any(1)])


def ground_table(data: Path) -> None:
    """Depths are the 99th percentile of the frames, and the changes of the worse knee are the 95th."""
    print_head("Take", "Under own level, mm", "Locked", "Under the floor, mm", "Locked", "Knee moves, mm", "Bends, °")
    everything = []
    for name in REAL_TAKES:
        motion = takewright.solve_all(takewright.label(takewright.read_markers(data / "takes" / f"{name}.c3d")))[0]
        locked = lock_feet(motion)
        depths = np.stack([measure_depths(motion, one) for one in (motion, locked)], axis=1).reshape(4, -1)
        moves = 1000 * length(find_legs(locked)[1] - find_legs(motion)[1]).max(1)
        bends = np.abs(measure_bends(locked) - measure_bends(motion)).max(1)
        everything.append((1000 * depths, np.array([moves, bends])))
        print_ground(name, *everything[-1])
    print_ground("All frames", *(np.hstack(parts) for parts in zip(*everything, strict=True)))


def print_ground(title: str, depths: Array, knee_changes: Array) -> None:
    figures = [*np.quantile(depths, 0.99, axis=1), *np.quantile(knee_changes, 0.95, axis=1)]
    print_row(title, *(f"{figure:.1f}" for figure in figures))


def random_gaps(shape: tuple[int, ...], rate: float) -> Array:
    """Ten gaps of 0.05 to 0.5 s in each marker, none at the ends of the take."""
    random, frames = np.random.default_rng(0), np.arange(shape[0])[:, None, None]
    starts = random.integers(1, shape[0] - round(rate), (10, shape[1]))
    return np.asarray(((frames >= starts) & (frames < starts + random.uniform(0.05, 0.5, starts.shape) * rate)).any(1))


def print_time(title: str, frames: int, work: Callable[[], object], note: str = "") -> None:
    work()  # pays for imports
    start = time.process_time()
    work()
    print(f"{title:22}{1000 * (time.process_time() - start) / frames:9.3f}  {note}")


def time_table(data: Path) -> None:
    take = takewright.label(takewright.read_markers(data / "takes" / "cmu_punches.c3d"))
    whole = MarkerTracks.from_take(take)
    hidden = random_gaps(whole.present.shape, take.rate) & whole.present
    tracks, frames, biped = whole.without(hidden), len(hidden), rigs(data)["Biped rig"]
    motion = takewright.solve(replace(take, columns=np.where(hidden, -1, take.columns)))
    print(f"\ncmu_punches, with {hidden.mean():.0%} of its samples hidden: CPU ms a frame")
    steps: dict[str, Callable[[], object]] = {
        "find_contacts": lambda: find_contacts(replace(motion)),  # a copy, so that forward kinematics is counted
        "measure_feet": lambda: measure_feet(motion),
        "lock_feet": lambda: lock_feet(motion),
        "lock_feet, pinned": lambda: pin_feet(motion),
        "retarget": lambda: retarget(motion, biped),
        "filter_motion": lambda: filter_motion(motion),
        "resample_motion": lambda: resample_motion(motion, 30),
        "remove_spikes": lambda: remove_spikes(tracks),
        "filter_markers": lambda: filter_markers(tracks),
        "resample_markers": lambda: resample_markers(tracks, 30),
    }
    for title, work in steps.items():
        print_time(title, frames, work)
    for method in FILL_METHODS:
        fill = partial(fill_gaps, tracks, method, motion=motion)
        misses = length(fill().points - whole.points)[hidden]
        note = f"fills {np.isfinite(misses).mean():.0%}, {1000 * np.nanmean(misses):.1f} mm off on average"
        print_time(f"fill_gaps, {method}", frames, fill, note)

    hockey = takewright.label(takewright.read_markers(data / "files" / "c3d" / "biomechzoo_ti003.c3d"))
    stick = find_props(hockey)[0]
    print("\na hockey stick")
    print_time("find_props", len(stick.seen), lambda: find_props(hockey))
    print_time(
        "track_prop", len(stick.seen), lambda: track_prop(stick.prop, hockey), f"seen in {stick.seen.mean():.0%}"
    )


def main() -> None:
    data = data_folder()
    feet_table(data)
    ground_table(data)
    time_table(data)


if __name__ == "__main__":
    main()
