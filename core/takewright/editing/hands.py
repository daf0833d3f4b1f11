"""The artist's hand poses. They lie over the solve, so they hold when it is redone, and can be taken off again."""

from dataclasses import replace

from takewright.editing.feet import clip_to_solve
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.hands import HANDS, HandPose, list_hand_poses
from takewright.selection import Names, find_indices


def pose_hands(session: Session, actor: str, pose: str, sides: Names, span: slice) -> Session:
    """The pose takes the place of any others that those hands have in `span`."""
    solved = session.solved(actor)
    added = list_hand_poses(pose, sides, clip_to_solve(solved, span))
    return session.with_solved(replace(solved, hands=(*_list_outside(solved, sides, span), *added)))


def clear_hand_poses(session: Session, actor: str, sides: Names, span: slice) -> Session:
    """The fingers follow their markers again in `span`, or are relaxed if they wore none."""
    solved = session.solved(actor)
    if solved.hands is None:
        return session
    return session.with_solved(replace(solved, hands=tuple(_list_outside(solved, sides, span))))


def _list_outside(solved: Solved, sides: Names, span: slice) -> list[HandPose]:
    """Its poses, in their order, less what those hands have in `span`."""
    cleared = [HANDS[side] for side in find_indices(sides, HANDS, "hand")]
    kept = []
    for held in solved.hands or ():
        if held.side in cleared:
            kept.append(held._replace(stop=min(held.stop, span.start)))
            kept.append(held._replace(start=max(held.start, span.stop)))
        else:
            kept.append(held)
    return [held for held in kept if held.start < held.stop]
