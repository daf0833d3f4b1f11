"""The layout of a take that comes with names."""

from dataclasses import replace

from takewright.body.layout import MOST_MARKERS, Layout, layout_names, load_layout
from takewright.labelling.naming.hints import Columns
from takewright.labelling.naming.learning import measure_places
from takewright.labelling.perception.anchors import marker_at
from takewright.labelling.perception.views import LEAST_POINTS
from takewright.takes import MarkerCloud


def layout_for_names(cloud: MarkerCloud, columns: Columns, chosen: Layout | None) -> Layout | None:
    """`chosen`, or the built-in layout that shares most names, spelled as the take does and with its further markers.

    A chosen layout with other names than the take's stays as it is: the user wants the take renamed.
    """
    spelling = {name.lower(): name for name in columns}

    def shared(layout: Layout) -> int:
        return sum(name.lower() in spelling for name in layout.names)

    layout = chosen or max(map(load_layout, layout_names()), key=lambda one: 3 * shared(one) - len(one.markers))
    if shared(layout) >= (0.5 if chosen else 0.75) * min(len(columns), len(layout.markers)):
        name = layout.name
        markers = [replace(marker, name=spelling.get(marker.name.lower(), marker.name)) for marker in layout.markers]
    elif chosen:
        return chosen
    else:
        name, markers = "own names", []
    if further := columns.keys() - {marker.name for marker in markers}:
        markers += [marker_at(one, place) for one, place in measure_places(cloud, columns).items() if one in further]
    return Layout(name, tuple(markers[:MOST_MARKERS])) if len(markers) >= LEAST_POINTS else None
