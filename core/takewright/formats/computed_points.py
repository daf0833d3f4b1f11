"""Tells physical markers from the points that gait software computes and stores among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from enum import Enum, auto

from takewright.names import split_name


class PointKind(Enum):
    MARKER = auto()
    CENTRE = auto()  # a joint centre, a segment's origin or a virtual marker: it lies on or in the body
    AXIS = auto()  # any other position, such as the tip of a segment's axis
    QUANTITY = auto()  # no position at all: angles, a force, a moment or a power


_QUANTITY = re.compile(
    r"(\w*[a-z_](Angles|Force|Moment|Power)|[LR]AbsAnkleAngle|[LR]Normali[sz]edGRF)(V|[\W_\d].*)?"
    r"|(?i:.*[\W_](angles|moment|power))"  # a single angle may be the shoulder blade's
)
_WHOLE_BODY = re.compile(r"(?i:cent(re|er)[\W_]?of[\W_]?(mass|pressure)).*")
_JOINT_CENTRE = re.compile(
    r"""
    [LR][._]?[HKASEW]JC([\W_].*)?  # hip, knee, ankle, shoulder, elbow, wrist
    | (?i: (l|r|left|right) [\W_]? (hip|knee|ankle|shoulder|elbow|wrist) [\W_]? (jc|(joint[\W_]?)?cent(er|re).*) )
    """,
    re.VERBOSE,
)
# Cortex starts its virtual markers with V_, but V_Sacral is a real one: a respelling of V.Sacral.
_VIRTUAL = re.compile(r"V_(?!(?i:sacr))|Average between the markers ")
_FOOT_MODEL_POINT = re.compile(r"[LR]((HDF|FOF|HLX|TIB)[0-3]|D1M0|HE1|PROXFF|ArchHeight)")
_SEGMENT_POINT = (
    re.compile(r"(?P<axis>(?i:[oxyz]))[\W_](?P<segment>.{3,})"),  # x_Trunk
    re.compile(r"(?P<segment>.{3,})[\W_](?P<axis>[oxyzOXYZALP])"),  # Trunk_x
    re.compile(r"(?P<segment>.{3,})(?P<axis>[OXYZALP])"),  # PELO
)
_FEWEST_MARKERS = 8  # from which a body can be solved
_FEWEST_CENTRES = 5


def marker_columns(
    names: Sequence[str],
    descriptions: Sequence[str] = (),
    declared: Collection[str] = (),
    quantities: Collection[str] = (),
    seen: Sequence[bool] | None = None,
) -> list[int]:
    """The columns to solve from: the markers, and also the centres if the take is mostly made of those.

    `seen` says which columns ever hold a point. The other arguments are those of `kinds_of`.
    """
    kinds = kinds_of(names, descriptions, declared, quantities)
    count = Counter(kind for column, kind in enumerate(kinds) if seen is None or seen[column])
    # A gait model adds angles, axes or virtual markers, and may have more centres than the markers that it was given.
    texts = (*descriptions, *(split_name(name)[1] for name in names))
    is_model = count[PointKind.QUANTITY] or count[PointKind.AXIS] or any(map(_VIRTUAL.match, texts))
    fewest = _FEWEST_MARKERS if is_model else max(count[PointKind.CENTRE], _FEWEST_MARKERS)
    used = {PointKind.MARKER}
    if count[PointKind.MARKER] < fewest and count[PointKind.CENTRE] >= _FEWEST_CENTRES:
        used.add(PointKind.CENTRE)
    return [column for column, kind in enumerate(kinds) if kind in used]


def kinds_of(
    names: Sequence[str],
    descriptions: Sequence[str] = (),
    declared: Collection[str] = (),
    quantities: Collection[str] = (),
) -> list[PointKind]:
    """The file itself calls the `declared` names computed positions, and the `quantities` no positions."""
    present = set(names)
    of_segments = _segment_points(names)
    described = {column for column, text in enumerate(descriptions) if _VIRTUAL.match(text)}

    def kind(column: int, label: str) -> PointKind:
        name = split_name(label)[1]
        if label in quantities or _QUANTITY.fullmatch(name):
            return PointKind.QUANTITY
        if label in of_segments or _WHOLE_BODY.fullmatch(name):
            return of_segments.get(label, PointKind.AXIS)
        # LTIB1 is a cluster marker, unless the Oxford Foot Model has left its hindfoot origin too.
        if _FOOT_MODEL_POINT.fullmatch(name) and f"{label.removesuffix(name)}{name[0]}HDF0" in present:
            return PointKind.AXIS
        is_centre = label in declared or column in described or _JOINT_CENTRE.fullmatch(name) or _VIRTUAL.match(name)
        return PointKind.CENTRE if is_centre else PointKind.MARKER

    return [kind(column, label) for column, label in enumerate(names)]


def _segment_points(labels: Sequence[str]) -> dict[str, PointKind]:
    """Origins and axes, which come as whole sets. Alone, LFOO or RTIP is somebody's marker."""
    segments: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for label in labels:
        subject, name = split_name(label)
        for found in filter(None, (pattern.fullmatch(name) for pattern in _SEGMENT_POINT)):
            segments[subject, found["segment"]][found["axis"].upper()] = label
        segments[subject, name][""] = label  # the origin may bear the segment's bare name
    kinds: dict[str, PointKind] = {}
    for points in segments.values():
        origin = points.get("O", points.get(""))
        axes = [points[axis] for axis in "XYZ" if axis in points]
        if points.keys() >= set("OALP"):  # Plug-in Gait: origin, anterior, lateral, proximal
            axes = [points[axis] for axis in "ALP"]
        if len(axes) + bool(origin) >= 3:
            kinds |= dict.fromkeys(axes, PointKind.AXIS)
            if origin:
                kinds[origin] = PointKind.CENTRE
    return kinds
