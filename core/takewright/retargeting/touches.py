"""Goals from touch: a hand that is near a hand, a body or a prop keeps its offset from it.

This is the idea of the interaction mesh (Ho, Komura and Tai, 2010), kept to the edges that are short.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.humanoid import landmarks
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import blurred, envelope
from takewright.maths.segments import nearest_on_segment
from takewright.maths.series import velocity
from takewright.retargeting.character import PropMotion
from takewright.retargeting.flesh import CAPSULE_RADII, CAPSULES
from takewright.retargeting.pairing import prop_scale
from takewright.retargeting.performer import Performer, closeness
from takewright.retargeting.settings import GOALS
from takewright.retargeting.solver import Goal

_PALM = 0.45  # of the way from the wrist to the fingertips
_BLEND = 0.02  # metres: parts of a body whose distances from a hand differ by this share its touch


class Hand:
    def __init__(self, performer: Performer, side: int, pinned: Array) -> None:
        self.performer = performer
        self.landmark, tip, self.elbow, self.shoulder = (
            landmarks.both(name)[side] for name in ("Hand", "Fingers", "Elbow", "Shoulder")
        )
        self.point, self.reach = performer.first + self.landmark, performer.reach_of(self.landmark)
        self.wrist = performer.actor[:, self.landmark]
        self.palm = self.wrist + _PALM * (performer.actor[:, tip] - self.wrist)
        self.free = 1 - pinned[:, self.landmark]
        self.busy = np.zeros(len(self.wrist))  # with another hand or a prop, which come before a body


def touch_goals(
    performers: Sequence[Performer], pinned: Sequence[Array], props: Sequence[PropMotion], copied: Array
) -> list[Goal]:
    """`props` are the actors', and `copied` (frames, P, 3) has every point before correction, with the props' last."""
    hands = [
        Hand(performer, side, own_pins)
        for performer, own_pins in zip(performers, pinned, strict=True)
        for side, landmark in enumerate(landmarks.both("Hand"))
        if performer.present[landmark]
    ]
    goals = [goal for pair in combinations(hands, 2) for goal in _hand_to_hand(*pair, copied)]
    size = prop_scale([performer.pairing for performer in performers])
    for point, prop in enumerate(props, copied.shape[1] - len(props)):
        goals += [_on_prop(hand, prop, size, point, copied) for hand in hands]
        goals += _prop_at_rest(prop, point, performers[0], copied)
    goals += [_on_bodies(hand, performers, copied) for hand in hands if hand.reach]
    return [goal for goal in goals if goal.weight.any()]


def _towards(
    points: Sequence[int], coefficients: Array, wanted: Array, weight: Array, deviation: float, copied: Array
) -> Goal:
    """The target moves from where the points were as the weight rises, so that a stiff goal still comes in gently."""
    coefficients = np.broadcast_to(coefficients, (len(weight), len(points)))
    start = np.einsum("tp,tpa->ta", coefficients, copied[:, points])
    return Goal(points, coefficients, start + weight[:, None] * (wanted - start), weight, np.full(3, deviation**-2))


def _hand_to_hand(one: Hand, other: Hand, copied: Array) -> Iterator[Goal]:
    apart, owners = one.wrist - other.wrist, (one.performer, other.performer)
    size, girth = np.mean([(owner.size, owner.pairing.girth) for owner in owners], axis=0)
    near = envelope(closeness(length(apart) / max(size, 1), GOALS.hands_apart), one.performer.ease)
    weight = max(one.reach, other.reach) * near * np.maximum(one.free, other.free)
    yield _towards([one.point, other.point], np.array([1, -1]), girth * apart, weight, GOALS.hands, copied)
    for hand, partner in ((one, other), (other, one)):
        hand.busy = np.maximum(hand.busy, near)
        if hand.reach < partner.reach:  # the hand with more reach comes further
            stays = (1 - hand.reach / partner.reach) ** 2 * weight * hand.free
            yield hand.performer.holding(hand.landmark, copied[:, hand.point], stays, GOALS.hands)


def _on_bodies(hand: Hand, performers: Sequence[Performer], copied: Array) -> Goal:
    """One goal, against a blend of the nearest points on everyone's capsules."""
    me, rows = hand.performer, []
    for other in performers:
        kept = other.present[CAPSULES].all(1) & ((other is not me) | np.all(hand.elbow != CAPSULES, axis=1))
        share, offsets = nearest_on_segment(hand.palm[:, None], *(other.actor[:, ends] for ends in CAPSULES[kept].T))
        gaps = (length(offsets) - other.size * CAPSULE_RADII[kept]) / me.size
        girth = (me.pairing.girth + other.pairing.girth) / 2
        wanted = girth * (offsets + (hand.wrist - hand.palm)[:, None]) + unit(offsets) * other.extra_radii[kept, None]
        own = np.full(gaps.shape, other is me)
        rows.append((share, gaps, wanted, own, other.first + CAPSULES[kept][None]))
    share, gaps, wanted, own, ends = (np.concatenate(parts, axis=1) for parts in zip(*rows, strict=True))
    blend = np.exp((gaps.min(1, keepdims=True) - gaps) / _BLEND)
    blend = blurred(blend / blend.sum(1, keepdims=True), me.ease).clip(0)
    blend /= blend.sum(1, keepdims=True)
    on_self = (blend * own).sum(1)
    speed = (blend * length(velocity(wanted, me.rate))).sum(1) / me.pairing.girth
    weight = closeness(gaps.min(1), GOALS.touching) * closeness(on_self * speed, GOALS.brushing)
    weight = hand.reach * hand.free * (1 - hand.busy) * envelope(weight, me.ease)

    points, columns = np.unique(np.r_[ends[0].T.ravel(), hand.point], return_inverse=True)
    coefficients = np.c_[blend * (share - 1), -blend * share, np.ones(len(blend))] @ np.eye(len(points))[columns]
    wanted = np.einsum("tc,tca->ta", blend, wanted)
    # An arm that hangs beside its thigh keeps clear of it, but need not be bent to end at the same height.
    arm = me.actor[:, [hand.shoulder, hand.elbow, hand.landmark]]
    drop = (arm[:, 0, 2] - arm[:, 2, 2]) / length(np.diff(arm, axis=1)).sum(1)
    upright = unit(me.actor[:, landmarks.INDEX["Back"]] - me.actor[:, landmarks.INDEX["Seat"]])[:, 2]
    hanging = on_self * (1 - closeness(drop, GOALS.hanging)) * (1 - closeness(upright, GOALS.hanging))
    rise = wanted[:, 2] - np.einsum("tp,tp->t", coefficients, copied[:, points, 2])
    return _towards(points.tolist(), coefficients, wanted - np.outer(hanging * rise, UP), weight, GOALS.touch, copied)


