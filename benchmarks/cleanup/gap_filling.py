"""Hides markers at random in real takes, and measures each fill, and what the default one does to the solve.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m cleanup.gap_filling [SEED]
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from real_data import data_folder, labelled_takes
from tables import print_head, print_row

import takewright
from takewright import MarkerTracks
from takewright.arrays import Array, length
from takewright.repair.gaps import FILL_METHODS
from takewright.repair.settings import SETTINGS

KINDS = ("marker", "patch", "hand", "foot")
SHARES = (0.4, 0.2, 0.2, 0.2)
SHORTEST, LONGEST = 0.05, 2.0  # seconds, drawn evenly on a log scale
APART = (0.05, 0.5)  # seconds from the start of one gap to that of the next, so that many overlap
FILLS = {method: (method, SETTINGS.tolerance) for method in FILL_METHODS} | {"auto, leaving nothing": ("auto", 10.0)}
MOST_FRAMES = 2000
WRIST = 0.11  # metres from a hand's markers within which others count as the hand's


@dataclass(frozen=True)
class Hidden:
    kind: str
    span: slice
    markers: Array


def real_takes(data: Path) -> Iterator[tuple[str, MarkerTracks]]:
    """With their publishers' labels."""
    for row in labelled_takes(data, "body"):
        cloud = takewright.read_markers(data / "takes" / f"{row['take']}.c3d", up=row["up"])
        layout = takewright.load_layout(row["layout"])
        markers = tuple(layout.markers[layout.names.index(name)] for name in cloud.names)
        yield row["take"], replace(MarkerTracks.from_cloud(cloud.excerpt(slice(MOST_FRAMES))), markers=markers)


def random_gaps(tracks: MarkerTracks, rng: np.random.Generator) -> tuple[list[Hidden], Array]:
    """One marker, one with its two nearest, or all those of a hand or a foot; and the mask of them all."""
    bones = [marker.bone for marker in tracks.markers]
    distances = np.nanmedian(length(tracks.points[::20, :, None] - tracks.points[::20, None]), axis=0)
    gaps: list[Hidden] = []
    mask = np.zeros_like(tracks.present)
    start = 0
    while True:
        start += round(rng.uniform(*APART) * tracks.rate)
        if start >= len(mask) - 2:
            return gaps, mask
        kind = rng.choice(KINDS, p=SHARES)
        side = rng.choice(["Left", "Right"])
        markers = np.argsort(distances[rng.integers(len(bones))])[: 3 if kind == "patch" else 1]
        if kind == "hand":
            markers = np.flatnonzero((distances[[bone.startswith(f"{side}Hand") for bone in bones]] < WRIST).any(0))
        if kind == "foot":
            markers = np.flatnonzero(np.isin(bones, [f"{side}Foot", f"{side}ToeBase"]))
        span = slice(start, start + round(SHORTEST * (LONGEST / SHORTEST) ** rng.random() * tracks.rate))
        wider = slice(max(span.start - 10, 0), span.stop + 10)
        if len(markers) and (tracks.present & ~mask)[wider, markers].all():
            mask[span, markers] = True
            gaps.append(Hidden(str(kind), span, markers))


def main() -> None:
    rng = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    errors = defaultdict(list)
    joints = defaultdict(list)
    seconds = dict.fromkeys(FILLS, 0.0)
    for name, whole in real_takes(data_folder()):
        gaps, mask = random_gaps(whole, rng)
        tracks = whole.without(mask)
        actor = takewright.calibrate(whole)
        truth = takewright.solve(whole, actor)
        unfilled = takewright.solve(tracks, actor)
        fills = {}
        for title, (method, tolerance) in FILLS.items():
            start = time.process_time()
            fills[title] = takewright.fill_gaps(tracks, method, motion=unfilled, tolerance=tolerance)
            seconds[title] += time.process_time() - start
            errors[title].append(1000 * length(fills[title].points - whole.points)[mask])
        before = 1000 * length(unfilled.joints - truth.joints)
        after = 1000 * length(takewright.solve(fills["auto"], actor).joints - truth.joints)
        for gap in gaps:
            filled = fills["auto"].filled[gap.span, gap.markers].mean()
            harm = (after - before)[gap.span].max()
            for kind in (gap.kind, "all"):
                joints[kind].append((filled, before[gap.span].max(), after[gap.span].max(), harm))
        print(f"{name}: {len(gaps)} gaps; worst harm in any frame {(after - before).max():.1f} mm", flush=True)

    print_head("Hidden", "Gaps", "Filled", "Worst joint, unfilled", "Worst joint, filled", "Most harm to a joint")
    for kind in (*KINDS, "all"):
        filled, before, after, harm = np.transpose(joints[kind])
        means = (f"{values.mean():.1f} mm" for values in (before, after))
        print_row(kind, len(harm), f"{filled.mean():.0%}", *means, f"{harm.max():.1f} mm")
    print_head("Fill", "Samples filled", "Mean error", "Where both fill: its error", "and auto's", "Worst", "CPU s")
    auto = np.concatenate(errors["auto"])
    for method in FILLS:
        own = np.concatenate(errors[method])
        both = np.isfinite(own + auto)
        cells = (f"{value:.1f} mm" for value in (np.nanmean(own), own[both].mean(), auto[both].mean(), np.nanmax(own)))
        print_row(method, f"{np.isfinite(own).mean():.0%}", *cells, f"{seconds[method]:.1f}")


if __name__ == "__main__":
    main()
