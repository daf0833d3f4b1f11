"""Puts a take's motions on characters: copies the rotations, locks the feet, reaches for contacts, shares the twist."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.feet.settings import LOCK
from takewright.feet.splicing import excerpt, splice
from takewright.humanoid.mapping import BoneMap
from takewright.maths.series import frames_in, per_frame
from takewright.motion import Motion, Skeleton
from takewright.retargeting.character import Character, LimbPin, Posture, PropMotion, Retargeted
from takewright.retargeting.pairing import Pairing, find_prop_scale
from takewright.retargeting.reaching import find_stride, reach
from takewright.retargeting.settings import REACH
from takewright.retargeting.skin import Skin
from takewright.retargeting.twist import find_twisting_segments, share_twist
from takewright.selection import Frames, check_positive, frame_range, make_fade


def retarget(
    motion: Motion,
    skeleton: Skeleton,
    bone_map: BoneMap = None,
    lock: bool = True,
    source_map: BoneMap = None,
    *,
    skin: Skin | None = None,
    reach: Mapping[str, float] | None = None,
    pins: Sequence[LimbPin] = (),
    posture: Posture | None = None,
) -> Motion:
    """One actor's motion on `skeleton`, with rotations relative to its rest pose, whatever that is.

    It touches the floor and itself where the actor did. `source_map` is for a source whose bones are matched wrongly,
    and the other arguments are those of `Character`. For partners and props, see `retarget_take`.
    The bones of a control rig may come back in another order and under other parents, so look them up by name.
    """
    character = Character(skeleton, bone_map, skin, reach or {}, pins, lock, posture=posture or Posture())
    return retarget_take([motion], [character], source_maps=[source_map]).motions[0]


def retarget_take(
    motions: Sequence[Motion],
    characters: Sequence[Character],
    props: Sequence[PropMotion] = (),
    *,
    scale: float | None = None,
    frames: Frames = None,
    previous: Retargeted | None = None,
    source_maps: Sequence[BoneMap] | None = None,
) -> Retargeted:
    """Each motion on its character, touching the floor, itself, the others and the `props` as the actors did.

    Everyone's travel is multiplied by `scale`, about the world's origin: by default, the mean ratio of the heights of
    the hips. With `frames`, only that range of a `previous` result is redone, fading in just inside its ends.
    """
    _check_take(motions, characters, props)
    count = len(motions[0].root)
    span = frame_range(frames, count)
    if frames is not None:
        _check_previous(previous, characters, props, count)
    window = _find_window(span, count, motions[0].rate, characters)
    pairings = [
        Pairing.from_motion(motion, character, source_map, window)
        for motion, character, source_map in zip(motions, characters, source_maps or [None] * len(motions), strict=True)
    ]
    props = [PropMotion(prop.positions[window], prop.rotations[window], prop.points) for prop in props]
    if frames is None or previous is None:
        if scale is None:
            scale = float(np.mean([pairing.scale for pairing in pairings]))
        check_positive(scale, "the scale of travel")
        return _retarget_window(pairings, props, scale, 0, [None] * len(pairings))
    inside = slice(span.start - window.start, span.stop - window.start)
    settled = [_find_settled_soles(motion, window, inside) for motion in previous.motions]
    fresh = _retarget_window(pairings, props, previous.scale, window.start, settled)
    return _join(previous, fresh, pairings, span, inside)


def _retarget_window(
    pairings: list[Pairing], props: Sequence[PropMotion], scale: float, start: int, settled: Sequence[Array | None]
) -> Retargeted:
    """The frames of the `pairings`, which begin at the take's frame `start`."""
    copies = [pairing.copy_motion(scale, soles) for pairing, soles in zip(pairings, settled, strict=True)]
    moved_props, misses = reach(pairings, copies, props, scale, start)
    motions, driven = [], []
    for pairing, (copy, bones) in zip(pairings, copies, strict=True):
        if pairing.character.twist:
            segments = find_twisting_segments(pairing.target.body)
            bones = sorted({*bones, *share_twist(copy.skeleton, segments, copy.rotations)})
        contacts = replace(pairing.contacts, points=pairing.find_sole_points(copy))
        motions.append(replace(copy, contacts=contacts))
        driven.append(tuple(copy.skeleton.names[bone] for bone in bones))
    return Retargeted(motions, moved_props, scale, driven, misses, find_prop_scale(pairings))


