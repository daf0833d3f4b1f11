"""Plants twenty faults in real takes, and counts those that top the problem list and those that one Fix mends."""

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
from takewright.editing.reviewing import find_problems
from takewright.editing.session import Session

TAKES = ("hdm_locomotion", "cmu_punches", "cmu_jumps", "optitrack_walk", "vicon_squat", "pig_tennis", "cmu_salsa_pair")
MENDED = 0.02  # metres from the unspoiled take, within which every sample of a fault must end
PLANTING = runpy.run_path(str(Path(__file__).resolve().parents[2] / "tests/blender/scenarios/planted_faults.py"))


def joint_error(session: Session, clean: Session, span: slice) -> float:
    pairs = zip(session.solves, clean.solves, strict=True)
    return max(float(np.linalg.norm(a.motion(span).joints - b.motion(span).joints, axis=2).max()) for a, b in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("takes", nargs="*", default=TAKES, help="names in TAKEWRIGHT_DATA/takes")
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    errors = defaultdict(list)
    for name in options.takes:
        clean = Session(takewright.read_markers(Path(os.environ["TAKEWRIGHT_DATA"], "takes", f"{name}.c3d")))
        clean = solving.solve_whole(relabelling.relabel(clean, clean.span), clean.span)
        spoiled, faults = PLANTING["planted"](clean, seed=options.seed)
        spoiled = solving.solve_whole(Session(spoiled.cloud, spoiled.labels, solves=clean.solves), clean.span)
        problems = find_problems(spoiled)
        for fault in faults:
            ranks = [
                n
                for n, one in enumerate(problems)
                if fault.is_listed_as(one.kind.upper(), one.markers, one.start, one.stop)
            ]
            outcome = {"planted": 1, "listed": len(ranks[:1]), "on top": int(min(ranks, default=99) < len(faults))}
            if ranks:
                markers, fixed = np.array([clean.marker(one) for one in fault.names]), spoiled
                problem = problems[ranks[0]]
                for key, wanted in (("mended", problem), ("forced", replace(problem, fix="FORCE"))):
                    fixed = solving.resolve_changes(fixes.apply_fix(fixed, wanted)[0], fixed)
                    away = np.linalg.norm(fixed.points(fault.span, markers) - clean.points(fault.span, markers), axis=2)
                    outcome[key] = int(away.max() < MENDED)
                errors[fault.kind].append([joint_error(one, clean, fault.span) for one in (spoiled, fixed)])
            for row in (name, fault.kind, "All"):
                counts[row].update(outcome)
    print("| | Planted | Listed | On top | Mended | With Fill Anyway | Worst joint before, after (mm) |")
    print("| --- " * 7 + "|")
    for row in (*options.takes, *PLANTING["KINDS"], "All"):
        joints = ", ".join(f"{1000 * one:.0f}" for one in np.median(errors[row], axis=0)) if errors[row] else ""
        print(
            "|",
            " | ".join(
                [row, *(str(counts[row][key]) for key in ("planted", "listed", "on top", "mended", "forced")), joints]
            ),
            "|",
        )


if __name__ == "__main__":
    main()
