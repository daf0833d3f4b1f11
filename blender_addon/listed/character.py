"""Classes to register."""

from ..operators import hands

PROPERTIES: tuple[type, ...] = ()
OTHERS: tuple[type, ...] = (hands.TAKEWRIGHT_OT_pose_hand, hands.TAKEWRIGHT_OT_clear_hand_pose)
