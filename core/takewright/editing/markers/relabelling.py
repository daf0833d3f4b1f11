"""Labels a session, or labels it again. The artist's pins hold, and each person keeps their name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from takewright.arrays import spread_evenly
from takewright.body.layout import Layout
from takewright.editing.markers.label_edits import pins_in, with_labels
from takewright.editing.session import Labels, Session
from takewright.labelling.pipeline import label
from takewright.maths.assignment import best_assignment
from takewright.runtime.progress import Progress, silent
from takewright.solving.actor import Actor
from takewright.solving.matching import name_actors
from takewright.spans import shifted
from takewright.takes import LabelledTake

_COMPARED = 500  # frames by which two labellings' subjects are paired


def labelled(
    session: Session,
    span: slice,
    layout: Layout | None = None,
    actors: int | None = None,
    known: Sequence[Actor] = (),
    progress: Progress = silent,
    *,
    trust_labels: bool = False,
    recognise: bool = True,
) -> Session:
    """With new labels in `span`, and the earlier ones outside it. Subjects are named after the `known` actors."""
    pins = pins_in(session.labels, span) if session.labels else []
    found = label(
        session.cloud.excerpt(span),
        layout,
        actors=actors,
        pins=pins,
        trust_labels=trust_labels,
        recognise=recognise,
        progress=progress,
    )
    part = found.with_actor_names(_same_people(found, session.excerpt(span))) if session.labels else found
    named = name_actors(part, known) if known else part
    session = _with_actor_names(session, dict(zip(part.actors, named.actors, strict=True)))
    aliases = {new: old for new, old in zip(named.actors, found.actors, strict=True) if new != old}
    return with_labels(session, replace(_merged(session, named, span), aliases=aliases))


def _same_people(found: LabelledTake, earlier: LabelledTake) -> dict[str, str]:
    """The earlier name of each subject, by the points that they wear: the labeller may number them otherwise."""
    if len(found.actors) < 2 or len(earlier.actors) < 2:
        return {}
    frames = spread_evenly(len(found.columns), _COMPARED)
    cells = frames[:, None] * found.cloud.points.shape[1]
    worn = [
        [(cells + columns)[columns >= 0] for columns in (take.only(one).columns[frames] for one in take.actors)]
        for take in (found, earlier)
    ]
    shared = np.array([[len(np.intersect1d(now, before)) for before in worn[1]] for now in worn[0]])
    pairs = zip(*best_assignment(shared), strict=True)
    names = {found.actors[now]: earlier.actors[before] for now, before in pairs if shared[now, before]}
    taken = {*found.actors, *earlier.actors}
    spare = (name for number in range(1, 2 * len(taken)) if (name := f"Actor{number}") not in taken)
    return names | {one: next(spare) for one in found.actors if one not in names and one in names.values()}


def _with_actor_names(session: Session, names: Mapping[str, str]) -> Session:
    if session.labels is None or all(old == new for old, new in names.items()):
        return session
    solves = tuple(replace(one, owner=names.get(one.owner, one.owner)) for one in session.solves)
    return replace(session, labels=replace(session.labels, take=session.take.with_actor_names(names)), solves=solves)


def _merged(session: Session, part: LabelledTake, span: slice) -> Labels:
    cloud, earlier = session.cloud, session.labels
    shape = (len(cloud.points), len(part.markers))
    columns, confidence, pinned = np.full(shape, -1, np.int32), np.zeros(shape, np.float32), np.zeros(shape, bool)
    if earlier:
        kept = [index for index, name in enumerate(part.names) if name in earlier.take.names]
        were = [earlier.take.names.index(part.names[index]) for index in kept]
        columns[:, kept], confidence[:, kept] = earlier.take.columns[:, were], earlier.take.confidence[:, were]
        pinned[:, kept] = earlier.pinned[:, were]
    columns[span], confidence[span] = part.columns, part.confidence
    mends = tuple(replace(mend, start=mend.start + span.start, stop=mend.stop + span.start) for mend in part.mends)
    findings = shifted(part.findings, span.start)
    take = replace(part, cloud=cloud, columns=columns, confidence=confidence, mends=mends, findings=findings)
    return Labels(take, pinned, earlier.ghosts if earlier else np.zeros(cloud.points.shape[:2], bool))
