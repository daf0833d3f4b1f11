"""Classes to register."""

from ..operators import characters, solving
from ..panels import character as character_panels
from ..properties import animation

PROPERTIES: tuple[type, ...] = (
    animation.TakewrightDocument,
    animation.TakewrightLink,
    animation.TakewrightBonePair,
    animation.TakewrightManualPair,
    animation.TakewrightRig,
    animation.TakewrightMarkerRow,
    animation.TakewrightBoneRow,
    animation.TakewrightActor,
)
OTHERS: tuple[type, ...] = (
    solving.TAKEWRIGHT_OT_use_rig,
    characters.TAKEWRIGHT_OT_match_bones,
    characters.TAKEWRIGHT_OT_mirror_bones,
    characters.TAKEWRIGHT_OT_add_root_bone,
    characters.TAKEWRIGHT_OT_reset_aim,
    character_panels.TAKEWRIGHT_UL_bone_map,
    character_panels.TAKEWRIGHT_PT_character,
)
