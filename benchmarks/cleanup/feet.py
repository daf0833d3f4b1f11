"""Foot locking and retargeting on held-out motion, and the time that each clean-up step takes.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m cleanup.feet
"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from real_data import data_folder, held_out_motions

import takewright
from takewright.arrays import Array, length, rotate, unit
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


def rigs(data: Path) -> dict[str, Skeleton]:
    cmu, biped = (
        read_bvh(data / "files/rigs" / name).skeleton for name in ("cmu_motionbuilder.bvh", "rocketbox_biped.bvh")
    )
    return {"CMU rig": replace(cmu, heads=CMU_UNIT * cmu.heads, tails=CMU_UNIT * cmu.tails), "Biped rig": biped}


def knee_steps(motion: Motion) -> Array:
    """Degrees by which each knee turns from frame to frame."""
    body = Humanoid.from_skeleton(motion.skeleton)
    hip, knee, ankle = (motion.joints[:, body.both(part)] for part in ("UpLeg", "Leg", "Foot"))
    bend = np.arccos(np.clip((unit(knee - hip) * unit(ankle - knee)).sum(-1), -1, 1))
    return np.degrees(np.abs(np.diff(bend, axis=0))).ravel()


def toe_tip_depth(motion: Motion) -> float:
    skeleton, toes = motion.skeleton, Humanoid.from_skeleton(motion.skeleton).both("ToeBase")
    tips = motion.joints[:, toes] + rotate(motion.world_rotations[:, toes], (skeleton.tails - skeleton.heads)[toes])
    return max(contacts_of(motion).floor - float(tips[..., 2].min()), 0)


def print_feet(title: str, motions: list[Motion]) -> None:
    errors, steps = [measure_feet(motion) for motion in motions], np.concatenate([knee_steps(m) for m in motions])
    frames = [len(motion.root) for motion in motions]
    drift, depth = max(e.drift.max() for e in errors), max(e.penetration.max() for e in errors)
    sliding = np.average([e.mean_sliding for e in errors], weights=frames)
    print(
        f"{title:22}{1000 * drift:9.2f}{1000 * depth:9.2f}{1000 * max(map(toe_tip_depth, motions)):9.2f}"
        f"{sliding:9.4f}{np.quantile(steps, 0.999):9.1f}{steps.max():9.1f}"
    )


def feet_table(data: Path) -> None:
    motions = [replace(motion, contacts=find_contacts(motion)) for motion in held_out_motions(data)]
    print(f"{len(motions)} clips, {sum(len(motion.root) for motion in motions)} frames")
    print(f"{'':22}{'drift':>9}{'depth':>9}{'toe tip':>9}{'sliding':>9}{'knee':>9}{'knee':>9}")
    print(f"{'':22}{'max mm':>9}{'max mm':>9}{'max mm':>9}{'m/s':>9}{'99.9%':>9}{'max deg':>9}")
    print_feet("as captured", motions)
    print_feet("locked", [lock_feet(motion) for motion in motions])
    for name, skeleton in rigs(data).items():
        print_feet(f"{name}, no lock", [retarget(motion, skeleton, lock=False) for motion in motions])
        print_feet(f"{name}, locked", [retarget(motion, skeleton) for motion in motions])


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
    time_table(data)


if __name__ == "__main__":
    main()
