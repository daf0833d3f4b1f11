"""Markers, motion, actors, layouts and props, to and from their files.

The worker loads this module to import a take, so whatever else needs SciPy is loaded only when it is asked for.
"""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from takewright.arrays import Array
from takewright.body.layout import Layout, load_layout
from takewright.editing.documents import Document, ReadOptions, document_of, load_chosen_layout
from takewright.editing.figure import LayoutFigure, dress_template
from takewright.editing.session import Session
from takewright.errors import TakewrightError
from takewright.exporting import Output, write_bvh, write_labelled, write_markers
from takewright.importing import cloud_from_points, read_markers
from takewright.runtime.progress import Progress, silent
from takewright.source_columns import SourceColumns
from takewright.storage.ledger import BVH, Destination, FileKind, Results, SourceFile, document_kind


def read_take(
    path: Path, progress: Progress = silent, rate: float | None = None, **options: Unpack[ReadOptions]
) -> Session:
    """`rate` is for a file that states none."""
    progress("Reading", 0)
    return Session(read_markers(path, rate=rate, **options))


def adopt_points(
    points: Array, rate: float, names: list[str], shared: SourceColumns | None, **options: Unpack[ReadOptions]
) -> Session:
    """Makes a take of a scene's `points` (frames, columns, 3)."""
    return Session(replace(cloud_from_points(points, rate, names, **options), shared=shared))


def make_demo(seconds: float, egocentric: bool = False) -> Session:
    if egocentric:
        from takewright.demo.ego import demo_ego

        return Session(demo_ego(seconds).track)
    from takewright.demo.take import demo_take

    return Session(demo_take(seconds).cloud)


def export_c3d(session: Session, path: Path, with_repairs: bool) -> None:
    if session.labels is None:
        write_markers(path, session.cloud)
    elif with_repairs and session.repairs:
        write_labelled(path, session.tracks(session.kept))
    else:
        write_labelled(path, session.excerpt(session.kept) if session.trim else session.take)


def export_bvh(session: Session, path: Path, actor: str, rotation_order: str | None = None) -> None:
    check_kind(path, BVH)
    write_bvh(path, session.solved(actor).with_hands.motion(), Output(rotation_order=rotation_order))


def open_actor(path: Path) -> Document:
    """An actor who has no name is called after the file."""
    from takewright.solving.actor import load_actor

    actor = load_actor(path)
    return document_of(replace(actor, name=actor.name or path.stem))


def save_actor(session: Session, path: Path, actor: str) -> Document:
    """The saved actor is called after the file."""
    from takewright.solving.actor import Actor

    check_kind(path, document_kind("actor"))
    calibration = Actor.from_json(session.solved(actor).calibration)
    named = replace(calibration, name=path.stem)
    named.save(path)
    return document_of(named)


def open_layout(path: Path) -> Document:
    return document_of(load_layout(path))


def save_layout(session: Session | None, path: Path, choice: Document) -> None:
    check_kind(path, document_kind("layout"))
    _find_layout(session, choice).save(path)


def show_layout(session: Session | None, choice: Document) -> LayoutFigure:
    return dress_template(_find_layout(session, choice))


def check_kind(path: Path, kind: FileKind) -> None:
    """Raises if `path`, which the artist chose, holds a file of another kind."""
    try:
        Results(SourceFile(path), [Destination(path, kind)]).check()
    except TakewrightError as error:
        raise TakewrightError(str(error).replace("give --overwrite", "choose another name")) from error


def _find_layout(session: Session | None, choice: Document) -> Layout:
    """The chosen layout, or else the take's."""
    layout = load_chosen_layout(choice)
    if layout is not None:
        return layout
    if session is None or session.labels is None:
        raise TakewrightError("choose a layout first, or run Label & Solve to find one")
    return session.take.layout
