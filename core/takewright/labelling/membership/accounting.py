"""Accounts for every lasting point of a take that got no label."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, spread_evenly
from takewright.body.nomenclature.reading import read_name
from takewright.findings import Finding
from takewright.labelling.assignment.voting import gather_markers, is_lasting
from takewright.labelling.membership.carrying import measure_travel
from takewright.labelling.settings import SHARED
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.markers.rigidity import Rigidity
from takewright.names import is_anonymous, split_name
from takewright.takes import LabelledTake
from takewright.unworn import Reason, Unworn

_MOST_COMPARED = 100  # tracklets, in the search for rigid things


def account_for_points(take: LabelledTake, judged: Array | int = 0) -> LabelledTake:
    """The take with its `unworn` points. `judged` (frames, columns) holds the reasons that are known, or else 0."""
    cloud = take.cloud
    points = Points.from_cloud(cloud, take.unlabelled)
    tracklets = Tracklets.from_links(points, link_frames(points))
    columns = tracklets.first_columns
    reasons = np.broadcast_to(judged, cloud.seen.shape)[tracklets.starts, columns]
    reasons = np.where(reasons > 0, reasons, _judge_by_motion(tracklets))

    is_named = np.array([not is_anonymous(name) for name in cloud.names or [""] * cloud.seen.shape[1]])
    names: dict[Reason, list[str]] = {reason: [] for reason in Reason}
    names[Reason.MODEL_OUTPUT] += cloud.extras.computed.names if cloud.extras.computed else ()
    for column in np.flatnonzero(is_named & (2 * take.unlabelled.sum(0) > cloud.seen.sum(0))):
        usual = Reason(int(np.bincount(reasons, tracklets.lengths * (columns == column)).argmax()))
        subject = split_name(cloud.names[column])[0].strip()
        is_thing = usual != Reason.ROOM and subject and subject not in take.owners
        names[Reason.PROP if is_thing else usual].append(cloud.names[column])

    unworn = []
    for reason, listed in names.items():
        nameless = (reasons == reason) & ~is_named[columns] & is_lasting(tracklets)
        starts, stops = tracklets.starts[nameless], np.sort(tracklets.stops[nameless])
        at_once = np.arange(1, len(starts) + 1) - np.searchsorted(stops, starts, "right")
        if count := len(listed) + int(at_once.max(initial=0)):
            unworn.append(Unworn.because(reason, count, tuple(listed)))
    # Other skeletons have more joints than ours.
    dropped = () if any(marker.joint for marker in take.markers) else _report_dropped(unworn)
    return replace(take, unworn=tuple(unworn), findings=take.findings + dropped)


def _report_dropped(unworn: list[Unworn]) -> tuple[Finding, ...]:
    """Points that were left out, though they are named after a part of the body."""
    return tuple(
        Finding("unworn", "check", f"{name} is left out: it is {group.reason}", markers=(name,))
        for group in unworn
        for name in group.names
        if group.kind == "left out" and read_name(name).site
    )


def _judge_by_motion(tracklets: Tracklets) -> Array:
    """(K,) reasons for what no actor was offered: it stays put, or it moves as one with two others, or neither."""
    everyone = np.arange(len(tracklets))
    paths = tracklets.position(everyone, tracklets.starts + np.outer(np.arange(8) / 8, tracklets.lengths).astype(int))
    reasons = np.where(measure_travel(paths) < SHARED.worst_error, Reason.ROOM, Reason.UNUSED)
    moving = np.flatnonzero((reasons != Reason.ROOM) & is_lasting(tracklets))
    moving = moving[np.argsort(-tracklets.lengths[moving])[:_MOST_COMPARED]]
    labels = np.full(len(tracklets), -1)
    labels[moving] = np.arange(len(moving))
    frames = spread_evenly(len(tracklets.ids), SHARED.sample_frames)
    spreads = Rigidity.learn(gather_markers(tracklets, labels, len(moving), frames)).wide_spread
    reasons[moving[(spreads < SHARED.least_error).sum(1) >= 2]] = Reason.PROP
    return reasons
