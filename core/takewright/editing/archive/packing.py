"""The container of a part, and what several parts put in it."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from takewright.arrays import Array, as_items
from takewright.errors import TakewrightError
from takewright.findings import Finding

VERSION = 3

Arrays = dict[str, Array]


def pack(header: Any, arrays: Arrays, compress: bool = False) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(
        buffer, "w", zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, compresslevel=1
    ) as file:
        for name, array in arrays.items():
            with file.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
        with file.open("header.json", "w") as entry:
            entry.write(json.dumps({"version": VERSION, "header": header}, default=_plain).encode())
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[Any, Arrays]:
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        document = json.loads(file["header.json"])
        check_version(document["version"])
        return document["header"], {name: file[name] for name in file.files if name != "header.json"}


def check_version(version: int) -> None:
    if version > VERSION:
        raise TakewrightError(f"the take was saved by a newer Takewright (format {version}, not {VERSION}): update it")


def write_points(points: Array) -> Arrays:
    seen = np.isfinite(points[..., 0] + points[..., 1] + points[..., 2])
    samples = points.reshape(-1, 3).compress(seen.ravel(), axis=0).astype(np.float32)
    return {"shape": np.array(seen.shape), "seen": np.packbits(seen), "samples": samples}


def read_points(arrays: Arrays) -> Array:
    seen = read_mask(arrays["seen"], tuple(arrays["shape"]))
    points = np.full((*seen.shape, 3), np.nan, np.float32)
    as_items(points, 2)[seen] = as_items(arrays["samples"].astype(np.float32, "C"), 1)
    return points


def read_mask(bits: Array, shape: tuple[int, ...]) -> Array:
    return np.unpackbits(bits)[: np.prod(shape)].view(bool).reshape(shape)


def write_findings(findings: tuple[Finding, ...]) -> dict[str, Any]:
    return {"findings": [one.to_json() for one in findings]}


def read_findings(header: dict[str, Any]) -> tuple[Finding, ...]:
    return tuple(Finding.from_json(one) for one in header.get("findings", ()))


def _plain(value: np.generic | Array) -> Any:
    return value.tolist()
