"""The parts that hold the solves and the props."""

from typing import Any

import numpy as np

from takewright.editing.archive.packing import Arrays, read_findings, write_findings
from takewright.editing.performance import PERFORMANCE_SERIES, Performance, StoredPin
from takewright.editing.props import PropPath
from takewright.editing.solved import ALL_CONTACTS, SERIES, Solved
from takewright.hands import HandPose
from takewright.motion import Skeleton

_BONE_ARRAYS = ("parents", "heads", "tails", "soles")
_SOLVE_FIELDS = ("owner", "name", "calibration", "rate", "start", "floor")
_PERFORMANCE_FIELDS = ("recipe", "bone_map", "rate", "floor", "scale", "prop_scale")
_PROP_ARRAYS = ("columns", "carried")
_STORED_AS = {name: name for name in SERIES} | {
    "rotations": "turns",
    "model_markers": "spots",
    "residuals_mm": "misses",
}


def write_solves(solves: tuple[Solved, ...]) -> tuple[Any, Arrays]:
    header = []
    arrays: Arrays = {}
    for index, solved in enumerate(solves):
        row = {name: getattr(solved, name) for name in _SOLVE_FIELDS} | write_findings(solved.findings)
        row |= {"bones": solved.skeleton.names, "pins": solved.pins, "hands": solved.hands}
        arrays |= _arrays(solved.skeleton, _BONE_ARRAYS, f"{index}/rest")
        series = {stored: getattr(solved, name) for name, stored in _STORED_AS.items()}
        arrays |= {f"{index}/{stored}": values for stored, values in series.items() if values is not None}
        if played := solved.character:
            row["character"] = {name: getattr(played, name) for name in (*_PERFORMANCE_FIELDS, "driven")}
            row["character"]["bones"] = played.skeleton.names
            arrays |= _arrays(played.skeleton, _BONE_ARRAYS, f"{index}/character/rest")
            arrays |= _arrays(played, PERFORMANCE_SERIES, f"{index}/character")
        header.append(row)
    return header, arrays


def read_solves(header: Any, arrays: Arrays) -> tuple[Solved, ...]:
    return tuple(_read_solve(row, arrays, index) for index, row in enumerate(header))


def write_props(props: tuple[PropPath, ...]) -> tuple[Any, Arrays]:
    arrays: Arrays = {}
    for index, prop in enumerate(props):
        arrays[str(index)] = np.c_[prop.positions, prop.quaternions].astype(np.float32)
        arrays |= _arrays(prop, _PROP_ARRAYS, str(index))
    return [(prop.name, prop.start, prop.text, prop.is_defined) for prop in props], arrays


def read_props(header: Any, arrays: Arrays) -> tuple[PropPath, ...]:
    props = []
    for index, (name, start, *definition) in enumerate(header):  # version 1 has no definitions
        pose = arrays[str(index)]
        extra: dict[str, Any] = {key: arrays.get(f"{index}/{key}") for key in _PROP_ARRAYS}
        props.append(PropPath(name, start, pose[:, :3], pose[:, 3:], *definition, **extra))
    return tuple(props)


def _arrays(owner: object, names: tuple[str, ...], folder: str) -> Arrays:
    return {f"{folder}/{name}": values for name in names if (values := getattr(owner, name)) is not None}


def _read_skeleton(row: dict[str, Any], arrays: Arrays, folder: str) -> Skeleton:
    parents, heads, tails = (arrays[f"{folder}/rest/{name}"] for name in _BONE_ARRAYS[:3])
    return Skeleton(tuple(row["bones"]), parents, heads, tails, arrays.get(f"{folder}/rest/soles"))


def _read_solve(row: dict[str, Any], arrays: dict[str, Any], index: int) -> Solved:
    series: dict[str, Any] = {
        name: arrays.get(f"{index}/{key}") if name in ("body", "exact") else arrays[f"{index}/{key}"]
        for name, key in _STORED_AS.items()
    }
    # Version 1 has contacts for the feet alone.
    series["forced"] = np.pad(series["forced"], [(0, 0), (0, len(ALL_CONTACTS) - series["forced"].shape[1])])
    if series["exact"] is None:  # before version 3, every lock was exact
        series["exact"] = series["locked"].copy()
    character = row.get("character") and Performance(
        skeleton=_read_skeleton(row["character"], arrays, f"{index}/character"),
        driven=tuple(row["character"]["driven"]),
        **{name: row["character"][name] for name in _PERFORMANCE_FIELDS},
        **{name: arrays[f"{index}/character/{name}"] for name in PERFORMANCE_SERIES},
    )
    return Solved(
        skeleton=_read_skeleton(row, arrays, str(index)),
        **{name: row[name] for name in _SOLVE_FIELDS},
        **series,
        findings=read_findings(row),
        pins=tuple(StoredPin(*pin) for pin in row.get("pins", ())),
        hands=None if row.get("hands") is None else tuple(HandPose(*held) for held in row["hands"]),
        character=character,
    )
