"""Writes a take's keys on its armatures, characters and props, making those that are missing."""

from dataclasses import dataclass, field

import bpy
import numpy as np
from bpy.types import Camera, Context, Object, PropertyGroup, Scene
from mathutils import Matrix

from takewright.baking.keying import Keying, Keys, KeyTrack, Target
from takewright.baking.rigs import OWN_ROOT, Rig
from takewright.worker.client import Steps

from . import actions, armatures, keyframes, layers, problem_list, store, targets
from .rigs import aiming, bodies, characters, checking, faults


@dataclass
class Delivery:
    """What is to be written."""

    keys: list[Keys]
    keying: Keying
    as_written: dict[Target, list[KeyTrack]] = field(default_factory=dict)  # of those whose keys the artist edited
    reshape: bool = False  # move our armatures' bones to fit a changed skeleton, in place of making new ones


def find_edited_targets(scene: Scene, take: Object, changes: list[Keys]) -> Steps[dict[Target, PropertyGroup]]:
    """Those in which keys that are about to be replaced are not as we wrote them."""
    by_target = {keys.target: keys for keys in changes}
    edited = {}
    # Props may change places, so where one is keyed anew, any may be.
    new_prop = next((keys for keys in changes if keys.target[0] == "prop" and keys.replaced is None), None)
    for target, link in targets.links_of(scene, take, with_spare=True).items():
        keys = by_target.get(target, new_prop if target[0] == "prop" else None)
        if keys and link.action and link.keyed in (None, link.object):
            if keys.replaced is None:
                intact = yield from keyframes.is_as_written(link)
            else:
                intact = yield from keyframes.can_patch(link.action, keys.replaced, keys.tracks)
            if not intact:
                edited[target] = link
    return edited


def write_keys(context: Context, take: Object, delivery: Delivery) -> Steps[list[str]]:
    """The take must hold the session that the keys show. Returns what the artist should be told."""
    scene = context.scene
    settings = take.takewright
    session = store.session_of(take)
    keying = delivery.keying
    notes = []
    settings.scale = keying.scale
    while len(settings.actors) < len(session.solves):
        settings.actors.add()
    # Props may change places, so their edited keys go by the object.
    edited_props = {
        settings.props[index].object: tracks for (kind, index), tracks in delivery.as_written.items() if kind == "prop"
    }
    _line_up_props(settings.props, [prop.name for prop in session.props])
    for keys in delivery.keys:
        link = targets.links_of(scene, take)[keys.target]
        if keys.replaced is not None:
            yield from keyframes.patch(link, keys.replaced, keys.tracks)
        else:
            is_prop = keys.target[0] == "prop"
            written = edited_props.get(link.object) if is_prop else delivery.as_written.get(keys.target)
            name = _prepare(context, take, keys.target, link, delivery)
            notes += yield from _replace_action(link, name, keys, keying, written)
        context.view_layer.update()  # which copies the action, and is better done in a step of its own
        yield keyframes.WRITING, 1
    for target, link in targets.links_of(scene, take).items():
        if target not in keying.unwanted:
            link.recipe = targets.digest_recipe(take, target, keying)
            link.keying = targets.encode_keying(keying)
            link.corrected = targets.digest_corrections(target, keying)
    for actor, solved in zip(settings.actors, session.solves, strict=False):
        _rename(actor, solved.name or "Actor")
        bodies.refresh(context, actor, solved, keying.scale)
        if solved.character:
            characters.show_pairs(actor, solved.character.bone_map)
    _place(context, take)
    listed = faults.read(settings)
    for keys in delivery.keys:
        kind, index = keys.target
        if kind != "prop":
            link = targets.links_of(scene, take)[keys.target]
            notes += checking.check(link, keys, session.solves[index], keying, settings.actors[index].keep_contacts)
    if faults.read(settings) != listed:
        problem_list.refresh(settings, session)
    return notes


def _replace_action(
    link: PropertyGroup, name: str, keys: Keys, keying: Keying, as_written: list[KeyTrack] | None
) -> Steps[list[str]]:
    """Gives the link a new action. What the artist edited moves to the correction layer, or else the old one is kept.

    `as_written` are the former keys as we wrote them, if they have been edited since. Returns what to tell the artist.
    """
    former = link.action
    is_edited = as_written is not None or link.fingerprint == layers.UNKNOWN_KEYS
    is_wanted = former and (layers.is_shared(link) or former.use_fake_user or former.asset_data)
    if former and not (is_edited or is_wanted):
        former.name = "Replaced"
    action, fingerprint = yield from keyframes.write_action(name, keys.tracks)
    moved = False
    # Under other corrections, the limbs' keys would pass for edits.
    if former and as_written and link.corrected == targets.digest_corrections(keys.target, keying):
        layer = link.corrections or actions.new_action(f"{name} Corrections")
        moved = yield from layers.move_edits(former, as_written, layer)
        if moved:
            link.corrections = layer
        elif layer != link.corrections:
            bpy.data.actions.remove(layer)
    layers.play(link, action, keys.target[0] == "character" or link.corrections is not None)
    before = targets.keying_as_written(link, keying)
    if link.corrections and (before.start, before.step) != (keying.start, keying.step):
        stretch = keying.step / before.step
        layers.retime(link.corrections, stretch, keying.start - stretch * before.start)
    link.fingerprint = fingerprint
    link.keyed = link.object
    if former and (is_wanted or (is_edited and not moved)):
        former.use_fake_user = True
        return [f"Keys that were edited or are in use are kept in the action {former.name!r}"]
    if former:
        bpy.data.actions.remove(former)
        action.name = name
    return []


