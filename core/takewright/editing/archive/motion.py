"""The parts that hold the solves and the props."""

from typing import Any

import numpy as np

from takewright.editing.archive.packing import Arrays, read_findings, write_findings
from takewright.editing.props import PropPath
from takewright.editing.solved import SERIES, Solved
from takewright.motion import Skeleton

_BONE_ARRAYS = ("parents", "heads", "tails", "soles")
_SOLVE_FIELDS = ("owner", "name", "calibration", "rate", "start", "floor")
_STORED_AS = {name: name for name in SERIES} | {
    "rotations": "turns",
    "model_markers": "spots",
    "residuals_mm": "misses",
}


def write_solves(solves: tuple[Solved, ...]) -> tuple[Any, Arrays]:
    header = []
    arrays: Arrays = {}
    for index, solved in enumerate(solves):
        row = {name: getattr(solved, name) for name in _SOLVE_FIELDS}
        header.append(row | {"bones": solved.skeleton.names} | write_findings(solved.findings))
        arrays |= {f"{index}/rest/{name}": getattr(solved.skeleton, name) for name in _BONE_ARRAYS}
        arrays |= {f"{index}/{stored}": getattr(solved, name) for name, stored in _STORED_AS.items()}
    return header, arrays


def read_solves(header: Any, arrays: dict[str, Any]) -> tuple[Solved, ...]:
    return tuple(
        Solved(
            skeleton=Skeleton(tuple(row["bones"]), *(arrays[f"{index}/rest/{name}"] for name in _BONE_ARRAYS)),
            **{name: row[name] for name in _SOLVE_FIELDS},
            **{name: arrays[f"{index}/{stored}"] for name, stored in _STORED_AS.items()},
            findings=read_findings(row),
        )
        for index, row in enumerate(header)
    )


def write_props(props: tuple[PropPath, ...]) -> tuple[Any, Arrays]:
    poses = {str(index): np.c_[prop.positions, prop.quaternions].astype(np.float32) for index, prop in enumerate(props)}
    return [(prop.name, prop.start) for prop in props], poses


def read_props(header: Any, arrays: Arrays) -> tuple[PropPath, ...]:
    poses = [arrays[str(index)] for index in range(len(header))]
    return tuple(
        PropPath(name, start, pose[:, :3], pose[:, 3:]) for (name, start), pose in zip(header, poses, strict=True)
    )
