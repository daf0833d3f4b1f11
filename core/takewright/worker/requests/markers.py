"""Markers in and out."""

from dataclasses import dataclass

from takewright.arrays import Array
from takewright.editing.session import Session
from takewright.worker.requests.base import Edit, Request, Task


@dataclass(frozen=True)
class ReadMarkers(Edit):
    path: str
    units: str | None = None
    up: str | None = None
    mirrored: bool | None = None

    def edited(self, task: Task) -> Session:
        from takewright.importing import read_markers

        task.progress("Reading", 0)
        return Session(read_markers(self.path, units=self.units, up=self.up, mirrored=self.mirrored))


@dataclass(frozen=True)
class AdoptPoints(Edit):
    points: Array  # (frames, columns, 3)
    rate: float
    names: list[str]
    units: str | None = None
    up: str | None = None
    mirrored: bool | None = None

    def edited(self, task: Task) -> Session:
        from takewright.importing import cloud_from_points

        return Session(
            cloud_from_points(self.points, self.rate, self.names, units=self.units, up=self.up, mirrored=self.mirrored)
        )


@dataclass(frozen=True)
class MakeDemo(Edit):
    seconds: float

    def edited(self, task: Task) -> Session:
        from takewright.demo.take import demo_take

        return Session(demo_take(self.seconds).cloud)


@dataclass(frozen=True)
class ExportC3d(Request[None]):
    path: str
    repaired: bool

    def run(self, task: Task) -> None:
        from takewright.exporting import write_labelled, write_markers

        session = task.session
        if session.labels is None:
            write_markers(self.path, session.cloud)
        else:
            write_labelled(
                self.path, session.tracks(session.span) if self.repaired and session.repairs else session.take
            )
        task.summary = f"Wrote {self.path}"
