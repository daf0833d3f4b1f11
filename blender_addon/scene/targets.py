"""The objects that a take keys, and whether their keys show it."""

import hashlib
import json
from dataclasses import replace

import bpy
from bpy.types import Object, PropertyGroup, Scene

from takewright.baking.keying import Keying, Target
from takewright.baking.rigs import Rig
from takewright.errors import TakewrightError

from . import armatures, layers, store
from .playhead import Clock
from .rigs import characters
from .rigs.characters import is_in_scene

OWNER = "takewright_take"  # a custom property, on a prop that hangs from a character


def keying_for(scene: Scene, take: Object) -> Keying:
    bpy.context.view_layer.update()
    settings, plain, session = take.takewright, _plain_keying(scene, take), store.session_of(take)
    chosen = [characters.rig_of(scene, actor) for actor in settings.actors]
    if twice := [rig for rig in chosen if rig and chosen.count(rig) > 1]:
        raise TakewrightError(f"{twice[0].name!r} cannot be keyed: each actor needs an editable armature of their own")
    pairs = list(zip(chosen, settings.actors, strict=True))
    keying = replace(plain, rigs=[rig and characters.describe(scene, rig, plain.scale, actor) for rig, actor in pairs])
    current = []
    for target, link in links_of(scene, take).items():
        layers.leave_tweak_mode(link)
        kind, index = target
        own = Rig.from_skeleton(session.solves[index].skeleton, plain.scale) if kind == "actor" else None
        fits = kind == "character" or is_ours(scene, take, link, own)
        if (
            fits
            and layers.is_playing(link)
            and not layers.is_shared(link)
            and link.recipe == recipe(take, target, keying)
        ):
            current.append(target)
    # Beside a character, an armature of ours that the artist has deleted stays away.
    unwanted: list[Target] = [
        ("actor", index)
        for index, (rig, actor) in enumerate(pairs)
        if rig and actor.armature.object and not is_in_scene(scene, actor.armature.object)
    ]
    return replace(keying, current=current, unwanted=unwanted)


def links_of(scene: Scene, take: Object, with_spare: bool = False) -> dict[Target, PropertyGroup]:
    """For what the stored take holds, or also for actors and props that an earlier solve had."""
    settings, session = take.takewright, store.session_of(take)
    links: dict[Target, PropertyGroup] = {}
    for index, actor in enumerate(settings.actors[: None if with_spare else len(session.solves)]):
        links["actor", index] = actor.armature
        if characters.rig_of(scene, actor):
            links["character", index] = actor.rig
    props = settings.props[: None if with_spare else len(session.props)]
    return links | {("prop", index): link for index, link in enumerate(props)}


def chosen_actor(take: Object) -> PropertyGroup:
    """The one that the take's `actor` names, or the first."""
    session = store.session_of(take)
    return take.takewright.actors[session.solves.index(session.solved(take.takewright.actor))]


def shown_link(scene: Scene, actor: PropertyGroup) -> PropertyGroup:
    """Their character's, or else their own armature's."""
    return actor.rig if characters.rig_of(scene, actor) else actor.armature


def is_out_of_date(scene: Scene, take: Object) -> bool:
    """A quick check for the panel, which does not look into the rigs."""
    plain = _plain_keying(scene, take)
    for actor in take.takewright.actors[: len(store.session_of(take).solves)]:
        link = shown_link(scene, actor)
        if not is_in_scene(scene, link.object) or link.keyed not in (None, link.object):
            return True
        if not link.recipe.startswith(_summary(take, plain, actor if link == actor.rig else None)):
            return True
    return False


def recipe(take: Object, target: Target, keying: Keying) -> str:
    """A digest of everything that the target's keys are made from."""
    kind, index = target
    rig = None if kind == "prop" else keying.rig(index)
    if kind == "character":
        return f"{_summary(take, keying, take.takewright.actors[index])}/{_digest(rig)}"
    return _summary(take, replace(keying, root_motion="HIPS", loop=None) if rig else keying, None)


def keying_text(keying: Keying) -> str:
    return json.dumps({name: value for name, value in vars(keying).items() if not isinstance(value, list)})


def keying_as_written(link: PropertyGroup, present: Keying) -> Keying:
    """Version 1 did not note it, and most likely it has not changed."""
    written = json.loads(link.keying or "{}")
    return replace(present, **written | {"loop": written.get("loop") and tuple(written["loop"])})


def is_ours(scene: Scene, take: Object, link: PropertyGroup, rig: Rig | None = None) -> bool:
    """The duplicate of a take still points to the original's objects, which stay the original's."""
    if not is_in_scene(scene, link.object):
        return False
    owner = link.object.get(OWNER) or link.object.parent
    return (owner == take or not store.is_take(owner)) and (rig is None or armatures.is_built_as(link.object, rig))


def _plain_keying(scene: Scene, take: Object) -> Keying:
    settings, clock = take.takewright, Clock.of(scene, take)
    angle, distance = (settings.angle_tolerance, settings.distance_tolerance / 1000) if settings.reduce_keys else (0, 0)
    clip = settings.clips.get(settings.playing_clip)
    loop = (clip.start, clip.end) if clip and clip.loop else None
    scale, whole = store.units_per_metre(scene), settings.key_rate == "SCENE"
    return Keying(clock.start, clock.step, scale, whole, angle, distance, settings.root_motion, loop)


def _summary(take: Object, keying: Keying, actor: PropertyGroup | None) -> str:
    stamps = [take.takewright.parts[part].stamp for part in ("solves", "props")]
    pairs = actor and [(pair.name, pair.bone) for pair in actor.rig.object.takewright_rig.pairs]
    return _digest((keying_text(keying), stamps, actor and (tuple(actor.reach), actor.lock_feet, actor.twist, pairs)))


def _digest(value: object) -> str:
    return hashlib.sha1(repr(value).encode()).hexdigest()
