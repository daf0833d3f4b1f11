"""Finds the actor, or a lost limb, in one frame: the networks propose labels and a pose, and the better fit stays."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.body import rig
from takewright.labelling.actors.appearances import find_chests
from takewright.labelling.perception.anchors import measure_concentration
from takewright.labelling.perception.evidence import infer_at_frames, with_hands
from takewright.labelling.settings import APPEARANCE, SHARED
from takewright.live.following.calibration import Calibration
from takewright.live.following.settings import FOLLOW
from takewright.live.following.tracker import Tracker, assign, gather
from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import RIGIDITY
from takewright.solving.bare_bones import rest_bare_bones
from takewright.solving.estimate import estimate
from takewright.solving.settings import SOLVE

# (limbs, bones): those of the head, the arms and the legs.
_LIMBS = rig.CARRIES[rig.bones("Neck", "Shoulder", "UpLeg")]


@dataclass(frozen=True)
class Look:
    """What the body network makes of one frame's N points."""

    scores: Array  # (N, M) of each point as each of the actor's markers
    bodies: Array  # (people, N) each person's share of each point

    @classmethod
    def at(cls, points: Array, calibration: Calibration) -> "Look":
        frame = points[None].astype(np.float32)
        evidence = infer_at_frames(frame, np.zeros(1, int))
        scores = np.zeros((len(points), len(calibration.markers)))
        if not len(evidence.indices):
            return cls(scores, np.zeros((0, len(points))))
        _, shares = find_chests(evidence.chests, evidence.on_body)
        sureness = shares @ measure_concentration(evidence.posteriors) / shares.sum(1)
        shares = shares[sureness > APPEARANCE.least_concentration]
        bodies = np.zeros((len(shares), len(points)))
        bodies[:, evidence.indices] = shares
        if calibration.model.has_fingers:
            evidence = with_hands(evidence, frame)
        scores[evidence.indices] = evidence.score(calibration.signatures)
        return cls(scores, bodies)

    @property
    def people(self) -> int:
        return int(np.count_nonzero(self.bodies.sum(1) >= APPEARANCE.least_points))

    def label_body(self, body: int) -> Array:
        """The labels (N,) of the points that are not more likely another's."""
        is_own = self.bodies[body] >= APPEARANCE.rival_claim * self.bodies.max(0)
        return assign(self.scores * is_own[:, None])


def start_tracker(calibration: Calibration, points: Array, labels: Array) -> Tracker | None:
    """From the solving network's guess at the pose. None if there are too few labels."""
    if np.count_nonzero(labels >= 0) < SOLVE.least_markers:
        return None
    labelled = gather(points, labels, len(calibration.markers))
    _, guess = estimate(labelled[None], calibration.markers, np.zeros(1, int))
    pose = guess.pose(calibration.model.joints)
    rest_bare_bones(calibration.posed_model, pose, origin_height=0)
    tracker = Tracker(calibration, pose, points, labels)
    tracker.update(points, np.zeros(len(points)), 1 / FOLLOW.prior_rate)  # the skeleton may know better
    return tracker


def find_actor(calibration: Calibration, points: Array, proposals: list[Array]) -> Tracker | None:
    """Of the people with these labels, the one whose markers are as far apart as the actor's, if there is one."""
    differences = np.array([_measure_difference(calibration, points, labels) for labels in proposals])
    if not (differences < RIGIDITY.same_person).any():
        return None
    tracker = start_tracker(calibration, points, proposals[np.nanargmin(differences)])
    if tracker and np.mean(_score_markers(tracker)[calibration.is_worn] > 0) >= FOLLOW.found_share:
        return tracker
    return None


def is_in_doubt(tracker: Tracker, spare: Array) -> bool:
    """Whether a `spare` point (K, 3) may be a missing marker. The more its limb lacks, the further off it may be."""
    is_missing = tracker.calibration.is_worn.copy()
    is_missing[tracker.labels[tracker.labels >= 0]] = False
    on_limbs = _LIMBS[:, tracker.calibration.model.bones[is_missing]]
    lacking = np.maximum(on_limbs.sum(1) @ on_limbs, 1)
    return bool((squared_distances(spare, tracker.markers[is_missing]) < (FOLLOW.doubt_reach * lacking**2) ** 2).any())


def mend_limbs(tracker: Tracker, points: Array, proposed: Array) -> None:
    """Gives the tracker the `proposed` labels, on each limb where they and their pose explain the points better."""
    if ((proposed < 0) | (proposed == tracker.labels)).all():
        return
    rival = start_tracker(tracker.calibration, points, proposed)
    if rival is None:
        return
    gains = _score_markers(rival) - _score_markers(tracker)
    gains[tracker.labels[tracker.is_proven & (rival.labels != tracker.labels)]] -= FOLLOW.kept_score
    bones = tracker.calibration.model.bones
    on_trunk = ~_LIMBS[:, bones].any(0)
    if min(gains[on_trunk].sum(), gains.sum()) > FOLLOW.better:
        tracker.restart(rival.pose, points, rival.labels)
        return
    is_replaced = _LIMBS[_LIMBS[:, bones] @ gains > FOLLOW.better].any(0)
    if not is_replaced.any():
        return
    pose = tracker.pose.copy()
    replaced_bones = np.flatnonzero(is_replaced[: pose.angles.shape[1]])
    pose.angles[:, replaced_bones] = rival.pose.angles[:, replaced_bones]
    is_relabelled = np.r_[is_replaced[bones], False]
    kept = np.where(is_relabelled[tracker.labels], -1, tracker.labels)
    tracker.restart(pose, points, np.where(is_relabelled[rival.labels], rival.labels, kept))


def _score_markers(tracker: Tracker) -> Array:
    """(M,): how well the pose meets each marker's point. It is 0 for one that has none."""
    misses = length(tracker.residuals) / SHARED.firm_residual
    return np.fmax(FOLLOW.fit_score * (1 - np.log1p(misses**2)), 0)


def _measure_difference(calibration: Calibration, points: Array, labels: Array) -> float:
    """The metres by which a typical distance between markers on one bone differs from the actor's, or NaN."""
    model = calibration.model
    worn = Rigidity.learn(gather(points, labels, len(model.bones))[None], model.bones)
    return worn.difference(Rigidity.learn(model.rest_markers[None], model.bones))
