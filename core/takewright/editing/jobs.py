"""What the worker can be asked to do. Arguments and answers are plain data; a `span` arrives as a slice."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from takewright.arrays import Array
from takewright.batch.run import solve_batch
from takewright.batch.settings import Settings
from takewright.body.layout import Layout, load_layout
from takewright.demo.take import demo_take
from takewright.editing import feet, label_edits, repairs, solving, summaries
from takewright.editing.documents import from_text, to_text
from takewright.editing.figure import mannequin
from takewright.editing.session import Session
from takewright.editing.spans import overlap
from takewright.errors import TakewrightError
from takewright.exchange import cloud_from_points, read_markers, write_bvh, write_labelled, write_markers
from takewright.labelling.learning import learn_layout
from takewright.runtime.progress import Progress, part_of, silent
from takewright.solving.actor import load_actor
from takewright.takes import MarkerCloud

_REPAIRS: dict[str, Callable[..., Session]] = {
    "fill": repairs.filled,
    "despike": repairs.despiked,
    "smooth": repairs.smoothed,
    "revert": repairs.reverted,
}


@dataclass
class Jobs:
    """Each public method is a job. It returns the new session, or an answer, or nothing."""

    held: Session | None = None
    progress: Progress = silent
    arrays: dict[str, Array] = field(default_factory=dict)  # that came with the request, or go with the answer
    summary: str = ""  # of the outcome, for the artist

    @property
    def _session(self) -> Session:
        assert self.held is not None
        return self.held

    def read(self, path: str, units: str | None, up: str | None) -> Session:
        self.progress("Reading", 0)
        return Session(read_markers(path, units=units, up=up))

    def adopt(self, rate: float, names: list[str], units: str | None, up: str | None) -> Session:
        return Session(cloud_from_points(self.arrays.pop("points"), rate, names, units=units, up=up))

    def demo(self, seconds: float) -> Session:
        return Session(demo_take(seconds).cloud)

    def label_and_solve(
        self, span: slice, layout: dict[str, str], actors: int | None, cast: list[str], recalibrate: bool, props: bool
    ) -> Session:
        known = [from_text(text, load_actor) for text in cast]
        session = solving.labelled(self._session, span, _layout(layout), actors, part_of(self.progress, 0, 0.5))
        session = solving.solved_anew(session, span, known, recalibrate, part_of(self.progress, 0.5, 0.92))
        self.summary = summaries.of_solve(session)
        self.progress("Looking for props", 0.92)
        return solving.with_props(session, span) if props else replace(session, props=())

    def solve_batch(
        self,
        takes: list[str],
        folder: str,
        labelled: bool,
        layout: dict[str, str],
        actors: int | None,
        cast: list[str],
        **others: Any,
    ) -> None:
        settings = Settings(_layout(layout), tuple(from_text(text, load_actor) for text in cast), actors, **others)
        report = solve_batch(takes, folder, settings, labelled=folder if labelled else None, progress=self.progress)
        self.summary = summaries.of_batch(report)
        for fault in summaries.batch_faults(report):
            warnings.warn(fault, stacklevel=1)

    def resolve(self, span: slice) -> Session:
        session = self._session
        for solved in session.solves:
            session = solving.resolved(session, solved, feet.solved_part(solved, span), self.progress)
        return session

    def rekey(self) -> None:
        """Nothing changes, and the keys are made anew."""

    def assign(self, frame: int, column: int, name: str | None, span: slice | None) -> Session:
        trail = label_edits.trail_of(self._session, frame, column, span)
        return self._caught_up(label_edits.assign(self._session, trail, name))

    def swap(self, frame: int, first: str, second: str, span: slice | None) -> Session:
        session = self._session
        if span is None:
            frames = label_edits.trail_of(
                session, frame, session.take.columns[frame, session.marker(first)], None
            ).frames
            span = slice(frames[0], frames[-1] + 1)
        return self._caught_up(label_edits.swap(session, first, second, span))

    def unpin(self, span: slice) -> Session:
        return label_edits.unpin(self._session, span)

    def repair(self, kind: str, span: slice, markers: list[str] | None, **settings: Any) -> Session:
        return self._caught_up(_REPAIRS[kind](self._session, span, markers, **settings))

    def set_contact(self, actor: str, points: list[str], planted: bool, span: slice) -> Session:
        solved = feet.with_contact(self._session.solved(actor), points, planted, span)
        session, span = self._session.with_solved(solved), overlap(span, solved.span)
        return solving.resolved(session, solved, span) if solved.locked[solved.rows(span)].any() else session

    def lock_feet(self, actor: str, sides: list[str], locked: bool, span: slice) -> Session:
        solved = feet.with_lock(self._session.solved(actor), sides, locked, span)
        if locked:
            return self._session.with_solved(feet.honoured(solved, span))
        return solving.resolved(self._session.with_solved(solved), solved, span, self.progress)

    def export_c3d(self, path: str, repaired: bool) -> None:
        session = self._session
        if session.labels is None:
            write_markers(path, session.cloud)
        else:
            write_labelled(path, (session.repaired if repaired else session.excerpt)(session.span))

    def export_bvh(self, path: str, actor: str) -> None:
        write_bvh(path, self._session.solved(actor).motion())

    def learn_layout(self, name: str) -> dict[str, str]:
        """From the take's labels, or else from the names that it came with."""
        session = self._session
        cloud = (
            MarkerCloud(session.take.points, session.cloud.rate, session.take.names)
            if session.labels
            else session.cloud
        )
        return {"name": name, "text": to_text(learn_layout([cloud], name))}

    def load_layout(self, path: str) -> dict[str, str]:
        layout = load_layout(Path(path))
        return {"name": layout.name, "text": to_text(layout)}

    def save_layout(self, path: str, layout: dict[str, str]) -> None:
        self._layout_in_use(layout).save(path)

    def show_layout(self, layout: dict[str, str]) -> dict[str, Any]:
        shown = self._layout_in_use(layout)
        self.arrays |= mannequin(shown)
        return {"name": shown.name, "markers": shown.names}

    def load_actor(self, path: str) -> dict[str, str]:
        actor = load_actor(path)
        name = actor.name or Path(path).stem
        return {"name": name, "text": to_text(replace(actor, name=name))}

    def save_actor(self, path: str, actor: str) -> dict[str, str]:
        named = replace(from_text(self._session.solved(actor).calibration, load_actor), name=Path(path).stem)
        named.save(path)
        return {"name": named.name, "text": to_text(named)}

    def _caught_up(self, session: Session) -> Session:
        return solving.caught_up(session, self._session, self.progress)

    def _layout_in_use(self, choice: dict[str, str]) -> Layout:
        layout = _layout(choice) or (self.held.take.layout if self.held and self.held.labels else None)
        if layout is None:
            raise TakewrightError("choose a layout first, or run Label & Solve to find one")
        return layout


def _layout(choice: dict[str, str]) -> Layout | None:
    """A layout comes as the text of its file, or by the name of a built-in one, or not at all."""
    if choice["text"]:
        return from_text(choice["text"], load_layout)
    return load_layout(choice["name"]) if choice["name"] else None
