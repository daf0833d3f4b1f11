"""Spoils a solved take with faults of five kinds. It needs no Blender, so other tests and a benchmark use it."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.editing.session import Session
from takewright.review.body_parts import PARTS, parts_of

KINDS = ("SWAP", "UNLABELLED", "GAP", "POP", "SLIP")
_ENDS = [PARTS.index(f"{side} {part}") for side in ("Left", "Right") for part in ("Hand", "Foot")]
_LIMBS = [PARTS.index(f"{side} {part}") for side in ("Left", "Right") for part in ("Arm", "Leg")]


@dataclass(frozen=True)
class Fault:
    kind: str
    names: tuple[str, ...]
    span: slice

    def is_listed_as(self, kind, names, start, stop):
        near = abs(start - self.span.start) <= 2 and abs(stop - self.span.stop) <= 2
        return kind == self.kind and set(names) == set(self.names) and near


def planted(session, count=20, seed=0):
    """The session with no solves, and its faults. Each has a stretch of the take to itself, and markers that are seen.

    SWAP: a marker and one of its ten nearest. UNLABELLED: a whole hand or foot loses its labels. GAP: all but one of
    an arm's or a leg's markers are hidden. POP and SLIP: a marker is 60 to 120 mm off on its bone, for 1 to
    3 frames or, like the others, for 0.3 to 0.5 s.
    """
    rng, take = np.random.default_rng(seed), session.take
    points, columns, parts = take.cloud.points.copy(), take.columns.copy(), parts_of(take.markers)
    slot, faults = len(points) // (count + 1), []
    for number, kind in enumerate(rng.permutation(np.resize(KINDS, count)).tolist()):
        frames = rng.integers(1, 4) if kind == "POP" else min(round(rng.uniform(0.3, 0.5) * take.rate), slot * 2 // 3)
        starts = (slot * (number + 1) - frames // 2 + np.array([0, -1, 1]) * (slot - frames) // 4).tolist()
        seens = {start: (columns[start - 10 : start + frames + 10] >= 0).all(0) for start in starts}
        start = max(starts, key=lambda one: seens[one].sum())
        span, seen = slice(start, start + int(frames)), seens[start]
        if seen.mean() < 0.5:  # the take has a dropout of its own here
            continue
        seen &= np.array(take.owners) == take.actors[number % len(take.actors)]
        markers = _victims(kind, sum(fault.kind == kind for fault in faults), rng, take.points[start], parts, seen)
        cells = np.arange(start, span.stop)[:, None], columns[span, markers]
        if kind in ("POP", "SLIP"):
            direction = rng.normal(size=3)
            solved = session.solved(take.owners[markers[0]])
            bone = solved.motion(span).world_rotations[:, solved.skeleton.names.index(take.markers[markers[0]].bone)]
            points[cells] += bone[:, None] @ (rng.uniform(0.06, 0.12) * direction / np.linalg.norm(direction))
        elif kind == "GAP":
            points[cells] = np.nan
        if kind not in ("POP", "SLIP"):
            columns[span, markers] = columns[span, markers[::-1]] if kind == "SWAP" else -1
        faults.append(Fault(kind, tuple(take.names[one] for one in markers), span))
    cloud = replace(take.cloud, points=points)
    spoiled = replace(take, cloud=cloud, columns=columns, confidence=take.confidence * (columns >= 0))
    return Session(cloud, replace(session.labels, take=spoiled)), faults


def _victims(kind, turn, rng, points, parts, seen):
    if kind in ("UNLABELLED", "GAP"):
        choices = _ENDS if kind == "UNLABELLED" else _LIMBS
        part = max(np.roll(choices, turn), key=lambda one: seen[parts == one].mean())
        markers = rng.permutation(np.flatnonzero((parts == part) & seen)).tolist()
        return markers[: max(len(markers) - 1, 2)] if kind == "GAP" else markers
    candidates = np.flatnonzero(seen)
    marker = rng.choice(candidates)
    nearest = candidates[np.argsort(np.linalg.norm(points[candidates] - points[marker], axis=1))[1:11]]
    return [marker, rng.choice(nearest)] if kind == "SWAP" else [marker]
