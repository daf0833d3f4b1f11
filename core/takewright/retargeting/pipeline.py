"""Puts a take's motions on characters: copies the rotations, locks the feet, reaches for contacts, shares the twist."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.feet.settings import LOCK
from takewright.feet.splicing import excerpt, spliced
from takewright.humanoid.mapping import BoneMap
from takewright.maths.series import frames_in, per_frame
from takewright.motion import Motion, Skeleton
from takewright.retargeting.character import Character, LimbPin, PropMotion, Retargeted
from takewright.retargeting.pairing import Pairing, prop_scale
from takewright.retargeting.reaching import reach, solve_stride
from takewright.retargeting.settings import SOLVE
from takewright.retargeting.skin import Skin
from takewright.retargeting.twist import share_twist
from takewright.selection import Frames, fade, frame_range, positive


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
) -> Motion:
    """One actor's motion on `skeleton`, with rotations relative to its rest pose, whatever that is.

    It touches the floor and itself where the actor did. `source_map` is for a source whose bones are matched wrongly,
    and the other arguments are those of `Character`. For partners and props, see `retarget_take`.
    The bones of a control rig may come back in another order and under other parents, so look them up by name.
    """
    character = Character(skeleton, bone_map, skin, reach or {}, pins, lock)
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
    count, rate = _checked(motions, characters, props)
    span = frame_range(frames, count)
    if frames is not None:
        _check_previous(previous, characters, props, count)
    window = _window(span, count, rate, [pin for character in characters for pin in character.pins])
    pairings = [
        Pairing.from_motion(motion, character, source_map, window)
        for motion, character, source_map in zip(motions, characters, source_maps or [None] * len(motions), strict=True)
    ]
    props = [PropMotion(prop.positions[window], prop.rotations[window], prop.points) for prop in props]
    if frames is None or previous is None:
        scale = float(np.mean([pairing.scale for pairing in pairings])) if scale is None else scale
        positive(scale, "the scale of travel")
        return _retargeted(pairings, props, scale, 0, [None] * len(pairings))
    fixed = [_fixed_soles(motion, span, window) for motion in previous.motions]
    fresh = _retargeted(pairings, props, previous.scale, window.start, fixed)
    return _joined(previous, fresh, pairings, span, slice(span.start - window.start, span.stop - window.start))


def _retargeted(
    pairings: list[Pairing], props: Sequence[PropMotion], scale: float, start: int, fixed: Sequence[Array | None]
) -> Retargeted:
    copies = [pairing.copied(scale, soles) for pairing, soles in zip(pairings, fixed, strict=True)]
    moved, misses = reach(pairings, copies, props, scale, start)
    motions, driven = [], []
    for pairing, (copy, bones) in zip(pairings, copies, strict=True):
        twist_bones = share_twist(pairing.target.body, copy.rotations) if pairing.character.twist else []
        motions.append(replace(copy, contacts=replace(pairing.contacts, points=pairing.sole_points(copy))))
        driven.append(tuple(copy.skeleton.names[bone] for bone in sorted({*bones, *twist_bones})))
    return Retargeted(motions, moved, scale, driven, misses, prop_scale(pairings))


def _checked(
    motions: Sequence[Motion], characters: Sequence[Character], props: Sequence[PropMotion]
) -> tuple[int, float]:
    """The number of frames, and their rate."""
    if not motions or len(motions) != len(characters):
        raise TakewrightError(f"give one character for each motion, not {len(characters)} for {len(motions)}")
    count, rate = len(motions[0].root), motions[0].rate
    if {len(motion.root) for motion in motions} | {len(prop.positions) for prop in props} != {count}:
        raise TakewrightError("the motions and props of a take must cover the same frames")
    if any(motion.rate != rate for motion in motions):
        raise TakewrightError("the motions of a take must have the same frame rate")
    if not all(np.isfinite(one).all() for prop in props for one in (prop.positions, prop.rotations, prop.points)):
        raise TakewrightError("a prop's motion holds numbers that are not finite")
    for character in characters:
        for pin in character.pins:
            frame_range(pin.frames, count)
    return count, rate


def _check_previous(
    previous: Retargeted | None, characters: Sequence[Character], props: Sequence[PropMotion], count: int
) -> None:
    if previous is None:
        raise TakewrightError("to redo a range of frames, give the previous result")
    before = [(len(motion.root), set(motion.skeleton.names)) for motion in previous.motions]
    if before != [(count, set(one.skeleton.names)) for one in characters] or len(previous.props) != len(props):
        raise TakewrightError("the previous result is for other frames, characters or props")


def _window(span: slice, count: int, rate: float, pins: list[LimbPin]) -> slice:
    """The frames that bear on `span`. It starts on one that a whole solve would have a correction for."""
    context, start = frames_in(SOLVE.context, rate), span.start
    for pin in sorted(pins, key=lambda pin: -pin.frames[0]):
        if pin.position is None and pin.frames[0] < start < pin.frames[1] + context:
            start = pin.frames[0]
    start = max(start - context, 0)
    return slice(start - start % solve_stride(rate), min(span.stop + context, count))


def _fixed_soles(motion: Motion, span: slice, window: slice) -> Array:
    """A foot that is planted across an end of the range stays where it is outside it."""
    assert motion.contacts is not None
    fixed = np.where(motion.contacts.planted[window, :, None], motion.contacts.points[window], np.nan)
    fixed[span.start - window.start : span.stop - window.start] = np.nan
    return fixed


def _joined(previous: Retargeted, fresh: Retargeted, pairings: list[Pairing], span: slice, part: slice) -> Retargeted:
    """`part` of the fresh result takes the place of `span`."""
    weight = fade(span, len(previous.motions[0].root), frames_in(LOCK.ease, fresh.motions[0].rate))

    def patched(whole: Array, values: Array) -> Array:
        whole = whole.copy()
        whole[span] = values
        return whole

    def blended(old: Array, new: Array) -> Array:
        return patched(old, old[span] + per_frame(weight, old) * (new[part] - old[span]))

    motions = []
    for old, new, pairing in zip(previous.motions, fresh.motions, pairings, strict=True):
        before, after = old.contacts, pairing.contacts.at(part)
        assert before is not None and before.body is not None and after.body is not None
        motion = spliced(old, excerpt(new, part), span, list(range(len(old.skeleton.names))), weight)
        points = patched(before.points, pairing.sole_points(excerpt(motion, span)))
        planted, body = patched(before.planted, after.planted), patched(before.body, after.body)
        motions.append(replace(motion, contacts=replace(before, planted=planted, points=points, body=body)))
    props = [
        PropMotion(blended(old.positions, new.positions), patched(old.rotations, new.rotations[part]), new.points)
        for old, new in zip(previous.props, fresh.props, strict=True)
    ]
    misses = [blended(old, new) for old, new in zip(previous.misses, fresh.misses, strict=True)]
    return Retargeted(motions, props, previous.scale, fresh.driven, misses, fresh.prop_scale)