def _prepare(context: Context, take: Object, target: Target, link: PropertyGroup, delivery: Delivery) -> str:
    """Sees that the link has an object which suits the keys. Returns a name for their action."""
    kind, index = target
    session = store.session_of(take)
    scale = delivery.keying.scale
    if kind == "character":
        if link.keyed not in (None, link.object):
            layers.reclaim(link, take.name)
        aiming.settle(link.object)
        return f"{take.name} on {link.object.name}"
    if kind == "prop":
        name = session.props[index].name
        if not targets.is_ours(context.scene, take, link):
            _retire(context.scene, link)
            camera = _make_head_camera(name, scale) if session.ego else None
            link.object = armatures.new_child(context, take, name, camera)
            link.object.empty_display_type = "ARROWS"
            link.object.empty_display_size = 0.15 * scale
        link.object.rotation_mode = "QUATERNION"
        return f"{take.name} {name}"
    solved = session.solves[index]
    own = Rig.from_skeleton(solved.shown_skeleton, scale)
    if not targets.is_ours(context.scene, take, link, own):
        # One that lacks only the fingers for a hand pose gains them.
        must_fit = None if delivery.reshape else Rig.from_skeleton(solved.skeleton, scale)
        if not targets.is_ours(context.scene, take, link, must_fit):
            _retire(context.scene, link)
            name = solved.name or f"{take.name} Actor"
            link.object = armatures.new_child(context, take, name, bpy.data.armatures.new(name))
        armatures.shape(context, link.object, own)
    if delivery.keying.root_motion == "ROOT" and not solved.character and OWN_ROOT.name not in link.object.data.bones:
        armatures.add_root(context, link.object, scale, np.eye(3))
    return f"{take.name} {solved.name}".strip()


def _place(context: Context, take: Object) -> None:
    """Characters move with the take, and props with the first character."""
    settings = take.takewright
    session = store.session_of(take)
    first = None
    for rig in filter(None, (characters.rig_of(context.scene, actor) for actor in settings.actors)):
        aiming.follow(rig, characters.meshes_of(context.scene, rig), take, first)
        first = first or rig
        context.view_layer.update()
    for link, prop in zip(settings.props, session.props, strict=False):
        if first and prop.carried is not None:
            link.object[targets.OWNER] = take
            link.object.parent = first
            link.object.matrix_parent_inverse = aiming.to_stage(first)
            performance = next(solved.character for solved in session.solves if solved.character)
            link.object.delta_scale = [performance.prop_scale] * 3
        elif link.object and link.object.pop(targets.OWNER, None):
            link.object.parent = take
            link.object.matrix_parent_inverse = Matrix()
            link.object.delta_scale = 1, 1, 1


def _line_up_props(links: bpy.types.bpy_prop_collection, names: list[str]) -> None:
    """Each prop keeps its object, wherever it now is among them. One with a new name takes that of one that is gone."""
    for index, name in enumerate(names):
        found = links.find(name)
        if found < 0:
            spare = (at for at in range(index, len(links)) if links[at].name not in names)
            found = next(spare, len(links))
        if found == len(links):
            links.add()
        links.move(found, index)
        link = links[index]
        if link.name != name and link.object and link.object.name.rsplit(".", 1)[0] == link.name:
            link.object.name = name
        link.name = name
    while len(links) > len(names):
        links.remove(len(names))


def _rename(actor: PropertyGroup, name: str) -> None:
    """An armature that bears the actor's former name takes the new one."""
    armature = actor.armature.object
    if name != actor.name and armature and not armature.library and armature.name.rsplit(".", 1)[0] == actor.name:
        armature.name = name
    actor.name = name


def _retire(scene: Scene, link: PropertyGroup) -> None:
    """An object that no longer fits is left in the scene, since the artist may have built on it."""
    former = link.object
    link.keyed = None
    if former and former.users == 1 and not characters.is_in_scene(scene, former):
        bpy.data.objects.remove(former)
    elif former:
        link.action = None
        link.corrections = link.corrections and link.corrections.copy()


def _make_head_camera(name: str, scale: float) -> Camera:
    camera = bpy.data.cameras.new(name)
    camera.lens = 12  # wide enough to see the body
    camera.clip_start = 0.01 * scale
    camera.display_size = 0.2 * scale
    return camera
