"""Goals from touch: a hand that is near a hand, a body or a prop keeps its offset from it.

This is the idea of the interaction mesh (Ho, Komura and Tai, 2010), kept to the edges that are short.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.humanoid import landmarks
from takewright.humanoid.mapping import SIDES
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import blurred, envelope
from takewright.maths.segments import nearest_on_segment
from takewright.maths.series import velocity
from takewright.retargeting.character import PropMotion
from takewright.retargeting.pairing import SampledPairing, closeness, find_prop_scale
from takewright.retargeting.settings import GOALS
from takewright.retargeting.skin import CAPSULE_RADII, CAPSULES
from takewright.retargeting.solver import Goal

_PALM = 0.45  # of the way from the wrist to the fingertips
_BLEND = 0.02  # metres: parts of a body whose distances from a hand differ by this share its touch
_DIFFERENCE = np.array([1, -1])  # the coefficients of a goal for the offset of one point from another


class _TouchingHand:
    """One of an actor's hands. Positions are (frames, 3), and weights (frames,) from 0 to 1."""

    def __init__(self, pair: SampledPairing, side: str, pinned: Array) -> None:
        self.pair = pair
        self.shoulder = landmarks.INDEX[side + "Shoulder"]
        self.elbow = landmarks.INDEX[side + "Elbow"]
        self.landmark = landmarks.INDEX[side + "Hand"]
        self.point = pair.first + self.landmark
        self.reach = pair.reach_of(self.landmark)
        self.wrist = pair.actor[:, self.landmark]
        self.palm = self.wrist + _PALM * (pair.actor[:, landmarks.INDEX[side + "Fingers"]] - self.wrist)
        self.unpinned = 1 - pinned[:, self.landmark]
        self.busy = np.zeros(len(self.wrist))  # with another hand or a prop, which come before a body


class _Nearest(NamedTuple):
    """The point of each capsule that is nearest to a palm. Arrays are (frames, capsules, ...)."""

    along: Array  # its share of the way from the capsule's first landmark to its second
    gaps: Array  # metres on an adult, from the palm to the capsule's skin
    offsets: Array  # from that point to where the character's wrist should be
    is_own: Array  # whether the capsule is on the hand's own body
    ends: Array  # (1, capsules, 2) the numbers of its two points


def make_touch_goals(
    pairs: Sequence[SampledPairing], pinned: Sequence[Array], props: Sequence[PropMotion], copied: Array
) -> list[Goal]:
    """`props` are the actors', and `copied` (frames, P, 3) has every point before correction, with the props' last."""
    hands = [
        _TouchingHand(pair, side, own_pins)
        for pair, own_pins in zip(pairs, pinned, strict=True)
        for side in SIDES
        if pair.present[landmarks.INDEX[side + "Hand"]]
    ]
    goals: list[Goal] = []
    for one, other in combinations(hands, 2):
        goals += _join_hands(one, other, copied)
    prop_scale = find_prop_scale([pair.pairing for pair in pairs])
    for point, prop in enumerate(props, copied.shape[1] - len(props)):
        goals += [_hold_prop(hand, prop, prop_scale, point, copied) for hand in hands]
        goals += _rest_prop(prop, point, pairs[0], copied)
    goals += [_touch_bodies(hand, pairs, copied) for hand in hands if hand.reach]
    return [goal for goal in goals if goal.weight.any()]


def _ease_in(
    points: Sequence[int], coefficients: Array, wanted: Array, weight: Array, deviation: float, copied: Array
) -> Goal:
    """The target moves from where the points were as the weight rises, so that a stiff goal still comes in gently."""
    coefficients = np.broadcast_to(coefficients, (len(weight), len(points)))
    start = np.einsum("tp,tpa->ta", coefficients, copied[:, points])
    target = start + weight[:, None] * (wanted - start)
    return Goal(points, coefficients, target, weight, np.full(3, deviation**-2))


def _join_hands(one: _TouchingHand, other: _TouchingHand, copied: Array) -> Iterator[Goal]:
    """Two wrists that are near each other keep their offset."""
    apart = one.wrist - other.wrist
    size = (one.pair.size + other.pair.size) / 2
    girth = (one.pair.pairing.girth + other.pair.pairing.girth) / 2
    near = envelope(closeness(length(apart) / max(size, 1), GOALS.hands_apart), one.pair.ease)
    weight = max(one.reach, other.reach) * near * np.maximum(one.unpinned, other.unpinned)
    yield _ease_in([one.point, other.point], _DIFFERENCE, girth * apart, weight, GOALS.hands, copied)
    for hand, partner in ((one, other), (other, one)):
        hand.busy = np.maximum(hand.busy, near)
        if hand.reach < partner.reach:  # the hand with more reach comes further
            stays = (1 - hand.reach / partner.reach) ** 2 * weight * hand.unpinned
            yield hand.pair.hold(hand.landmark, copied[:, hand.point], stays, GOALS.hands)


