"""Decides which object each actor and prop is keyed on, and keeps those keys in step with the take."""

import hashlib
from dataclasses import replace

import bpy
from bpy.types import Action, Camera, Context, Object, PropertyGroup, Scene

from takewright.baking.keys import Keying, Keys
from takewright.baking.rigs import Rig
from takewright.errors import TakewrightError

from . import actions, armatures, keyframes, store
from .playhead import Clock


def keying_for(scene: Scene, take: Object) -> Keying:
    settings, plain = take.takewright, _plain_keying(scene, take)
    chosen = [actor.rig.object for actor in settings.actors if _in_scene(scene, actor.rig)]
    for rig in chosen:
        if rig.type != "ARMATURE" or rig.library or chosen.count(rig) > 1:
            raise TakewrightError(f"{rig.name!r} cannot be keyed: each actor needs an editable armature of their own")
    rigs = [_described(scene, actor, plain.scale) for actor in settings.actors]
    solves, current = store.session_of(take).solves, []
    for actor, rig, solved in zip(settings.actors, rigs, solves, strict=False):
        link = actor.rig if rig else actor.armature
        playing = _in_scene(scene, link) and link.action and actions.action_of(link.object) == link.action
        fits = playing and (rig or _is_ours(scene, take, link, Rig.from_skeleton(solved.skeleton, plain.scale)))
        current.append(bool(fits and link.recipe == _recipe(take, plain, rig)))
    return replace(plain, rigs=rigs, current=current)


def is_out_of_date(scene: Scene, take: Object) -> bool:
    """A quick check for the panel, which does not look into the rigs."""
    links = [actor.rig if _in_scene(scene, actor.rig) else actor.armature for actor in take.takewright.actors]
    timing = _recipe(take, _plain_keying(scene, take), None).partition("/")[0]
    return not all(
        _in_scene(scene, link) and link.recipe.startswith(timing)
        for link in links[: len(store.session_of(take).solves)]
    )


def write_keys(context: Context, take: Object, changes: list[Keys], keying: Keying) -> list[str]:
    """Returns what the artist should be told."""
    settings, session, kept = take.takewright, store.session_of(take), []
    settings.scale = keying.scale
    while len(settings.actors) < len(session.solves):
        settings.actors.add()
    rigs = dict(enumerate(keying.rigs))
    replaced = {keys.index: keys.tracks for keys in changes if keys.kind == "replaced"}
    for keys in changes:
        if keys.kind == "patch":
            kept.append(keyframes.patch(settings.actors[keys.index].armature, replaced[keys.index], keys.tracks))
        elif keys.kind == "actor":
            kept.append(_write_actor(context, take, keys, rigs.get(keys.index)))
        elif keys.kind == "prop":
            kept.append(_write_prop(context, take, keys))
    for index, (actor, solved) in enumerate(zip(settings.actors, session.solves, strict=False)):
        _name(actor, solved.name or "Actor")
        (actor.rig if rigs.get(index) else actor.armature).recipe = _recipe(take, keying, rigs.get(index))
    return [f"Keys that were edited or are in use are kept in the action {one.name!r}" for one in kept if one]


def _name(actor: PropertyGroup, name: str) -> None:
    """An armature that bears the actor's former name takes the new one."""
    armature = actor.armature.object
    if name != actor.name and armature and not armature.library and armature.name.rsplit(".", 1)[0] == actor.name:
        armature.name = name
    actor.name = name


def _plain_keying(scene: Scene, take: Object) -> Keying:
    settings, clock = take.takewright, Clock.of(scene, take)
    tolerances = (settings.angle_tolerance, settings.distance_tolerance / 1000) if settings.reduce_keys else (0, 0)
    return Keying(clock.start, clock.step, store.units_per_metre(scene), settings.key_rate == "SCENE", *tolerances)


def _described(scene: Scene, actor: PropertyGroup, scale: float) -> Rig | None:
    if not _in_scene(scene, actor.rig):
        return None
    return armatures.describe(actor.rig.object, scale, {pair.name: pair.bone for pair in actor.bone_map})


def _recipe(take: Object, keying: Keying, rig: Rig | None) -> str:
    timing = replace(keying, rigs=[], current=[]), take.takewright.parts["solves"].stamp
    return "/".join(hashlib.sha1(repr(part).encode()).hexdigest() for part in (timing, rig))


def _in_scene(scene: Scene, link: PropertyGroup) -> bool:
    """A deleted object lives on for as long as we point to it."""
    return link.object is not None and scene.objects.get(link.object.name) == link.object


def _is_ours(scene: Scene, take: Object, link: PropertyGroup, rig: Rig | None = None) -> bool:
    """The duplicate of a take still points to the original's objects, which stay the original's."""
    if not _in_scene(scene, link) or (link.object.parent != take and store.is_take(link.object.parent)):
        return False
    return rig is None or armatures.is_built_as(link.object, rig)


def _write_actor(context: Context, take: Object, keys: Keys, rig: Rig | None) -> Action | None:
    actor, solved = take.takewright.actors[keys.index], store.session_of(take).solves[keys.index]
    if rig:
        armatures.clear_played_pose(actor.rig.object)
        switches = armatures.rigify_switches(actor.rig.object, keys.tracks[0].frames[0]) if rig.is_rigify else []
        return keyframes.write(actor.rig, f"{take.name} on {rig.name}", keys.tracks + switches)
    link, own = actor.armature, Rig.from_skeleton(solved.skeleton, take.takewright.scale)
    if not _is_ours(context.scene, take, link, own):
        _retire(context.scene, take, link)
        link.object = armatures.build(context, take, solved.name or f"{take.name} Actor", own)
    return keyframes.write(link, f"{take.name} {solved.name}".strip(), keys.tracks)


def _retire(scene: Scene, take: Object, link: PropertyGroup) -> None:
    """An armature that no longer fits is left in the scene, since the artist may have built on it."""
    if link.object and link.object.users == 1 and not _in_scene(scene, link):
        bpy.data.objects.remove(link.object)
    elif link.object:
        link.action = None


def _write_prop(context: Context, take: Object, keys: Keys) -> Action | None:
    session, links, scale = store.session_of(take), take.takewright.props, take.takewright.scale
    name = session.props[keys.index].name
    link = links[keys.index] if keys.index < len(links) else links.add()
    if not _is_ours(context.scene, take, link):
        _retire(context.scene, take, link)
        link.object = armatures.new_child(context, take, name, _head_camera(name, scale) if session.ego else None)
        link.object.empty_display_type, link.object.empty_display_size = "ARROWS", 0.15 * scale
    link.object.rotation_mode = "QUATERNION"
    return keyframes.write(link, f"{take.name} {name}", keys.tracks)


def _head_camera(name: str, scale: float) -> Camera:
    camera = bpy.data.cameras.new(name)
    camera.lens, camera.clip_start, camera.display_size = 12, 0.01 * scale, 0.2 * scale  # wide enough to see the body
    return camera
