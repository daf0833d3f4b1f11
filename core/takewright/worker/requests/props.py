"""The artist's props."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from takewright.arrays import Array
from takewright.editing.documents import Document, document_of
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.worker.requests.base import Edit, Request, Task

if TYPE_CHECKING:
    from takewright.props.tracking import PropTrack


@dataclass(frozen=True)
class DefineProp(Edit):
    """It takes the place of any found prop that had its points."""

    name: str
    columns: list[int]
    frame: int

    def edited(self, task: Task) -> Session:
        from takewright.editing.solving import with_props
        from takewright.props.prop import define_prop

        session, prop = task.session, define_prop(self.name, task.session.cloud, self.columns, self.frame)
        find = any(not one.is_defined for one in session.props)
        session = with_props(session, session.solved().span, [document_of(prop).text], find)
        if self.name not in (one.name for one in session.props):
            raise TakewrightError("those points do not move together in the solved frames, or are another prop's")
        return session


@dataclass(frozen=True)
class RenameProp(Edit):
    name: str
    new_name: str

    def edited(self, task: Task) -> Session:
        track = _track(task.session, self.name)
        return _with_track(task.session, self.name, replace(track, prop=replace(track.prop, name=self.new_name)))


@dataclass(frozen=True)
class PivotProp(Edit):
    name: str
    frame: int
    position: Array
    rotation: Array | None

    def edited(self, task: Task) -> Session:
        track, frame = _track(task.session, self.name), self.frame - task.session.solved().start
        return _with_track(task.session, self.name, track.with_pivot_at(frame, self.position, self.rotation))


@dataclass(frozen=True)
class DropProp(Edit):
    name: str

    def edited(self, task: Task) -> Session:
        return replace(task.session, props=tuple(prop for prop in task.session.props if prop.name != self.name))


@dataclass(frozen=True)
class SaveProp(Request[None]):
    name: str
    path: str

    def run(self, task: Task) -> None:
        _track(task.session, self.name).prop.save(self.path)
        task.summary = f"Wrote {self.path}"


@dataclass(frozen=True)
class OpenProp(Request[Document]):
    path: str

    def run(self, task: Task) -> Document:
        from takewright.props.prop import load_prop

        return document_of(load_prop(self.path))


def _track(session: Session, name: str) -> "PropTrack":
    from takewright.props.prop import Prop
    from takewright.props.tracking import PropTrack

    path = next(prop for prop in session.props if prop.name == name)
    if not path.text or path.columns is None:
        raise TakewrightError(f"the markers of {name!r} were not stored with it: run Label & Solve again")
    seen = path.columns.max(1) >= 0
    return PropTrack(Prop.from_json(path.text), path.positions, path.rotations(), seen, path.columns)


def _with_track(session: Session, name: str, track: "PropTrack") -> Session:
    props = (PropPath.from_track(track, one.start, True) if one.name == name else one for one in session.props)
    return replace(session, props=tuple(props))
