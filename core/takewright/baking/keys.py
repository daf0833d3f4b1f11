"""Works out which keys have to be written for the scene to show a session."""

from takewright.baking.keying import Keying, Keys, Target, Track
from takewright.editing.session import Session
from takewright.errors import TakewrightError

__all__ = ["Keying", "Keys", "changed_keys", "target_tracks"]


def changed_keys(session: Session, earlier: Session | None, keying: Keying) -> list[Keys]:
    """Whole actions, or for the targets whose keys show `earlier`, only the stretches of curves that differ."""
    from takewright.baking.poses import poses_of  # which Blender should not wait for as it starts
    from takewright.baking.tracks import changed_tracks, whole_tracks

    changes = []
    for target in _targets(session):
        if target in keying.unwanted:
            continue
        is_current = earlier is not None and target in keying.current and target in _targets(earlier)
        if earlier and target[0] == "prop":  # their objects go by name
            is_current &= [prop.name for prop in session.props] == [prop.name for prop in earlier.props]
        if earlier and is_current and session.solves is earlier.solves and session.props is earlier.props:
            continue
        poses = poses_of(session, target, keying)
        before = poses_of(earlier, target, keying) if earlier and is_current else None
        if before is None or not before.is_like(poses):
            changes.append(Keys(target, whole_tracks(poses, keying)))
        elif pairs := changed_tracks(before, poses, keying):
            changes.append(Keys(target, [new for _, new in pairs], [old for old, _ in pairs]))
    return changes


def target_tracks(session: Session, target: Target, keying: Keying) -> list[Track]:
    """Empty if the session holds no motion for the target, or none that suits the rig as it now is."""
    from takewright.baking.poses import poses_of
    from takewright.baking.tracks import whole_tracks

    try:
        return whole_tracks(poses_of(session, target, keying), keying) if target in _targets(session) else []
    except (KeyError, TakewrightError):
        return []


def _targets(session: Session) -> list[Target]:
    targets: list[Target] = [("actor", index) for index in range(len(session.solves))]
    targets += [("character", index) for index, solved in enumerate(session.solves) if solved.character]
    return targets + [("prop", index) for index in range(len(session.props))]