def _check_take(motions: Sequence[Motion], characters: Sequence[Character], props: Sequence[PropMotion]) -> None:
    if not motions or len(motions) != len(characters):
        raise TakewrightError(f"give one character for each motion, not {len(characters)} for {len(motions)}")
    counts = {len(motion.root) for motion in motions} | {len(prop.positions) for prop in props}
    if len(counts) > 1:
        raise TakewrightError("the motions and props of a take must cover the same frames")
    if len({motion.rate for motion in motions}) > 1:
        raise TakewrightError("the motions of a take must have the same frame rate")
    for prop in props:
        if not all(np.isfinite(values).all() for values in (prop.positions, prop.rotations, prop.points)):
            raise TakewrightError("a prop's motion holds numbers that are not finite")
    for character in characters:
        for pin in character.pins:
            frame_range(pin.frames, len(motions[0].root))


def _check_previous(
    previous: Retargeted | None, characters: Sequence[Character], props: Sequence[PropMotion], count: int
) -> None:
    if previous is None:
        raise TakewrightError("to redo a range of frames, give the previous result")
    before = [(len(motion.root), set(motion.skeleton.names)) for motion in previous.motions]
    wanted = [(count, set(character.skeleton.names)) for character in characters]
    if before != wanted or len(previous.props) != len(props):
        raise TakewrightError("the previous result is for other frames, characters or props")


def _find_window(span: slice, count: int, rate: float, characters: Sequence[Character]) -> slice:
    """The frames that bear on `span`. They start on one that a whole solve would have a correction for."""
    context = frames_in(REACH.context, rate)
    start = span.start
    # A pin without a position takes it from its first frame.
    pins = [pin.frames for character in characters for pin in character.pins if pin.position is None]
    for pin_start, pin_stop in sorted(pins, key=lambda frames: -frames[0]):
        if pin_start < start < pin_stop + context:
            start = pin_start
    start = max(start - context, 0)
    return slice(start - start % find_stride(rate), min(span.stop + context, count))


def _find_settled_soles(motion: Motion, window: slice, inside: slice) -> Array:
    """A foot that is planted across an end of the range stays where it is outside it."""
    assert motion.contacts is not None
    settled = np.where(motion.contacts.planted[window, :, None], motion.contacts.points[window], np.nan)
    settled[inside] = np.nan
    return settled


def _join(previous: Retargeted, fresh: Retargeted, pairings: list[Pairing], span: slice, inside: slice) -> Retargeted:
    """The frames `inside` of the fresh result take the place of `span`."""
    weight = make_fade(span, len(previous.motions[0].root), frames_in(LOCK.ease, fresh.motions[0].rate))

    def patch(whole: Array, values: Array) -> Array:
        whole = whole.copy()
        whole[span] = values
        return whole

    def blend(old: Array, new: Array) -> Array:
        return patch(old, old[span] + per_frame(weight, old) * (new[inside] - old[span]))

    motions = []
    for old, new, pairing in zip(previous.motions, fresh.motions, pairings, strict=True):
        before = old.contacts
        after = pairing.contacts.at(inside)
        assert before is not None and before.body is not None and after.body is not None
        all_bones = list(range(len(old.skeleton.names)))
        motion = splice(old, excerpt(new, inside), span, all_bones, weight)
        contacts = replace(
            before,
            planted=patch(before.planted, after.planted),
            points=patch(before.points, pairing.find_sole_points(excerpt(motion, span))),
            body=patch(before.body, after.body),
        )
        motions.append(replace(motion, contacts=contacts))
    props = [
        PropMotion(blend(old.positions, new.positions), patch(old.rotations, new.rotations[inside]), new.points)
        for old, new in zip(previous.props, fresh.props, strict=True)
    ]
    misses = [blend(old, new) for old, new in zip(previous.misses, fresh.misses, strict=True)]
    return Retargeted(motions, props, previous.scale, fresh.driven, misses, fresh.prop_scale)
