"""Labels a session, or labels it again. The artist's pins hold, and each person keeps their name."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.editing import solving
from takewright.editing.documents import Document, Subjects, document_of, load_chosen_layout
from takewright.editing.figure import describe_layout
from takewright.editing.markers.label_edits import list_pins, with_labels
from takewright.editing.session import Labels, Session
from takewright.editing.set_up import with_marker_names
from takewright.errors import TakewrightError
from takewright.maths.assignment import best_assignment
from takewright.runtime.devices import device_used
from takewright.runtime.progress import Progress, part_of, silent
from takewright.solving.actor import Actor
from takewright.solving.matching import name_actors
from takewright.solving.set_up import SetUp
from takewright.spans import is_empty, overlap, shifted
from takewright.takes import LabelledTake, MarkerCloud
from takewright.workflow import Settings, label_cloud

_COMPARED = 500  # frames by which two labellings' subjects are paired


def make_settings(subjects: Subjects) -> Settings:
    return Settings(
        layout=load_chosen_layout(subjects.layout),
        actors=tuple(Actor.from_json(text) for text in subjects.actors),
        actor_count=subjects.count,
        trust_labels=subjects.trust_labels,
        recognise=subjects.recognise,
    )


def label_and_solve(
    session: Session,
    span: slice,
    subjects: Subjects,
    recalibrate: bool = False,
    find_props: bool = False,
    progress: Progress = silent,
) -> tuple[Session, str]:
    """Labels and solves the frames `span`, and tracks their props. Frames that are trimmed off are only labelled."""
    settings = make_settings(subjects)
    # The layout does not know the names that set-ups give to markers. Solving gives them back.
    session = with_marker_names(session, as_set_up=False)
    without_set_ups = tuple(actor.with_set_up(SetUp()) for actor in settings.actors)
    session = relabel(session, span, replace(settings, actors=without_set_ups), part_of(progress, 0, 0.5))
    if session.trim and is_empty(span := overlap(span, session.kept)):
        raise TakewrightError("those frames are trimmed off the take: undo the trim, or choose others")
    session = solving.solve_whole(session, span, settings.actors, recalibrate, part_of(progress, 0.5, 0.92))
    total_mm = sum(int(solved.residuals_mm.sum()) for solved in session.solves)
    mean_mm = total_mm / (session.take.columns[span] >= 0).sum()
    summary = f"Solved on the {device_used()}: {describe_layout(session.take.layout)}, mean residual {mean_mm:.0f} mm"
    progress("Looking for props", 0.92)
    return solving.with_props(session, span, subjects.props, find=find_props), summary


def learn_take_layout(session: Session, name: str) -> Document:
    """Learns a layout from the take's labels, or else from the names that it came with."""
    from takewright.labelling.learning import learn_layout  # which labelling need not wait for

    cloud = session.cloud
    if session.labels:
        cloud = MarkerCloud(session.take.points, cloud.rate, session.take.names)
    return document_of(learn_layout([cloud], name))


def relabel(session: Session, span: slice, settings: Settings | None = None, progress: Progress = silent) -> Session:
    """With `span` labelled anew, and the earlier labels outside it. Subjects are named after the settings' actors."""
    settings = settings or Settings()
    pins = list_pins(session.labels, span) if session.labels else []
    found = label_cloud(session.cloud.excerpt(span), settings, pins, progress)
    part = found.with_actor_names(_match_people(found, session.excerpt(span))) if session.labels else found
    named = name_actors(part, settings.actors) if settings.actors else part
    session = _with_actor_names(session, dict(zip(part.actors, named.actors, strict=True)))
    aliases = {new: old for new, old in zip(named.actors, found.actors, strict=True) if new != old}
    return with_labels(session, replace(_merge(session, named, span), aliases=aliases))


def _match_people(found: LabelledTake, earlier: LabelledTake) -> dict[str, str]:
    """The earlier name of each subject, by the points that they wear: the labeller may number them otherwise."""
    if len(found.actors) < 2 or len(earlier.actors) < 2:
        return {}
    frames = spread_evenly(len(found.columns), _COMPARED)
    worn_now = _list_worn_points(found, frames)
    worn_before = _list_worn_points(earlier, frames)
    shared = np.array([[len(np.intersect1d(now, before)) for before in worn_before] for now in worn_now])
    pairs = zip(*best_assignment(shared), strict=True)
    names = {found.actors[now]: earlier.actors[before] for now, before in pairs if shared[now, before]}
    # A newcomer whose number has gone to someone else gets one that is free.
    displaced = [actor for actor in found.actors if actor not in names and actor in names.values()]
    taken = {*found.actors, *earlier.actors}
    spare = [f"Actor{number}" for number in range(1, 2 * len(taken)) if f"Actor{number}" not in taken]
    return names | dict(zip(displaced, spare, strict=False))


def _list_worn_points(take: LabelledTake, frames: Array) -> list[Array]:
    """For each actor, the flat indices into the cloud's (frames, columns) of the points that they wear in `frames`."""
    row_starts = frames[:, None] * take.cloud.points.shape[1]
    columns_by_actor = (take.only(actor).columns[frames] for actor in take.actors)
    return [(row_starts + columns)[columns >= 0] for columns in columns_by_actor]


def _with_actor_names(session: Session, names: Mapping[str, str]) -> Session:
    if session.labels is None or all(old == new for old, new in names.items()):
        return session
    solves = tuple(replace(one, owner=names.get(one.owner, one.owner)) for one in session.solves)
    labels = replace(session.labels, take=session.take.with_actor_names(names))
    return replace(session, labels=labels, solves=solves)


def _merge(session: Session, part: LabelledTake, span: slice) -> Labels:
    """The labels of the whole take: those of `part` in `span`, and the session's own outside it."""
    cloud = session.cloud
    earlier = session.labels
    shape = (len(cloud.points), len(part.markers))
    columns = np.full(shape, -1, np.int32)
    confidence = np.zeros(shape, np.float32)
    pinned = np.zeros(shape, bool)
    if earlier:
        kept = [index for index, name in enumerate(part.names) if name in earlier.take.names]
        former = [earlier.take.names.index(part.names[index]) for index in kept]
        columns[:, kept] = earlier.take.columns[:, former]
        confidence[:, kept] = earlier.take.confidence[:, former]
        pinned[:, kept] = earlier.pinned[:, former]
    columns[span] = part.columns
    confidence[span] = part.confidence
    mends = tuple(replace(mend, start=mend.start + span.start, stop=mend.stop + span.start) for mend in part.mends)
    findings = shifted(part.findings, span.start)
    take = replace(part, cloud=cloud, columns=columns, confidence=confidence, mends=mends, findings=findings)
    return Labels(take, pinned, earlier.ghosts if earlier else np.zeros(cloud.points.shape[:2], bool))
