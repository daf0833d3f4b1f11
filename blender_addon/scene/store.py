"""A take is an empty that carries its session's parts, so Blender saves, appends, duplicates and undoes it as it is."""

from collections.abc import Mapping
from itertools import chain, count

import bpy
import numpy as np
from bpy.types import Context, Object, PropertyGroup, Scene

from takewright.editing import archive
from takewright.editing.documents import Document
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.messages import Stored

from . import layers, picks, problem_list
from .keyframes import WRITING

# Decoded sessions by their object's `session_uid`, with the stamps of the parts that they were decoded from.
_decoded: dict[int, tuple[dict[str, str], Session]] = {}


def is_take(candidate: Object | None) -> bool:
    # Merely reading `takewright` would add it to the object.
    return bool(candidate and candidate.is_property_set("takewright") and candidate.takewright.version)


def takes_in(objects: bpy.types.bpy_prop_collection) -> list[Object]:
    return [one for one in objects if one.type == "EMPTY" and is_take(one)]


def current_take(context: Context) -> Object | None:
    """The active take, or the one that keys the active object, or the scene's only one."""
    active = context.view_layer.objects.active
    takes = takes_in(context.scene.objects)
    return (active and take_of(active, takes)) or (takes[0] if len(takes) == 1 else None)


def take_of(member: Object, takes: list[Object]) -> Object | None:
    """The take that an object is, hangs under, or is moved by through a rig: as a character's mesh is."""
    for one in (member, member.find_armature()):
        while one:
            if is_take(one):
                return one
            keying = [(take, actor) for take in takes for actor in take.takewright.actors if actor.rig.object == one]
            if keying:  # of several takes on one rig, the one that plays
                playing = (take for take, actor in keying if layers.is_playing(actor.rig))
                return next(playing, keying[0][0])
            one = one.parent
    return None


def current_settings(context: Context) -> PropertyGroup:
    """For panels and operators whose poll has found a take."""
    take = current_take(context)
    assert take is not None
    return take.takewright


def find_take(uid: int) -> Object | None:
    return next((take for take in takes_in(bpy.data.objects) if take.session_uid == uid), None)


def stored(take: Object) -> Stored:
    archive.check_version(take.takewright.version)
    parts = take.takewright.parts
    stamps = dict.fromkeys(archive.PARTS, "") | {part.name: part.stamp for part in parts}  # version 1 has fewer
    return Stored(stamps, lambda name: parts[name].data if name in parts else b"")


def session_of(take: Object) -> Session:
    parts = stored(take)
    stamps, session = _decoded.get(take.session_uid, ({}, None))
    if session is None or stamps != parts.stamps:
        changed = {name: parts.read(name) for name, stamp in parts.stamps.items() if stamps.get(name) != stamp}
        session = archive.decode_changes(changed, session)
        _decoded[take.session_uid] = dict(parts.stamps), session
    return session


def readable_session(take: Object | None) -> Session | None:
    """For drawing, which has no way to report a fault. The panel and the operators do."""
    try:
        return session_of(take) if take else None
    except TakewrightError:
        return None


def new_take(context: Context, name: str, parts: Mapping[str, bytes], stamps: Mapping[str, str]) -> Object:
    take = bpy.data.objects.new(name, None)
    settings = take.takewright
    settings.version = archive.VERSION
    settings.scale = units_per_metre(context.scene)
    settings.key_rate = "SCENE"
    settings.actors.add()
    for part in archive.PARTS:
        settings.parts.add().name = part
    take.empty_display_size = 0.2 * settings.scale
    put(take, parts, stamps, archive.decode_changes(parts))
    context.collection.objects.link(take)
    select_only(context, take)
    return take


def decode_edit(take: Object, parts: Mapping[str, bytes]) -> Steps[Session]:
    """The session that the take would hold with these parts. They are read one at a time, as each can be large."""
    session = session_of(take)
    for some in [parts] if "cloud" in parts else [{name: data} for name, data in parts.items()]:
        yield WRITING, 0
        session = archive.decode_changes(some, session)
    return session


def put(take: Object, parts: Mapping[str, bytes], stamps: Mapping[str, str], session: Session | None = None) -> None:
    """`session` is the one that the take then holds, if it has been decoded already."""
    settings = take.takewright
    for name, data in parts.items():
        part = settings.parts.get(name) or settings.parts.add()
        part.name = name
        part.property_unset("data")  # Blender would grow the old string to over four times the size of the new
        part.data = data
        part.stamp = stamps[name]
    settings.version = archive.VERSION
    if session:
        _decoded[take.session_uid] = dict(stored(take).stamps), session
    picks.drop_unknown(settings, session_of(take))
    problem_list.refresh(settings, session_of(take))
    for gone in _decoded.keys() - {one.session_uid for one in bpy.data.objects}:
        del _decoded[gone]


def keep_document(documents: bpy.types.bpy_prop_collection, new: Document) -> str:
    """Another document of the same name is never replaced: the new one gets a number. Returns its name."""
    name = number_name(new.name, [other.name for other in documents if other.text != new.text])
    document = documents.get(name) or documents.add()
    document.name = name
    document.text = new.text
    return name


def number_name(name: str, taken: list[str]) -> str:
    """The name, or if that is taken the first free one of NAME.001, NAME.002 and so on."""
    numbered = (f"{name}.{number:03}" for number in count(1))
    return next(one for one in chain([name], numbered) if one not in taken)


def units_per_metre(scene: Scene) -> float:
    """Rounded as a property holds it."""
    return float(np.float32(1 / scene.unit_settings.scale_length))


def select_only(context: Context, chosen: Object) -> None:
    if context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    for selected in list(context.view_layer.objects.selected):
        selected.select_set(False)
    context.view_layer.update()
    if chosen.name in context.view_layer.objects:
        chosen.select_set(True)
        context.view_layer.objects.active = chosen


def forget() -> None:
    _decoded.clear()
