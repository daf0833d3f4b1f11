"""Tells physical markers from the points that gait software computes and stores among them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from enum import Enum, auto

import numpy as np

from takewright.arrays import Array
from takewright.body.nomenclature.reading import read_name
from takewright.names import is_anonymous, split_name


class PointKind(Enum):
    MARKER = auto()
    CENTRE = auto()  # a joint centre, a segment's origin or a virtual marker: it lies on or in the body
    AXIS = auto()  # any other position, such as the tip of a segment's axis
    QUANTITY = auto()  # no position at all: angles, a force, a moment or a power


_QUANTITY = re.compile(
    r"(\w*[a-z_](Angles|Force|Moment|Power)|[LR]AbsAnkleAngle|[LR]Normali[sz]edGRF)(V|[\W_\d].*)?"
    r"|(?i:.*[\W_](angles|moment|power))"  # a single angle may be the shoulder blade's
)
_WHOLE_BODY = re.compile(r"(?i:cent(re|er)[\W_]?of[\W_]?(mass|pressure)).*|(\w*[a-z_])?C[Oo][MP]([\W_].*)?")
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
    re.compile(r"(?i:axis[\W_]?(?=[xyz])|(?=origin))(?P<axis>.)(?i:rigin)?[\W_]?(?P<segment>.{3,})"),  # AXISXTrunk
    re.compile(r"(?P<segment>.{3,})[\W_](?P<axis>[oxyzOXYZALP])"),  # Trunk_x
    re.compile(r"(?P<segment>.{3,})(?P<axis>[OXYZALP])"),  # PELO
)
_FEWEST_MARKERS = 8  # from which a body can be solved
_FEWEST_CENTRES = 5
_OUTPUT_SHARE = 0.25  # of a stretch of columns
SAMPLE_FRAMES = 50  # enough to show that a coordinate is always zero


def marker_columns(
    names: Sequence[str],
    descriptions: Sequence[str] = (),
    declared: Collection[str] = (),
    quantities: Collection[str] = (),
    seen: Sequence[bool] | None = None,
    points: Array | None = None,
) -> list[int]:
    """The columns to solve from: the markers, and also the centres if the take is mostly made of those.

    `seen` says which columns ever hold a point, and `points` (frames, columns, 3) are some of their values. The other
    arguments are those of `kinds_of`.
    """
    kinds = kinds_of(names, descriptions, declared, quantities)
    filled = [column for column in range(len(names)) if seen is None or seen[column]]
    is_flat = np.zeros(len(names), bool) if points is None else _has_zero_coordinate(points)
    subjects: dict[str, list[int]] = defaultdict(list)
    for column in filled:
        if not is_anonymous(names[column]):
            subjects[split_name(names[column])[0]].append(column)
    for columns in subjects.values():
        for column in _find_appended(columns, names, kinds, is_flat):
            kinds[column] = PointKind.AXIS
    count = Counter(kinds[column] for column in filled)
    # A gait model adds angles, axes or virtual markers, and may have more centres than the markers that it was given.
    texts = (*descriptions, *(split_name(name)[1] for name in names))
    is_model = count[PointKind.QUANTITY] or count[PointKind.AXIS] or any(map(_VIRTUAL.match, texts))
    fewest = _FEWEST_MARKERS if is_model else max(count[PointKind.CENTRE], _FEWEST_MARKERS)
    used = {PointKind.MARKER}
    if count[PointKind.MARKER] < fewest and count[PointKind.CENTRE] >= _FEWEST_CENTRES:
        used.add(PointKind.CENTRE)
    return [column for column, kind in enumerate(kinds) if kind in used]


def _has_zero_coordinate(points: Array) -> Array:
    """(columns,): nothing that is measured has an X, Y or Z of exactly zero throughout."""
    largest = np.fmax.reduce(np.abs(points), initial=-1)
    return (largest == 0).any(1) & (largest > 0).any(1)


def _find_appended(columns: list[int], names: Sequence[str], kinds: Sequence[PointKind], is_flat: Array) -> list[int]:
    """Those of one subject's columns that only pass for markers, since nobody knows every name of a model's outputs.

    Software stores the markers together, and appends its outputs. So after the markers, a stretch that is largely
    outputs is outputs throughout, unless the rest of it is named as markers are.
    """
    is_output = [kinds[column] in (PointKind.AXIS, PointKind.QUANTITY) or is_flat[column] for column in columns]
    markers_before = np.cumsum([kinds[column] is PointKind.MARKER and not is_flat[column] for column in columns])
    ends = np.flatnonzero(is_output & (markers_before >= _FEWEST_MARKERS))
    if not len(ends) or np.mean(is_output[ends[0] :]) < _OUTPUT_SHARE:
        return []
    doubtful = [column for column in columns[ends[0] :] if kinds[column] is PointKind.MARKER]
    meanings = [read_name(names[column]) for column in doubtful]
    like_markers = sum(
        one.is_object or (one.site is not None and one.strays < 2 and not one.is_centre) for one in meanings
    )
    return doubtful if 2 * like_markers < len(doubtful) else []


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
