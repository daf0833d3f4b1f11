"""Works out which keys have to be written for the scene to show a session."""

from contextlib import suppress

from takewright.baking.keying import Keying, Keys, KeyTrack, Target
from takewright.editing.session import Session
from takewright.errors import TakewrightError


def find_changed_keys(session: Session, earlier: Session | None, keying: Keying) -> list[Keys]:
    """Whole actions, or for the targets whose keys show `earlier`, only the stretches of curves that differ."""
    from takewright.baking.poses import make_poses  # which an import of markers need not wait for
    from takewright.baking.tracks import find_changed_tracks, make_whole_tracks

    changes = []
    for target in _list_targets(session):
        if target in keying.unwanted:
            continue
        shown = earlier if earlier and _can_patch(target, session, earlier, keying) else None
        if shown and session.solves is shown.solves and session.props is shown.props:
            continue
        poses = make_poses(session, target, keying)
        before = make_poses(shown, target, keying) if shown else None
        if before is None or not before.is_like(poses):
            changes.append(Keys(target, make_whole_tracks(poses, keying), None, poses.findings, poses.intended))
        elif pairs := find_changed_tracks(before, poses, keying):
            changes.append(Keys(target, [new for _, new in pairs], [old for old, _ in pairs], poses.findings))
    return changes


def rekey(session: Session) -> Session:
    """The edit that changes nothing, after which only the keys that are out of date are made anew."""
    return session


def recreate_keys(session: Session, keyings: dict[Target, Keying]) -> dict[Target, list[KeyTrack]]:
    """The keys as they were written from the session, to tell the artist's changes by.

    A target gets none if the session holds no motion for it, or none that suits its rig as that stands.
    """
    from takewright.baking.poses import make_poses
    from takewright.baking.tracks import make_whole_tracks

    tracks: dict[Target, list[KeyTrack]] = {target: [] for target in keyings}
    for target in keyings.keys() & _list_targets(session):
        with suppress(KeyError, TakewrightError):
            poses = make_poses(session, target, keyings[target])
            tracks[target] = make_whole_tracks(poses, keyings[target])
    return tracks


def _can_patch(target: Target, session: Session, earlier: Session, keying: Keying) -> bool:
    """Whether the target's keys show `earlier`."""
    if target not in keying.current or target not in _list_targets(earlier):
        return False
    # The props' objects go by name.
    return target[0] != "prop" or [prop.name for prop in session.props] == [prop.name for prop in earlier.props]


def _list_targets(session: Session) -> list[Target]:
    targets: list[Target] = [("actor", index) for index in range(len(session.solves))]
    targets += [("character", index) for index, solved in enumerate(session.solves) if solved.character]
    return targets + [("prop", index) for index in range(len(session.props))]
