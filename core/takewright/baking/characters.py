"""Keeps a session's motion on its characters up to date, retargeting only the frames that an edit touched."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length
from takewright.baking.rigs import Rig
from takewright.editing.performance import Performance, pack_rotations
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.feet.errors import measure_feet
from takewright.humanoid.bone_names import ancestors
from takewright.humanoid.hierarchy import connect
from takewright.humanoid.mapping import Humanoid
from takewright.maths.segments import nearest_on_segment
from takewright.maths.series import frames_in
from takewright.motion import LIMBS
from takewright.props.prop import Prop
from takewright.retargeting.character import Character, LimbPin, Posture, PropMotion, Retargeted
from takewright.retargeting.pipeline import retarget_take
from takewright.retargeting.skin import Skin, floor_depth, without_appendages
from takewright.spans import covering, is_empty, overlap, widened, within

_METHOD = 2  # raised when matching or the driven bones change, so that a stored result is not patched with a new one
_FADE = 0.5  # seconds on each side of a change, over which the new result takes over
_CONTEXT = 3.0  # seconds beyond those that bear on it


@dataclass(frozen=True, eq=False)
class _Role:
    solved: Solved
    character: Character


def with_characters(session: Session, earlier: Session | None, rigs: list[Rig | None]) -> Session:
    """With each actor's motion on their rig. What `earlier` holds for the same rigs is kept where nothing changed."""
    cast = {index: rig for index, rig in enumerate(rigs[: len(session.solves)]) if rig}
    if not cast:
        return _without_characters(session)
    recipe = hashlib.sha1(repr((_METHOD, cast)).encode()).hexdigest()
    changed = _find_changed(session, earlier, list(cast), recipe) if earlier else None
    if changed and is_empty(changed):
        return session
    roles = [_Role(session.solves[index].with_body_contacts(), make_character(rig)) for index, rig in cast.items()]
    held = () if session.ego else session.props  # an egocentric take's one prop is its camera
    performances, paths = _retarget(roles, held, changed or session.solves[0].span, recipe)
    solves = [replace(solved, character=None) for solved in session.solves]
    for index, role, performance in zip(cast, roles, performances, strict=True):
        solves[index] = replace(role.solved, character=performance)
    props = tuple(replace(prop, carried=path) for prop, path in zip(held, paths, strict=True))
    return replace(session, solves=tuple(solves), props=props or session.props)


def _without_characters(session: Session) -> Session:
    if not any(solved.character for solved in session.solves):
        return session
    solves = tuple(replace(solved, character=None) for solved in session.solves)
    return replace(session, solves=solves, props=tuple(replace(prop, carried=None) for prop in session.props))


def _find_changed(session: Session, earlier: Session, actors: list[int], recipe: str) -> slice | None:
    """The frames to retarget again, or None if the stored result is of no use."""
    if session.props is not earlier.props or len(session.solves) != len(earlier.solves):
        return None
    span = session.solves[0].span
    changed = np.zeros(span.stop - span.start, bool)
    for index in actors:
        now, before = session.solves[index], earlier.solves[index]
        if now.character is None or now.character.recipe != recipe or now.span != before.span:
            return None
        changed[now.rows(now.moved_since(before))] = True
        for pin in sorted({*now.pins, *before.pins}, key=lambda pin: pin.start):
            rows = now.rows(overlap(slice(pin.start, pin.stop), span))
            # A pin holds the limb where it is at the pin's start, so it is made again as a whole.
            is_new_or_gone = (pin in now.pins) != (pin in before.pins)
            if is_new_or_gone or changed[rows].any():
                changed[rows] = True
    frames = covering(changed, span.start)
    return frames if is_empty(frames) else widened(frames, frames_in(_FADE, session.rate), span)


def make_character(rig: Rig) -> Character:
    try:
        pairs = rig.match_bones()
        Humanoid.from_skeleton(rig.skeleton, pairs)  # says what is wrong with the map, before it is relied on
        body = connect(Humanoid.from_skeleton(rig.body_tree(pairs).skeleton, pairs))
        tree = body.skeleton
        # Twist bones with constraints already get their share.
        unmatched = set(tree.names) - set(pairs.values())
        twists_itself = rig.is_rigify or any(bone.constrained and bone.name in unmatched for bone in rig.bones)
        reach = dict(zip(LIMBS, rig.reach, strict=True))
        twist = rig.twist and not twists_itself
        return Character(tree, pairs, _bind_skin(rig, body), reach, (), rig.lock, twist, Posture(*rig.posture))
    except TakewrightError as error:
        raise TakewrightError(f"cannot key {rig.name!r}: {error}") from error