def _on_prop(hand: Hand, prop: PropMotion, size: float, point: int, copied: Array) -> Goal:
    """A hand holds a prop if it is among its markers, or if the two move as one: a handle often has none."""
    me, palm = hand.performer, unrotate(prop.rotations, hand.palm - prop.positions)
    starts, ends = (prop.points[rows] for rows in np.triu_indices(len(prop.points)))
    gaps = length(nearest_on_segment(palm[:, None], starts, ends)[1]).min(1)
    slip, speed = (blurred(length(velocity(path, me.rate)), 2 * me.ease) for path in (palm, hand.palm))
    carried = closeness(slip / np.maximum(speed, 1e-6), GOALS.carried) * (1 - closeness(speed, GOALS.prop_still))
    near = envelope(np.maximum(closeness(gaps, GOALS.holding), carried * (gaps < GOALS.prop_length)), me.ease)
    hand.busy = np.maximum(hand.busy, near)
    wanted = size * (hand.palm - prop.positions) + me.pairing.girth * (hand.wrist - hand.palm)
    # A hand with no reach still carries the prop, but loses any contest for it.
    return _towards([hand.point, point], np.array([1, -1]), wanted, near, GOALS.hands / max(hand.reach, 0.02), copied)


def _prop_at_rest(prop: PropMotion, point: int, first: Performer, copied: Array) -> list[Goal]:
    """A prop that lies still is fetched, not drawn to the hand, and one that scrapes the floor stays on it."""
    markers = prop.positions[:, None] + rotate(prop.rotations[:, None], prop.points)
    still = blurred(closeness(length(velocity(markers, first.rate)).max(1), GOALS.prop_still), first.ease).clip(0, 1)
    low = closeness(markers[..., 2].min(1) - first.contacts.floor, GOALS.near_floor)
    ones, precision = np.ones((len(still), 1)), GOALS.hands**-2
    return [
        Goal([point], ones, copied[:, point], still, np.full(3, precision)),
        Goal([point], ones, copied[:, point], envelope(low, first.ease), precision * UP),
    ]
