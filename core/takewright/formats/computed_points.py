"""Tells physical markers from the points that gait software computes and stores among them."""

import re
from collections.abc import Collection, Sequence

from takewright.names import split_name

_MODEL_OUTPUT = re.compile(
    r"""
    CentreOfMass(Floor)?
    | [LR][A-Z]\w+(Angles|Force|Moment|Power) | [LR]AbsAnkleAngle | [LR]NormalisedGRF
    | [LR][._]?[HKASEW]JC  # joint centres: hip, knee, ankle, shoulder, elbow, wrist
    """,
    re.VERBOSE,
)
# Cortex starts its virtual markers with V_, but V_Sacral is a real one: a respelling of V.Sacral.
_VIRTUAL = re.compile(r"V_(?!(?i:sacr))|Average between the markers ")
_SEGMENT_AXIS = re.compile(r"(HED|TRX|PEL|[LR](CL|HU|RA|HN|FE|TI|FO|TO))[OALP]")
_FOOT_MODEL_POINT = re.compile(r"[LR]((HDF|FOF|HLX|TIB)[0-3]|D1M0|HE1|PROXFF|ArchHeight)")


def marker_columns(names: Sequence[str], descriptions: Sequence[str] = (), declared: Collection[str] = ()) -> list[int]:
    """The columns that hold markers. `declared` names the points that the file itself calls computed."""
    present = set(names)
    described = {column for column, text in enumerate(descriptions) if _VIRTUAL.match(text)}
    return [
        column
        for column, name in enumerate(names)
        if not (name in declared or column in described or _has_computed_name(name, present))
    ]


def left_out(names: Sequence[str], kept: Sequence[int]) -> tuple[str, ...]:
    return tuple(names[column] for column in sorted(set(range(len(names))) - set(kept)) if names[column])


def _has_computed_name(label: str, present: set[str]) -> bool:
    name = split_name(label)[1]
    subject = label.removesuffix(name)
    if _SEGMENT_AXIS.fullmatch(name):
        # Plug-in Gait writes four points for a segment. Alone, LFOO or RTIP is somebody's marker.
        return all(label[:-1] + axis in present for axis in "OALP")
    if _FOOT_MODEL_POINT.fullmatch(name):
        # LTIB1 is a cluster marker, unless the Oxford Foot Model has left its hindfoot origin too.
        return f"{subject}{name[0]}HDF0" in present
    return bool(_MODEL_OUTPUT.fullmatch(name) or _VIRTUAL.match(name))
