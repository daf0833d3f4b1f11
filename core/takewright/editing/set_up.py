"""The artist's changes to an actor's calibration, and the marker names that they give."""

from dataclasses import replace

from takewright.editing.session import Session
from takewright.solving.actor import Actor
from takewright.solving.set_up import SetUp


def with_earlier_set_up(actor: Actor, earlier: Actor) -> Actor:
    """What was set up on the earlier calibration wins over what this one brings."""
    new, old = actor.set_up, earlier.set_up
    merged = SetUp({**new.markers, **old.markers}, {**new.nudges, **old.nudges}, {**new.turns, **old.turns})
    return actor.with_set_up(merged)


def with_marker_names(session: Session, as_set_up: bool = True) -> Session:
    """With the labels named as each actor's set-up has them, or else as the layout does."""
    if session.labels is None:
        return session
    take = session.take
    markers = list(take.markers)
    for solved in session.solves:
        actor = Actor.from_json(solved.calibration)
        own = session.markers_of(solved.owner)
        names = [row.name for row in actor.marker_rows()] if as_set_up else actor.markers
        taken = {markers[index].name for index in own}
        for index in own:
            name = markers[index].name
            wanted = names[actor.rows[name]] if name in actor.rows else name
            if wanted not in taken and (as_set_up or name not in take.layout.names):
                markers[index] = replace(markers[index], name=wanted)
    if all(new is old for new, old in zip(markers, take.markers, strict=True)):
        return session
    labels = replace(session.labels, take=replace(take, markers=tuple(markers)))
    return replace(session, labels=labels)