def _touch_bodies(hand: _TouchingHand, pairs: Sequence[SampledPairing], copied: Array) -> Goal:
    """One goal, against a blend of the nearest points on everyone's capsules."""
    pair = hand.pair
    by_body = [_find_nearest(hand, other) for other in pairs]
    nearest = _Nearest(*(np.concatenate(field, axis=1) for field in zip(*by_body, strict=True)))
    blend = np.exp((nearest.gaps.min(1, keepdims=True) - nearest.gaps) / _BLEND)
    blend = blurred(blend / blend.sum(1, keepdims=True), pair.ease).clip(0)
    blend /= blend.sum(1, keepdims=True)
    on_self = (blend * nearest.is_own).sum(1)
    speed = (blend * length(velocity(nearest.offsets, pair.rate))).sum(1) / pair.pairing.girth
    touching = closeness(nearest.gaps.min(1), GOALS.touching) * closeness(on_self * speed, GOALS.brushing)
    weight = hand.reach * hand.unpinned * (1 - hand.busy) * envelope(touching, pair.ease)

    # The goal is for the wrist, less each capsule's two ends by their shares. Capsules have ends in common.
    terms = np.c_[-blend * (1 - nearest.along), -blend * nearest.along, np.ones(len(blend))]
    points, columns = np.unique(np.r_[nearest.ends[0].T.ravel(), hand.point], return_inverse=True)
    coefficients = terms @ np.eye(len(points))[columns]
    wanted = np.einsum("tc,tca->ta", blend, nearest.offsets)
    # An arm that hangs beside its thigh keeps clear of it, but need not be bent to end at the same height.
    rise = wanted[:, 2] - np.einsum("tp,tp->t", coefficients, copied[:, points, 2])
    wanted = wanted + (on_self * _weigh_hanging(hand))[:, None] * (_measure_spacing(hand) - np.outer(rise, UP))
    return _ease_in(points.tolist(), coefficients, wanted, weight, GOALS.touch, copied)


def _find_nearest(hand: _TouchingHand, other: SampledPairing) -> _Nearest:
    is_own = other is hand.pair
    kept = other.present[CAPSULES].all(1)
    if is_own:
        kept &= np.all(hand.elbow != CAPSULES, axis=1)
    starts, ends = CAPSULES[kept].T
    along, to_palm = nearest_on_segment(hand.palm[:, None], other.actor[:, starts], other.actor[:, ends])
    gaps = (length(to_palm) - other.size * CAPSULE_RADII[kept]) / hand.pair.size
    girth = (hand.pair.pairing.girth + other.pairing.girth) / 2
    to_wrist = to_palm + (hand.wrist - hand.palm)[:, None]
    offsets = girth * to_wrist + unit(to_palm) * other.extra_radii[kept, None]
    return _Nearest(along, gaps, offsets, np.full(gaps.shape, is_own), other.first + CAPSULES[kept][None])


def _weigh_hanging(hand: _TouchingHand) -> Array:
    """(frames,): 1 where the arm hangs straight down from an upright trunk."""
    actor = hand.pair.actor
    arm = actor[:, [hand.shoulder, hand.elbow, hand.landmark]]
    drop = (arm[:, 0, 2] - arm[:, 2, 2]) / length(np.diff(arm, axis=1)).sum(1)
    upright = unit(actor[:, landmarks.INDEX["Back"]] - actor[:, landmarks.INDEX["Seat"]])[:, 2]
    return (1 - closeness(drop, GOALS.hanging)) * (1 - closeness(upright, GOALS.hanging))


def _measure_spacing(hand: _TouchingHand) -> Array:
    """(frames, 3): how far the character's posture holds the wrist out, when the arm hangs."""
    points = hand.pair.model.points
    outward = unit(points[:, hand.shoulder] - points[:, landmarks.both("Shoulder")].mean(1))
    arm = length(points[:, hand.landmark] - points[:, hand.shoulder])
    return np.sin(hand.pair.pairing.character.posture.arms) * arm[:, None] * outward


def _hold_prop(hand: _TouchingHand, prop: PropMotion, prop_scale: float, point: int, copied: Array) -> Goal:
    """A hand holds a prop if it is among its markers, or if the two move as one: a handle often has none."""
    pair = hand.pair
    on_prop = unrotate(prop.rotations, hand.palm - prop.positions)
    starts, ends = np.triu_indices(len(prop.points))
    _, offsets = nearest_on_segment(on_prop[:, None], prop.points[starts], prop.points[ends])
    gaps = length(offsets).min(1)
    slip = blurred(length(velocity(on_prop, pair.rate)), 2 * pair.ease)
    speed = blurred(length(velocity(hand.palm, pair.rate)), 2 * pair.ease)
    carried = closeness(slip / np.maximum(speed, 1e-6), GOALS.carried) * (1 - closeness(speed, GOALS.prop_still))
    carried *= gaps < GOALS.prop_length
    weight = envelope(np.maximum(closeness(gaps, GOALS.holding), carried), pair.ease)
    hand.busy = np.maximum(hand.busy, weight)
    wanted = prop_scale * (hand.palm - prop.positions) + pair.pairing.girth * (hand.wrist - hand.palm)
    # A hand with no reach still carries the prop, but loses any contest for it.
    deviation = GOALS.hands / max(hand.reach, 0.02)
    return _ease_in([hand.point, point], _DIFFERENCE, wanted, weight, deviation, copied)


def _rest_prop(prop: PropMotion, point: int, pair: SampledPairing, copied: Array) -> list[Goal]:
    """A prop that lies still is fetched, not drawn to the hand, and one that scrapes the floor stays on it."""
    markers = prop.positions[:, None] + rotate(prop.rotations[:, None], prop.points)
    speed = length(velocity(markers, pair.rate)).max(1)
    still = blurred(closeness(speed, GOALS.prop_still), pair.ease).clip(0, 1)
    low = closeness(markers[..., 2].min(1) - pair.contacts.floor, GOALS.near_floor)
    ones = np.ones((len(still), 1))
    precision = GOALS.hands**-2
    return [
        Goal([point], ones, copied[:, point], still, np.full(3, precision)),
        Goal([point], ones, copied[:, point], envelope(low, pair.ease), precision * UP),
    ]
