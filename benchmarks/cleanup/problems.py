"""Measures the problem list on real takes.

It plants twenty faults in each, and counts those that top the list and those that one Fix mends. With `--rows` it
counts the rows of raw takes before and after Auto Clean, and the presses that then empty the list.
"""

import argparse
import os
import runpy
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import takewright
from takewright.editing import solving
from takewright.editing.markers import fixes, relabelling
from takewright.editing.reviewing import with_review
from takewright.editing.session import Session
from takewright.findings import Finding
from takewright.review.grouping import narrow_group
from takewright.review.verdict import Review

PLANTED_IN = (
    "hdm_locomotion",
    "cmu_punches",
    "cmu_jumps",
    "optitrack_walk",
    "vicon_squat",
    "pig_tennis",
    "cmu_salsa_pair",
)
RAW = ("files/raw/*.c3d", "wild/raw_kneel_to_run.c3d", "wild/run_half_named.c3d")
MOST_PRESSES = 60
EDITED = ("labels", "repairs", "solves")  # the parts of a session of which a fix must change one
MENDED = 0.02  # metres from the unspoiled take, within which every sample of a fault must end
PLANTING = runpy.run_path(str(Path(__file__).resolve().parents[2] / "tests/blender/scenarios/planted_faults.py"))


def joint_error(session: Session, clean: Session, span: slice) -> float:
    pairs = zip(session.solves, clean.solves, strict=True)
    return max(float(np.linalg.norm(a.motion(span).joints - b.motion(span).joints, axis=2).max()) for a, b in pairs)


def solve(path: Path) -> Session:
    session = Session(takewright.read_markers(path))
    return with_review(solving.solve_whole(relabelling.relabel(session, session.span), session.span))


def review_of(session: Session) -> Review:
    assert session.review is not None
    return session.review


def drain(session: Session, is_verbose: bool) -> Counter[str]:
    """Presses Fix on the top row, or Ignore if it has no fix, until the list is empty. Counts the presses."""
    presses: Counter[str] = Counter()
    ignored: list[Finding] = []

    def is_wanted(problem: Finding) -> bool:
        return not any(problem.is_like(one) for one in ignored)

    for _ in range(MOST_PRESSES):
        rows = [row for problem in review_of(session).rows for row in narrow_group(problem, is_wanted)]
        if not rows:
            break
        if is_verbose:
            print(f"    {rows[0].fix or 'Ignore'}: {rows[0].sentence()}")
        presses["Fix" if rows[0].fix else "Ignore"] += 1
        if not rows[0].fix:
            ignored += rows[0].singles
            continue
        fixed = fixes.fix_problem(session, rows[0])[0]
        presses["idle"] += all(getattr(fixed, part) is getattr(session, part) for part in EDITED)
        session = with_review(fixed)
    return presses


def measure_rows(paths: list[Path], is_drained: bool, is_verbose: bool) -> None:
    print("| Take | Grade | Rows | After Auto Clean | Rows | Then Fix | Ignore | Fixes that changed nothing |")
    print("| --- " * 8 + "|")
    for path in paths:
        try:
            raw = solve(path)
        except takewright.TakewrightError as error:
            print(f"| {path.stem} | refused: {error} |")
            continue
        clean = with_review(fixes.auto_clean(raw)[0])
        cells: list[object] = [path.stem]
        for review in (review_of(raw), review_of(clean)):
            cells += [review.verdict.grade, len(review.rows)]
        if is_drained:
            presses = drain(clean, is_verbose)
            cells += [presses["Fix"], presses["Ignore"], presses["idle"]]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def measure_planted(paths: list[Path], seed: int) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    errors = defaultdict(list)
    for path in paths:
        clean = solve(path)
        spoiled, faults = PLANTING["planted"](clean, seed=seed)
        spoiled = solving.solve_whole(Session(spoiled.cloud, spoiled.labels, solves=clean.solves), clean.span)
        rows = review_of(with_review(spoiled)).rows
        for fault in faults:
            is_fault = [fault.is_listed_as(row.kind.upper(), row.markers, row.start, row.stop) for row in rows]
            outcome = {"planted": 1, "listed": int(any(is_fault)), "on top": int(any(is_fault[: len(faults)]))}
            if any(is_fault):
                markers, fixed = np.array([clean.marker(one) for one in fault.names]), spoiled
                problem = rows[is_fault.index(True)]
                for key, wanted in (("mended", problem), ("forced", replace(problem, fix="FORCE"))):
                    fixed = solving.resolve_changes(fixes.apply_fix(fixed, wanted)[0], fixed)
                    away = np.linalg.norm(fixed.points(fault.span, markers) - clean.points(fault.span, markers), axis=2)
                    outcome[key] = int(away.max() < MENDED)
                errors[fault.kind].append([joint_error(one, clean, fault.span) for one in (spoiled, fixed)])
            for name in (path.stem, fault.kind, "All"):
                counts[name].update(outcome)
    print("| | Planted | Listed | On top | Mended | With Fill Anyway | Worst joint before, after (mm) |")
    print("| --- " * 7 + "|")
    for name in (*(path.stem for path in paths), *PLANTING["KINDS"], "All"):
        cells = [str(counts[name][key]) for key in ("planted", "listed", "on top", "mended", "forced")]
        joints = ", ".join(f"{1000 * one:.0f}" for one in np.median(errors[name], axis=0)) if errors[name] else ""
        print("|", " | ".join([name, *cells, joints]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("takes", nargs="*", help="patterns of paths in TAKEWRIGHT_DATA, such as 'wild/*.c3d'")
    parser.add_argument("--seed", type=int, default=2, help="of the planted faults")
    parser.add_argument("--rows", action="store_true", help="count rows in place of planting faults")
    parser.add_argument("--drain", action="store_true", help="count the presses that empty each list")
    parser.add_argument("--verbose", action="store_true", help="print each of those presses")
    options = parser.parse_args()
    data = Path(os.environ["TAKEWRIGHT_DATA"])
    patterns = options.takes or (RAW if options.rows else [f"takes/{name}.c3d" for name in PLANTED_IN])
    paths = [path for pattern in patterns for path in sorted(data.glob(pattern))]
    if options.rows:
        measure_rows(paths, options.drain, options.verbose)
    else:
        measure_planted(paths, options.seed)


if __name__ == "__main__":
    main()
