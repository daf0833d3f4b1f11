"""Finds what the user should know about a result: where it is a guess, and signs of faulty input.

A fault that recurs gives one finding, with the frames of its worst case.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, runs, unrotate
from takewright.egocentric.camera import STALE
from takewright.egocentric.grounding.ground import GroundedTrack
from takewright.egocentric.grounding.maps import CameraJump
from takewright.egocentric.grounding.sampling import SampledTrack
from takewright.egocentric.joints import ANKLES, HIPS, KNEES, SHOULDERS, TOES, TORSO, WRISTS, torso_frame
from takewright.egocentric.prior.features import RATE
from takewright.egocentric.settings import FLOOR, MAPS, SCALE
from takewright.egocentric.track import EgoTrack
from takewright.feet.contacts import contacts_of
from takewright.findings import Finding
from takewright.motion import Motion

_SELDOM = 0.35  # share of the frames


def check_body(grounded: GroundedTrack, motion: Motion) -> Iterator[Finding]:
    """Signs that the poses, the vertical or the scale are wrong throughout the take."""
    observations = grounded.observations
    if observations.has([*TORSO, *KNEES, *ANKLES]) and _measure_lean(observations.local) < 0:
        text = "the body faces away from its camera, knees and toes: are the poses mirrored, or left and right swapped?"
        yield Finding("mirrored", "bad", text)

    joints = observations.relative if observations.has(TORSO) else grounded.posterior.joints
    uprightness = torso_frame(joints)[:, 2, 2]
    if np.median(uprightness) < -0.5:
        yield Finding("upside_down", "bad", "the wearer is mostly upside down: is the up direction right?")

    if not grounded.is_scale_sure:
        sigma = grounded.placement.scale_sigma
        how = f"may be off by {2 * sigma:.0%}" if sigma < SCALE.untold else "cannot be told"
        text = f"the scale {how}: it needs clear steps over the ground, unlike a treadmill's. Give it if you know it"
        yield Finding("scale", "check", text)

    planted = contacts_of(motion).planted.any(1).mean()
    if len(motion.root) > 2 * motion.rate and planted < _SELDOM:
        text = f"a foot is planted in only {planted:.0%} of the frames: if that is wrong, check scale and offsets"
        yield Finding("unplanted", "check", text)


def check_headset(track: EgoTrack) -> Iterator[Finding]:
    """Where a headset lost itself or a hand that it otherwise tracks, and where it was put down."""
    for side, joint in zip(("left", "right"), WRISTS, strict=True):
        is_lost = np.isnan(track.joints[:, joint, 0])
        gaps = [(start, stop) for start, stop in runs(is_lost) if stop - start > STALE * track.rate]
        if gaps and is_lost.mean() < 0.5:  # glasses see a hand only now and then
            start, stop = max(gaps, key=lambda gap: gap[1] - gap[0])
            text = f"the {side} hand was not tracked for {is_lost.sum() / track.rate:.1f} s, where its arm is a guess"
            yield Finding("pose_gap", "check", text, start=start, stop=stop)
    if track.seconds_unworn:
        text = f"the headset was put down, and the take ends there: {track.seconds_unworn:.1f} s are left out"
        yield Finding("put_down", "check", text, start=len(track.times) - 1, stop=len(track.times))


def check_tracker(sampled: SampledTrack, grounded: GroundedTrack, jumps: list[CameraJump]) -> Iterator[Finding]:
    """The jumps, new maps and gaps that were repaired."""
    start, stop = sampled.track_times[[0, -1]]
    yield from _report_jumps(sampled, jumps, grounded.placement.scale)

    map_starts = sampled.camera.map_starts
    if map_starts is not None and len(map_starts):
        text = (
            f"the tracker began a new map {_list_times(list(map_starts - start))}: each was grounded by itself and "
            "joined at the feet, so the heading after it is a guess"
        )
        yield _during(Finding("new_map", "check", text), sampled, map_starts[0], map_starts[0])

    tracked = np.r_[start, sampled.camera.times.clip(start, stop), stop]
    yield from _report_gaps("camera_gap", "camera track", sampled, tracked[:-1], np.diff(tracked))

    if sampled.observations.has(SHOULDERS):  # hands alone come and go
        unseen = ~sampled.observations.seen.any(1) & (sampled.times <= stop)
        firsts, stops = np.array(runs(unseen), int).reshape(-1, 2).T
        yield from _report_gaps("pose_gap", "poses", sampled, sampled.times[firsts], (stops - firsts) / RATE)

    if grounded.floor_drift > FLOOR.foot_error:
        text = f"the camera track's height drifts by {grounded.floor_drift:.2f} m: that was taken out"
        yield Finding("height_drift", "good", text, size=grounded.floor_drift)


def _report_jumps(sampled: SampledTrack, jumps: list[CameraJump], scale: float) -> Iterator[Finding]:
    large = [jump for jump in jumps if scale * jump.distance > MAPS.least_jump or jump.angle > MAPS.least_turn]
    if not large:
        return
    farthest = max(large, key=lambda jump: jump.distance)
    metres = scale * farthest.distance
    degrees = np.degrees(max(jump.angle for jump in large))
    when = _list_times([jump.time - sampled.track_times[0] for jump in large])
    text = f"the camera track jumps {when}, by up to {metres:.2f} m and {degrees:.0f} degrees: that was taken out"
    yield _during(Finding("camera_jump", "check", text, size=metres), sampled, farthest.time, farthest.time)


def _report_gaps(kind: str, what: str, sampled: SampledTrack, starts: Array, seconds: Array) -> Iterator[Finding]:
    """`starts` are on the camera's clock, and `seconds` say how long each gap lasts."""
    gaps = seconds[seconds > 2 * STALE]
    if not len(gaps):
        return
    text = f"gaps in the {what} were bridged: {gaps.sum():.1f} s in all, and {gaps.max():.1f} s at the longest"
    start = starts[seconds.argmax()]
    yield _during(Finding(kind, "check", text), sampled, start, start + gaps.max())


def _during(finding: Finding, sampled: SampledTrack, start: float, stop: float) -> Finding:
    """The finding with the take's frames between two times on the camera's clock. It gets at least one."""
    times = sampled.track_times
    first, last = np.interp([start, stop], times, np.arange(len(times))).round().astype(int).tolist()
    return replace(finding, start=first, stop=max(last, first + 1))


def _list_times(seconds: list[float]) -> str:
    shown = ", ".join(f"{time:.1f}" for time in seconds[:3])
    more = f" and {len(seconds) - 3} more times" if len(seconds) > 3 else ""
    return f"at {shown} s{more}"


def _measure_lean(local: Array) -> float:
    """Metres by which the camera, the knees and the toes together are usually in front of what carries them."""
    shoulders, hips, knees, ankles, toes = (local[:, both].mean(1) for both in (SHOULDERS, HIPS, KNEES, ANKLES, TOES))
    ahead = -shoulders + knees - (hips + ankles) / 2 + np.nan_to_num(toes - ankles)
    backwards = unrotate(torso_frame(local), ahead)[:, 1]
    return -float(np.median(backwards))
