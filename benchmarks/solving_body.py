"""How true the calibrated body is on real takes: alike from excerpt to excerpt, under its markers, flat on the floor,
and as good from a static trial.

TAKEWRIGHT_DATA=FOLDER python benchmarks/solving_body.py
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from real_data import data_folder, labelled_takes
from scipy.spatial import KDTree
from tables import print_head, print_row

import takewright
from takewright import Actor, LabelledTake, MarkerTracks, Motion
from takewright.arrays import Array, length, spread_evenly, unit
from takewright.body import rig
from takewright.solving.actor import body_mesh

LEAST_SECONDS = 6  # of a take that is cut in four
STATIC_PAIRS = (
    ("plates_static.c3d", "plates_gait.c3d"),
    ("clusters_static.c3d", "clusters_hip_centres.c3d"),
    ("sprinter_static.trc", "sprint_start.trc"),
)
# Points of a triangle, as shares of its corners: the mesh is too coarse to measure to its vertices.
SHARES = np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)]) / 4


def measure_dimensions(actor: Actor) -> Array:
    """The eight long bones, and the widths of the hips and the shoulders."""
    heads = actor.skeleton().heads
    ends = rig.bones("ForeArm", "Hand", "Leg", "Foot")
    widths = [np.subtract(*heads[rig.bones(name)]) for name in ("UpLeg", "Arm")]
    return length(np.r_[heads[ends] - heads[rig.PARENTS[ends]], widths])


def measure_excerpt_deviations(take: LabelledTake) -> Array:
    tracks = MarkerTracks.from_take(take)
    parts = zip(np.array_split(tracks.points, 4), np.array_split(tracks.filled, 4), strict=True)
    actors = [takewright.calibrate(replace(tracks, points=points, filled=filled)) for points, filled in parts]
    return np.std([measure_dimensions(actor) for actor in actors], axis=0, ddof=1)


def measure_to_skin(take: LabelledTake, actor: Actor, motion: Motion) -> Array:
    """From the centres of the markers, in eight frames."""
    mesh = body_mesh(actor)
    distances = []
    for frame in spread_evenly(len(take.points), 8):
        vertices = mesh.posed(motion.skeleton.heads, motion.world_rotations[frame], motion.joints[frame])
        skin = KDTree((SHARES @ vertices[mesh.faces]).reshape(-1, 3), balanced_tree=False, compact_nodes=False)
        seen = take.points[frame, np.isfinite(take.points[frame, :, 0])]
        distances += skin.query(seen)[0].tolist()
    return np.array(distances)


def measure_sole_tilts(motion: Motion) -> Array:
    """Degrees from level, in each frame in which a foot's heel and ball are both planted."""
    assert motion.contacts is not None
    planted = motion.contacts.planted.reshape(-1, 2, 2).all(2)
    return np.degrees(np.arccos(unit(motion.world_rotations[:, rig.bones("Foot"), 2])[planted, 2]))


def read_labelled(path: Path, layout: str | None = None) -> LabelledTake:
    return takewright.label(takewright.read_markers(path), layout)


def main() -> None:
    data = data_folder()
    totals = []
    print_head("Take", "Excerpts' deviation, mm", "To the skin, mm", "95th percentile", "Soles, median degrees")
    for row in labelled_takes(data, "body", "fingers"):
        take = read_labelled(data / "takes" / f"{row['take']}.c3d", layout=row["layout"])
        actor = takewright.calibrate(take)
        motion = takewright.solve(take, actor)
        is_long = len(take.points) > LEAST_SECONDS * take.rate
        deviation = measure_excerpt_deviations(take).mean() if is_long else np.nan
        distances = measure_to_skin(take, actor, motion)
        tilts = measure_sole_tilts(motion)
        millimetres = 1000 * np.array([deviation, distances.mean(), np.percentile(distances, 95)])
        totals.append([*millimetres, np.median(tilts) if len(tilts) else np.nan])
        print_row(row["take"], *(f"{value:.1f}" for value in totals[-1]))
    print_row("mean", *(f"{value:.1f}" for value in np.nanmean(totals, axis=0)))

    print_head("Moving take", "Own fit, mm", "With the static actor", "Ratio", "Ratio without adapting")
    for static, moving in STATIC_PAIRS:
        take = read_labelled(data / "wild" / moving)
        actor = takewright.calibrate(read_labelled(data / "wild" / static))
        motions = [takewright.solve(take, one) for one in (None, actor, replace(actor, is_static=False))]
        residuals = np.array([motion.residuals for motion in motions])
        own, adapted, fixed = 1000 * residuals[:, np.isfinite(residuals).all(0)].mean(1)
        print_row(moving, f"{own:.1f}", f"{adapted:.1f}", f"{adapted / own:.2f}", f"{fixed / own:.2f}")


if __name__ == "__main__":
    main()
