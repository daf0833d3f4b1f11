"""The artist's changes to a take's props."""

from dataclasses import replace
from pathlib import Path

from takewright.arrays import Array
from takewright.editing.documents import Document, document_of
from takewright.editing.files import check_kind
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.solving import with_props
from takewright.errors import TakewrightError
from takewright.props.prop import Prop, define_prop, load_prop
from takewright.props.tracking import PropTrack
from takewright.storage.ledger import document_kind


def add_prop(session: Session, name: str, columns: list[int], frame: int) -> Session:
    """Makes a prop of the cloud's `columns` as they are at `frame`. It replaces any found prop that had its points."""
    prop = define_prop(name, session.cloud, columns, frame)
    has_found_props = any(not one.is_defined for one in session.props)
    session = with_props(session, session.solved().span, [prop.to_json()], find=has_found_props)
    if not any(one.name == name for one in session.props):
        raise TakewrightError("those points do not move together in the solved frames, or are another prop's")
    return session


def rename_prop(session: Session, name: str, new_name: str) -> Session:
    track = _unpack_track(session, name)
    renamed = replace(track.prop, name=new_name)
    return _with_track(session, name, replace(track, prop=renamed))


def move_pivot(session: Session, name: str, frame: int, position: Array, rotation: Array | None) -> Session:
    """Puts the prop's pivot at `position` as the prop stands at the take's `frame`. A `rotation` gives it new axes."""
    row = frame - session.solved().start
    track = _unpack_track(session, name).with_pivot_at(row, position, rotation)
    return _with_track(session, name, track)


def remove_prop(session: Session, name: str) -> Session:
    return replace(session, props=tuple(prop for prop in session.props if prop.name != name))


def open_prop(path: Path) -> Document:
    return document_of(load_prop(path))


def save_prop(session: Session, path: Path, name: str) -> None:
    check_kind(path, document_kind("prop"))
    _unpack_track(session, name).prop.save(path)


def _unpack_track(session: Session, name: str) -> PropTrack:
    path = next(prop for prop in session.props if prop.name == name)
    if not path.text or path.columns is None:
        raise TakewrightError(f"the markers of {name!r} were not stored with it: run Label & Solve again")
    seen = path.columns.max(1) >= 0
    return PropTrack(Prop.from_json(path.text), path.positions, path.rotations(), seen, path.columns)


def _with_track(session: Session, name: str, track: PropTrack) -> Session:
    props = (PropPath.from_track(track, one.start, True) if one.name == name else one for one in session.props)
    return replace(session, props=tuple(props))