def _bind_skin(rig: Rig, body: Humanoid) -> Skin | None:
    """A bone outside the tree moves with its nearest ancestor in it, or on a control rig with the nearest bone."""
    if rig.skin is None:
        return None
    whole, tree = rig.skeleton, body.skeleton
    skin = without_appendages(Skin(rig.skin.vertices, rig.skin.bones, rig.skin.weights), whole, body)
    index = {name: at for at, name in enumerate(tree.names)}
    is_control_rig = rig.is_rigify
    stand_ins = np.zeros(len(whole.names), int)
    for bone in np.unique(skin.bones).tolist():
        lineage = [bone] if is_control_rig else [bone, *ancestors(whole, bone)]
        in_tree = [index[whole.names[one]] for one in lineage if whole.names[one] in index]
        if in_tree:
            stand_ins[bone] = in_tree[0]
        else:
            middle = (whole.heads[bone] + whole.tails[bone]) / 2
            _, offsets = nearest_on_segment(middle, tree.heads, tree.tails)
            stand_ins[bone] = length(offsets).argmin()
    return replace(skin, bones=stand_ins[skin.bones]).thinned()


def _retarget(
    roles: list[_Role], props: tuple[PropPath, ...], span: slice, recipe: str
) -> tuple[list[Performance], list[Array]]:
    """Each role's performance and each prop's positions, with the take's frames `span` made anew."""
    first = roles[0].solved
    window = widened(span, frames_in(_CONTEXT, first.rate), first.span)
    for pin in sorted((pin for role in roles for pin in role.solved.pins), key=lambda pin: -pin.start):
        if pin.start < window.start < pin.stop:  # it holds the limb where that was at its start
            window = overlap(slice(pin.start, window.stop), first.span)
    rows = first.rows(window)
    part = within(span, window)
    motions = [role.solved.with_hands.motion(window) for role in roles]
    characters = [replace(role.character, pins=_list_pins(role.solved, window)) for role in roles]
    moving = [PropMotion(prop.positions[rows], prop.rotations(rows), _read_offsets(prop)) for prop in props]
    if span == first.span:
        result = retarget_take(motions, characters, moving)
        played = [_pack(result, index, role, recipe) for index, role in enumerate(roles)]
        return played, [prop.positions.astype(np.float32) for prop in result.props]
    before = [role.solved.character for role in roles if role.solved.character]
    paths = [prop.carried.copy() for prop in props if prop.carried is not None]
    previous = Retargeted(
        [one.motion(rows) for one in before],
        [replace(prop, positions=path[rows]) for prop, path in zip(moving, paths, strict=True)],
        before[0].scale,
        [one.driven for one in before],
        [one.misses[rows] for one in before],
        before[0].prop_scale,
    )
    result = retarget_take(motions, characters, moving, frames=(part.start, part.stop), previous=previous)
    for path, prop in zip(paths, result.props, strict=True):
        path[first.rows(span)] = prop.positions[part]
    fresh = [_pack(result, index, role, recipe) for index, role in enumerate(roles)]
    return [old.patched(first.rows(span), new, part) for old, new in zip(before, fresh, strict=True)], paths


def _read_offsets(prop: PropPath) -> Array:
    """The prop's markers in its own frame. If they were not stored, its pivot stands for them."""
    return Prop.from_json(prop.text).offsets if prop.text else np.zeros((1, 3))


def _list_pins(solved: Solved, window: slice) -> list[LimbPin]:
    pins = []
    for pin in solved.pins:
        span = within(overlap(slice(pin.start, pin.stop), window), window)
        if not is_empty(span):
            pins.append(LimbPin(pin.limb, (span.start, span.stop)))
    return pins


def _pack(result: Retargeted, index: int, role: _Role, recipe: str) -> Performance:
    motion = result.motions[index]
    skin = role.character.skin
    bone_map = dict(role.character.bone_map or {})
    contacts = motion.contacts
    assert contacts is not None and contacts.body is not None
    depth = floor_depth(motion, skin, bone_map) if skin else np.zeros(len(motion.root))
    # A foot that rolls is lifted to keep its mesh out of the floor, which is no slide.
    from_above = replace(contacts, points=contacts.points * (1, 1, 0))
    drift = measure_feet(replace(motion, contacts=from_above)).drift
    return Performance(
        recipe,
        bone_map,
        result.driven[index],
        motion.skeleton,
        motion.rate,
        floor=float(contacts.floor),
        scale=float(result.scale),
        prop_scale=float(result.prop_scale),
        root=motion.root.astype(np.float32),
        rotations=pack_rotations(motion.rotations),
        planted=contacts.planted,
        soles=contacts.points.astype(np.float32),
        body=contacts.body,
        misses=result.misses[index].astype(np.float32),
        depth=depth.astype(np.float32),
        drift=drift.astype(np.float32),
    )
