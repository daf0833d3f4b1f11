"""What the overlays need of a session, worked out once, so that a redraw only has to look it up."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from takewright.arrays import Array
from takewright.editing.figure import sticks
from takewright.editing.session import Session

from .canvas import BLUE, ORANGE, WHITE

_MIDDLE = 0.03  # metres from the body's plane of symmetry within which a marker has no side


@dataclass(frozen=True)
class View:
    names: tuple[str, ...]
    side_colours: Array  # (markers, 4)
    sticks: Array  # (sticks, 2)


_views: WeakKeyDictionary[Session, View] = WeakKeyDictionary()


def view_of(session: Session) -> View:
    """The session must be labelled."""
    if session not in _views:
        take = session.take
        places, owned = np.array([marker.place for marker in take.markers]), map(session.markers_of, take.actors)
        pairs = np.concatenate([markers[sticks(places[markers])] for markers in owned])
        _views[session] = View(take.names, side_colours(places), pairs)
    return _views[session]


def side_colours(places: Array) -> Array:
    return np.array([ORANGE, WHITE, BLUE])[np.digitize(places[:, 0], (-_MIDDLE, _MIDDLE))]
