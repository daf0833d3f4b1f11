"""The objects that a take keys, and whether their keys show it."""

import hashlib
import json
from dataclasses import replace

import bpy
from bpy.types import Object, PropertyGroup, Scene

from takewright.baking.keying import Keying, Target
from takewright.baking.rigs import Rig
from takewright.errors import TakewrightError

from . import armatures, clips, layers, store
from .corrections import read_corrections
from .playhead import Clock
from .rigs import characters
from .rigs.characters import is_in_scene

OWNER = "takewright_take"  # a custom property, on a prop that hangs from a character


def make_keying(scene: Scene, take: Object) -> Keying:
    """What the scene asks of the take's keys: their timing, the rigs, and which of them need no more than a patch."""
    bpy.context.view_layer.update()
    keying = _read_key_settings(scene, take)
    links = links_of(scene, take)
    for link in links.values():
        layers.leave_tweak_mode(link)
    actors = take.takewright.actors
    chosen = [characters.rig_of(scene, actor) for actor in actors]
    rigs: list[Rig | None] = []
    unwanted: list[Target] = []
    for index, (rig, actor) in enumerate(zip(chosen, actors, strict=True)):
        if rig and chosen.count(rig) > 1:
            raise TakewrightError(f"{rig.name!r} cannot be keyed: each actor needs an editable armature of their own")
        rigs.append(characters.describe(scene, rig, keying.scale, actor) if rig else None)
        # Beside a character, an armature of ours that the artist has deleted stays away.
        if rig and actor.armature.object and not is_in_scene(scene, actor.armature.object):
            unwanted.append(("actor", index))
    corrections = []
    for (kind, index), link in links.items():
        if kind != "prop" and link.keyed == link.object:
            written = keying_as_written(link, keying)
            corrections += read_corrections(link, (kind, index), keying, written, actors[index].keep_contacts)
    keying = replace(keying, rigs=rigs, unwanted=unwanted, corrections=corrections)

    current = []
    for target, link in links.items():
        kind, index = target
        solves = store.session_of(take).solves
        own = Rig.from_skeleton(solves[index].shown_skeleton, keying.scale) if kind == "actor" else None
        fits = kind == "character" or is_ours(scene, take, link, own)
        can_patch = fits and layers.is_playing(link) and not layers.is_shared(link)
        is_corrected_alike = link.corrected == digest_corrections(target, keying)
        if can_patch and is_corrected_alike and link.recipe == digest_recipe(take, target, keying):
            current.append(target)
    return replace(keying, current=current)


def links_of(scene: Scene, take: Object, with_spare: bool = False) -> dict[Target, PropertyGroup]:
    """For what the stored take holds, or also for actors and props that an earlier solve had."""
    settings = take.takewright
    session = store.session_of(take)
    links: dict[Target, PropertyGroup] = {}
    for index, actor in enumerate(settings.actors[: None if with_spare else len(session.solves)]):
        links["actor", index] = actor.armature
        if characters.rig_of(scene, actor):
            links["character", index] = actor.rig
    props = settings.props[: None if with_spare else len(session.props)]
    return links | {("prop", index): link for index, link in enumerate(props)}


def get_chosen_actor(take: Object) -> PropertyGroup:
    """The one that the take's `actor` names, or the first."""
    session = store.session_of(take)
    return take.takewright.actors[session.solves.index(session.solved(take.takewright.actor))]


def get_shown_link(scene: Scene, actor: PropertyGroup) -> PropertyGroup:
    """Their character's, or else their own armature's."""
    return actor.rig if characters.rig_of(scene, actor) else actor.armature


def is_out_of_date(scene: Scene, take: Object) -> bool:
    """A quick check for the panel, which does not look into the rigs."""
    plain = _read_key_settings(scene, take)
    for actor in take.takewright.actors[: len(store.session_of(take).solves)]:
        link = get_shown_link(scene, actor)
        if not is_in_scene(scene, link.object) or link.keyed not in (None, link.object):
            return True
        if not link.recipe.startswith(_digest_settings(take, plain, actor if link == actor.rig else None)):
            return True
    return False


def digest_recipe(take: Object, target: Target, keying: Keying) -> str:
    """A digest of everything that the target's keys are made from."""
    kind, index = target
    rig = None if kind == "prop" else keying.rig(index)
    if kind == "character":
        return f"{_digest_settings(take, keying, take.takewright.actors[index])}/{_digest(rig)}"
    return _digest_settings(take, replace(keying, root_motion="HIPS", loop=None) if rig else keying, None)


def digest_corrections(target: Target, keying: Keying) -> str:
    corrections = keying.corrections_of(target)
    return _digest(corrections) if corrections else ""


def encode_keying(keying: Keying) -> str:
    return json.dumps({name: value for name, value in vars(keying).items() if not isinstance(value, list)})


def keying_as_written(link: PropertyGroup, present: Keying) -> Keying:
    """Version 1 did not note it, and most likely it has not changed."""
    written = json.loads(link.keying or "{}")
    written["loop"] = tuple(written["loop"]) if written.get("loop") else None
    return replace(present, **written)


def is_ours(scene: Scene, take: Object, link: PropertyGroup, rig: Rig | None = None) -> bool:
    """The duplicate of a take still points to the original's objects, which stay the original's."""
    if not is_in_scene(scene, link.object):
        return False
    owner = link.object.get(OWNER) or link.object.parent
    return (owner == take or not store.is_take(owner)) and (rig is None or armatures.is_built_as(link.object, rig))


def _read_key_settings(scene: Scene, take: Object) -> Keying:
    settings = take.takewright
    clock = Clock.of(scene, take)
    root_motion, loop = clips.read_playing(scene, take)
    return Keying(
        clock.start,
        clock.step,
        store.units_per_metre(scene),
        whole_frames=settings.key_rate == "SCENE",
        angle=settings.angle_tolerance if settings.reduce_keys else 0,
        distance=settings.distance_tolerance / 1000 if settings.reduce_keys else 0,
        root_motion=root_motion,
        loop=loop,
    )


def _digest_settings(take: Object, keying: Keying, actor: PropertyGroup | None) -> str:
    stamps = [take.takewright.parts[part].stamp for part in ("solves", "props")]
    character: tuple[object, ...] | None = None
    if actor:
        pairs = [(pair.name, pair.bone) for pair in actor.rig.object.takewright_rig.pairs]
        character = (tuple(actor.reach), actor.lock_feet, actor.twist, pairs)
        if any(posture := characters.read_posture(actor.rig.object)):  # keys from 0.2 stay up to date without one
            character += (posture,)
    return _digest((encode_keying(keying), stamps, character))


def _digest(value: object) -> str:
    return hashlib.sha1(repr(value).encode()).hexdigest()
