"""The layout that a take's own names belong to."""

from collections.abc import Collection
from dataclasses import replace

from takewright.body.layout import Layout, layout_names, load_layout
from takewright.labelling.naming.settings import NAMING


def shares_names(layout: Layout, names: Collection[str], share: float = 0.5) -> bool:
    return _shared(layout, names) >= max(share * min(len(names), len(layout.markers)), 1)


def built_in_for(names: Collection[str]) -> Layout | None:
    """The built-in layout that has most of the names, if one does."""
    layout = max(map(load_layout, layout_names()), key=lambda one: 3 * _shared(one, names) - len(one.markers))
    return layout if shares_names(layout, names, NAMING.shared_names) else None


def respelled(layout: Layout, names: Collection[str]) -> Layout:
    """With its names in the take's upper and lower case."""
    spelling = {name.lower(): name for name in names if name not in layout.names}
    spelled = {name: name if name in names else spelling.pop(name.lower(), name) for name in layout.names}
    markers = tuple(replace(marker, name=spelled[marker.name]) for marker in layout.markers)
    return Layout(layout.name, markers, tuple((spelled[a], spelled[b], metres) for a, b, metres in layout.rigid))


def _shared(layout: Layout, names: Collection[str]) -> int:
    return len({name.lower() for name in names} & {name.lower() for name in layout.names})
