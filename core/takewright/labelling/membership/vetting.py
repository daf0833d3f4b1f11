"""The second half of the decision: one learned score says on which bone each candidate is worn, or what else it is.

A candidate that the body network put on the wrong part of the body is moved to the bone that carries it.
"""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.errors import NoBodyError
from takewright.findings import Finding
from takewright.labelling.membership.carrying import ADJACENT, BONES, BoneFit, find_body_bones, take_least_nearby
from takewright.labelling.membership.features import ROOM, Sightings, describe
from takewright.labelling.perception.anchors import locate_on_template, measure_concentration
from takewright.labelling.settings import ASSIGNMENT, MEMBERSHIP, SHARED
from takewright.markers.rigidity import Rigidity
from takewright.runtime.networks import Network
from takewright.unworn import Reason

THINGS = Reason.PROP, Reason.ROOM
_OTHER_CLASSES = np.array([*THINGS, Reason.INSIDE, Reason.STRAY])


@dataclass(frozen=True)
class Membership:
    """What was decided for each of M candidates."""

    chances: Array  # (M,) of being worn
    reasons: Array  # (M,) why each gets no label, if it gets none
    on_template: Array  # (M, 3)
    stand_offs: Array  # (M,) metres by which a marker stands further off the skin than most do
    findings: tuple[Finding, ...]  # about the body as a whole
    is_misled: bool  # whether the body network took a prop or a part of the room for markers

    @property
    def is_worn(self) -> Array:
        return self.chances > 0.5

    @property
    def is_unclear(self) -> Array:
        return np.minimum(self.chances, 1 - self.chances) > MEMBERSHIP.unclear


def vet(seen: Sightings) -> Membership:
    """Decides which candidates are worn. It raises `NoBodyError` if no skeleton carries them."""
    on_template = locate_on_template(seen.posteriors)
    fit = BoneFit.measure(seen.points, seen.posteriors, on_template)
    on_bones, others = np.split(_score_classes(seen, on_template, fit), [len(BONES)], axis=1)
    # A track that runs from one marker into another is on the body, but deserves no name. A given name stands.
    is_adrift = (fit.slides.min(1) > MEMBERSHIP.loosest_slide) & (np.arange(len(on_bones)) >= len(seen.meanings))
    is_adrift &= (on_bones.sum(1) > 0.5) & ~_has_rigid_partners(seen.points)
    chances = np.where(is_adrift, 0, on_bones.sum(1))
    is_worn = chances > 0.5

    bones = find_body_bones(on_template)
    slide, stand_off = (np.nanmedian(take_least_nearby(one, bones)[fit.used]) for one in (fit.slides, fit.stand_offs))
    concentration = measure_concentration(seen.posteriors[fit.used]).mean()
    findings = _judge_body(slide, stand_off, is_worn[fit.used].mean(), concentration)

    best = np.arange(len(bones)), on_bones.argmax(1)
    is_elsewhere = ((on_bones * ADJACENT[bones]).sum(1) < chances / 2) & (fit.slides[best] < SHARED.firm_residual)
    is_far = length(fit.nearest_skin[best] - on_template) > SHARED.near
    is_guessed = ~fit.used & is_far & np.isfinite(fit.slides[best])
    on_template = np.where((is_worn & (is_elsewhere | is_guessed))[:, None], fit.nearest_skin[best], on_template)
    stand_offs = take_least_nearby(fit.stand_offs, find_body_bones(on_template)) - MEMBERSHIP.usual_stand_off
    stand_offs = np.nan_to_num(stand_offs).clip(0, MEMBERSHIP.most_stand_off)
    reasons = np.select([is_worn, is_adrift], [Reason.NO_MARKER, Reason.STRAY], _OTHER_CLASSES[others.argmax(1)])
    is_misled = (np.isin(reasons, THINGS) & (seen.presence * seen.posteriors.sum(1) > MEMBERSHIP.hardly_worn)).any()
    return Membership(chances, reasons, on_template, stand_offs, findings, bool(is_misled))


def _score_classes(seen: Sightings, on_template: Array, fit: BoneFit) -> Array:
    """(M, classes): the chances of being worn on each bone, and then of being each other kind of point."""
    (logits,) = Network("membership")(**describe(seen, on_template, fit))
    logits[_may_be_planted(seen, on_template), ROOM] = -np.inf
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def _has_rigid_partners(points: Array) -> Array:
    """Such a point is one marker throughout. If it slides, the sketch has turned its bone wrongly."""
    rigidity = Rigidity.learn(points)
    is_close = (rigidity.distance < ASSIGNMENT.plate_width) & (2 * rigidity.counts > len(points))
    return np.count_nonzero(is_close & (rigidity.wide_spread < SHARED.rigid_spread), axis=1) >= 2


def _may_be_planted(seen: Sightings, on_template: Array) -> Array:
    """A marker on a foot that bears weight is as still as the room, so there the body network's word counts."""
    is_on_foot = np.isin(find_body_bones(on_template), rig.bones("Foot", "ToeBase"))
    return is_on_foot & (seen.posteriors.sum(1) > MEMBERSHIP.surely_worn)


def _judge_body(slide: float, stand_off: float, worn_share: float, concentration: float) -> tuple[Finding, ...]:
    """Refuses what is no person, and reports a body that the network accepts but no skeleton can follow."""
    fits = slide < MEMBERSHIP.human_slide and stand_off < MEMBERSHIP.human_stand_off
    if worn_share < MEMBERSHIP.least_worn_share or not (fits or concentration > SHARED.sure_concentration):
        raise NoBodyError("no human skeleton fits the points")
    if not slide > MEMBERSHIP.human_slide:
        return ()
    text = f"the points do not move like markers on a person: a typical one slides {1000 * slide:.0f} mm on its bone"
    return (Finding("body", "bad", text, size=float(slide)),)
