"""Splits the hands from the body, and has the hand network look at each in its own frame."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from takewright.arrays import Array, take_rows
from takewright.body import rig
from takewright.body.surface import surface
from takewright.labelling.perception.alignment import WRIST, align_hand, near_hand
from takewright.labelling.perception.anchors import anchor_vertices
from takewright.labelling.perception.evidence import Evidence, run_network
from takewright.labelling.perception.settings import PERCEPTION
from takewright.labelling.tracking.points import pack


def with_hands(evidence: Evidence, xyz: Array) -> Evidence:
    """Where a hand has finger markers, its share of each point's probability moves to the hand network's anchors."""
    skin = surface().skin[anchor_vertices()]
    frames, view_of = np.unique(evidence.frames, return_inverse=True)
    rows = np.full((len(frames), xyz.shape[1]), -1)
    rows[view_of, evidence.indices] = np.arange(len(view_of))
    posteriors = evidence.posteriors
    for side, flip in enumerate((np.ones(3, np.float32), rig.MIRROR)):
        out = skin[:, 0] * flip[0]
        in_hand = posteriors @ (out > WRIST).astype(np.float32)
        if np.percentile(np.bincount(view_of, in_hand), 75) < PERCEPTION.finger_points:
            continue
        arm = posteriors @ (np.c_[skin * flip, np.ones(len(skin))] * (out > PERCEPTION.forearm_start)[:, None])
        weights = np.where(rows >= 0, arm[rows, 3], 0)
        aligned = align_hand(np.nan_to_num(xyz[frames]) * flip, (arm[:, :3] / (arm[:, 3:] + 1e-6))[rows], weights**2)
        elsewhere = (evidence.on_body - arm[:, 3])[rows]
        members = pack(
            (rows >= 0) & near_hand(aligned) & (elsewhere < PERCEPTION.off_hand) & (weights.sum(1, keepdims=True) > 2)
        )
        views = np.flatnonzero(members[:, 0] >= 0)
        view, slot, refined, _ = run_network("hand", take_rows(aligned, members)[views], members[views] >= 0)
        posteriors = _merged(posteriors, rows[views[view], members[views[view], slot]], refined, out > WRIST, side)
    return replace(evidence, posteriors=posteriors)


def _merged(
    posteriors: sparse.csr_array, rows: Array, refined: sparse.csr_array, hand: Array, side: int
) -> sparse.csr_array:
    body = surface()
    share = (posteriors @ hand.astype(np.float32))[rows]
    new, old = refined.tocoo(), posteriors.tocoo()
    kept = ~(np.isin(old.row, rows) & hand[old.col])
    columns = new.col + len(body.body_anchors) + side * len(body.hand_anchors)
    values = np.r_[old.data[kept], new.data * share[new.row]]
    return sparse.csr_array(
        (values, (np.r_[old.row[kept], rows[new.row]], np.r_[old.col[kept], columns])), posteriors.shape
    )
