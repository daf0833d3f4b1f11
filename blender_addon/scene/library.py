"""A character's clips: those of all the takes that it plays."""

from typing import NamedTuple

import bpy
from bpy.types import Object, PropertyGroup, Scene

from . import clips, store, targets


class Entry(NamedTuple):
    take: Object
    index: int  # type: ignore[assignment]  # of the clip among the take's
    actor: int  # who plays the character in that take

    @property
    def clip(self) -> PropertyGroup:
        return self.take.takewright.clips[self.index]


def find_character(scene: Scene, take: Object) -> Object | None:
    """The chosen actor's rig, or else their own armature."""
    return targets.get_shown_link(scene, targets.get_chosen_actor(take)).object


def find_actor(scene: Scene, take: Object, rig: Object) -> int | None:
    """Which of the take's actors plays the character."""
    shown = [targets.get_shown_link(scene, actor).object for actor in take.takewright.actors]
    return shown.index(rig) if rig in shown else None


def list_entries(scene: Scene, rig: Object) -> list[Entry]:
    """In their order. A take that was deleted from the scene counts for as long as the character's list holds it."""
    held = (row.take for row in rig.takewright_rig.clips if store.is_take(row.take))
    entries = []
    for take in dict.fromkeys([*store.takes_in(scene.objects), *held]):
        actor = find_actor(scene, take, rig) if take.takewright.clips else None
        if actor is not None:
            own = [index for index, clip in enumerate(take.takewright.clips) if clip.actor in (-1, actor)]
            entries += [Entry(take, index, actor) for index in own]
    return sorted(entries, key=lambda entry: (entry.clip.number, entry.take.name, entry.index))


def is_listed(rig: Object, entries: list[Entry]) -> bool:
    rows = [(row.take, row.index) for row in rig.takewright_rig.clips]
    return rows == [(entry.take, entry.index) for entry in entries]


def refresh(scene: Scene, rig: Object) -> list[Entry]:
    """Brings the character's list up to date."""
    entries = list_entries(scene, rig)
    for take in {entry.take for entry in entries}:
        clips.migrate(scene, take)
    settings = rig.takewright_rig
    if not is_listed(rig, entries) and not rig.library:
        settings.clips.clear()
        for entry in entries:
            row = settings.clips.add()
            row.take, row.index = entry.take, entry.index
        if settings.clip_index >= len(entries):
            settings.clip_index = max(len(entries) - 1, 0)
    return entries


def refresh_soon(scene: Scene, rig: Object) -> None:
    """For a panel, which may change nothing while it draws."""
    scene_name, rig_name = scene.name, rig.name

    def run() -> None:
        if scene_name in bpy.data.scenes and rig_name in bpy.data.objects:
            refresh(bpy.data.scenes[scene_name], bpy.data.objects[rig_name])

    bpy.app.timers.register(run)
