"""Choosing one take among several, and showing it alone."""

from bpy.types import Context, Object, Scene

from . import layers, store

_WAS_HIDDEN = "takewright_was_hidden"  # a custom property, on each object that a solo hides


def choose(context: Context, take: Object) -> None:
    """Makes it the take that the panels work on. A solo moves to it, and a character that it shares plays it."""
    if any(_WAS_HIDDEN in other for other in store.takes_in(context.scene.objects)):
        start(context, take)
    store.select_only(context, take)
    for link in (actor.rig for actor in take.takewright.actors):
        if link.action and link.object and link.keyed == link.object and not layers.is_playing(link):
            layers.leave_tweak_mode(link)
            layers.play(link, link.action, layered=True)


def find_soloed(scene: Scene) -> Object | None:
    """The first take that is left in sight, if a solo hides any."""
    takes = store.takes_in(scene.objects)
    shown = [take for take in takes if _WAS_HIDDEN not in take]
    return shown[0] if 0 < len(shown) < len(takes) else None


def start(context: Context, take: Object) -> None:
    """Hides the other takes, with all that they move and this one does not."""
    end(context)
    others = [other for other in store.takes_in(context.scene.objects) if other != take]
    unwanted = {member for other in others for member in _list_members(other)} - _list_members(take)
    for one in unwanted.intersection(context.view_layer.objects):
        one[_WAS_HIDDEN] = one.hide_get()
        one.hide_set(True)


def end(context: Context) -> None:
    """What the artist had hidden stays so."""
    for one in context.view_layer.objects:
        if _WAS_HIDDEN in one:
            one.hide_set(bool(one.pop(_WAS_HIDDEN)))


def _list_members(take: Object) -> set[Object]:
    rigs = {actor.rig.object for actor in take.takewright.actors if actor.rig.object}
    skins = {one for scene in take.users_scene for one in scene.objects if rigs and one.find_armature() in rigs}
    return {take, *rigs, *skins}.union(*(root.children_recursive for root in (take, *rigs)))
