"""Marker layouts: learned, opened, saved and shown."""

from dataclasses import dataclass
from pathlib import Path

from takewright.body.layout import Layout, load_layout
from takewright.editing.documents import Document, chosen_layout, document_of
from takewright.editing.figure import Mannequin, mannequin
from takewright.errors import TakewrightError
from takewright.takes import MarkerCloud
from takewright.worker.requests.base import Request, Task


@dataclass(frozen=True)
class LearnLayout(Request[Document]):
    """From the take's labels, or else from the names that it came with."""

    name: str

    def run(self, task: Task) -> Document:
        from takewright.labelling.learning import learn_layout

        session, cloud = task.session, task.session.cloud
        if session.labels:
            cloud = MarkerCloud(session.take.points, cloud.rate, session.take.names)
        return document_of(learn_layout([cloud], self.name))


@dataclass(frozen=True)
class OpenLayout(Request[Document]):
    path: str

    def run(self, task: Task) -> Document:
        return document_of(load_layout(Path(self.path)))


@dataclass(frozen=True)
class SaveLayout(Request[None]):
    path: str
    layout: Document

    def run(self, task: Task) -> None:
        _layout_in_use(task, self.layout).save(self.path)
        task.summary = f"Wrote {self.path}"


@dataclass(frozen=True)
class ShowLayout(Request[Mannequin]):
    layout: Document

    def run(self, task: Task) -> Mannequin:
        return mannequin(_layout_in_use(task, self.layout))


def _layout_in_use(task: Task, choice: Document) -> Layout:
    layout = chosen_layout(choice) or (task.held.take.layout if task.held and task.held.labels else None)
    if layout is None:
        raise TakewrightError("choose a layout first, or run Label & Solve to find one")
    return layout
