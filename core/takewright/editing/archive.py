"""A session as a few byte strings, its parts. Each is a zip of a JSON header and .npy arrays; nothing is pickled.

Files that artists have saved hold these parts. A change to them needs a new VERSION, and code that reads the old.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.body.layout import Layout, Marker
from takewright.editing.session import Labels, PropPath, Refined, Session
from takewright.editing.solved import SERIES, Solved
from takewright.errors import TakewrightError
from takewright.extras import Extras
from takewright.motion import Skeleton
from takewright.takes import Convention, LabelledTake, MarkerCloud, Mend

VERSION = 1
# Those of a steady size come first: Blender's undo shares memory only while the bytes before stay in step.
PARTS = ("cloud", "ego", "refined", "solves", "props", "repairs", "labels")

Arrays = dict[str, Array]
_BONE_ARRAYS = ("parents", "heads", "tails", "soles")
_SOLVE_FIELDS = ("owner", "name", "calibration", "rate", "start", "floor")


def pack(header: Any, arrays: Arrays, compress: bool = False) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(
        buffer, "w", zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, compresslevel=1
    ) as file:
        for name, array in arrays.items():
            with file.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)
        with file.open("header.json", "w") as entry:
            entry.write(json.dumps({"version": VERSION, "header": header}).encode())
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[Any, Arrays]:
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        document = json.loads(file["header.json"])
        check_version(document["version"])
        return document["header"], {name: file[name] for name in file.files if name != "header.json"}


def check_version(version: int) -> None:
    if version > VERSION:
        raise TakewrightError(f"the take was saved by a newer Takewright (format {version}, not {VERSION}): update it")


def encode_changes(session: Session, earlier: Session | None = None) -> dict[str, bytes]:
    """The parts that differ from those of `earlier`. A part that holds nothing is empty."""
    parts = {}
    for name in PARTS:
        value = getattr(session, name)
        if earlier is None or value is not getattr(earlier, name):
            absent = value is None or (isinstance(value, tuple) and not value)
            parts[name] = b"" if absent else pack(*_CODECS[name][0](value), compress=name == "labels")
    return parts


def decode_changes(parts: Mapping[str, bytes], earlier: Session | None = None) -> Session:
    """`earlier` with these parts in place of its own. Without it, the cloud must be among them."""
    try:
        cloud = earlier.cloud if earlier and "cloud" not in parts else _read_cloud(*unpack(parts["cloud"]))
        blank, values = Session(cloud), {}
        for name in parts.keys() - {"cloud"}:
            values[name] = _CODECS[name][1](*unpack(parts[name]), cloud) if parts[name] else getattr(blank, name)
        return replace(earlier or blank, cloud=cloud, **values)
    except (KeyError, ValueError, TypeError, IndexError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise TakewrightError("the take's stored data is damaged: import its markers again") from error


def _write_points(points: Array) -> Arrays:
    seen = np.isfinite(points[..., 0] + points[..., 1] + points[..., 2])
    samples = points.reshape(-1, 3).compress(seen.ravel(), axis=0).astype(np.float32)
    return {"shape": np.array(seen.shape), "seen": np.packbits(seen), "samples": samples}


def _read_points(arrays: Arrays) -> Array:
    seen = _read_mask(arrays["seen"], tuple(arrays["shape"]))
    points = np.full((*seen.shape, 3), np.nan, np.float32)
    points.view("V12")[seen, 0] = arrays["samples"].astype(np.float32).view("V12")[:, 0]  # whole points copy faster
    return points


def _read_mask(bits: Array, shape: tuple[int, ...]) -> Array:
    return np.unpackbits(bits)[: np.prod(shape)].view(bool).reshape(shape)


def _write_cloud(cloud: MarkerCloud) -> tuple[Any, Arrays]:
    """In the source's own units and axes, so that a C3D's numbers come back to the bit."""
    extras, analog = cloud.extras.to_plain()
    header = {"rate": cloud.rate, "names": cloud.names, "convention": asdict(cloud.convention), "extras": extras}
    return header, _write_points(cloud.convention.outward(cloud.points)) | analog


def _read_cloud(header: Any, arrays: Arrays, _: MarkerCloud | None = None) -> MarkerCloud:
    convention, extras = Convention(**header["convention"]), Extras.from_plain(header["extras"], arrays)
    points = convention.inward(_read_points(arrays))
    return MarkerCloud(points, header["rate"], tuple(header["names"]), convention, extras)


def _write_labels(labels: Labels) -> tuple[Any, Arrays]:
    take = labels.take
    header = {
        "layout": take.layout.name,
        "layout_markers": [(one.name, one.place, one.tolerance) for one in take.layout.markers],
        "markers": [(one.name, one.place, one.tolerance) for one in take.markers],
        "owners": take.owners,
        "mends": [(mend.was, mend.now, mend.start, mend.stop) for mend in take.mends],
    }
    return json.loads(json.dumps(header, default=float)), {
        "columns": take.columns.astype(np.int16 if labels.ghosts.shape[1] < 2**15 else np.int32),
        "confidence": (take.confidence * 250 + 0.5).astype(np.uint8),
        "pinned": np.packbits(labels.pinned),
        "ghosts": np.packbits(labels.ghosts),
    }


def _read_labels(header: Any, arrays: Arrays, cloud: MarkerCloud) -> Labels:
    worn, markers = (
        tuple(Marker(name, tuple(place), tolerance) for name, place, tolerance in header[key])
        for key in ("layout_markers", "markers")
    )
    columns, confidence = arrays["columns"], arrays["confidence"] / np.float32(250)
    mends = tuple(Mend(*mend) for mend in header["mends"])
    layout, owners = Layout(header["layout"], worn), tuple(header["owners"])
    take = LabelledTake(cloud, layout, markers, owners, columns, confidence, mends)
    ghosts = _read_mask(arrays["ghosts"], cloud.points.shape[:2])
    return Labels(take, _read_mask(arrays["pinned"], columns.shape), ghosts)


def _write_solves(solves: tuple[Solved, ...]) -> tuple[Any, Arrays]:
    header = []
    arrays: Arrays = {}
    for index, solved in enumerate(solves):
        header.append({name: getattr(solved, name) for name in _SOLVE_FIELDS} | {"bones": solved.skeleton.names})
        arrays |= {f"{index}/rest/{name}": getattr(solved.skeleton, name) for name in _BONE_ARRAYS}
        arrays |= {f"{index}/{name}": getattr(solved, name) for name in SERIES}
    return header, arrays


def _read_solves(header: Any, arrays: dict[str, Any], _: MarkerCloud) -> tuple[Solved, ...]:
    return tuple(
        Solved(
            skeleton=Skeleton(tuple(row["bones"]), *(arrays[f"{index}/rest/{name}"] for name in _BONE_ARRAYS)),
            **{name: row[name] if name in row else arrays[f"{index}/{name}"] for name in (*_SOLVE_FIELDS, *SERIES)},
        )
        for index, row in enumerate(header)
    )


def _write_props(props: tuple[PropPath, ...]) -> tuple[Any, Arrays]:
    poses = {str(index): np.c_[prop.places, prop.turns].astype(np.float32) for index, prop in enumerate(props)}
    return [(prop.name, prop.start) for prop in props], poses


def _read_props(header: Any, arrays: Arrays, _: MarkerCloud) -> tuple[PropPath, ...]:
    poses = [arrays[str(index)] for index in range(len(header))]
    return tuple(
        PropPath(name, start, pose[:, :3], pose[:, 3:]) for (name, start), pose in zip(header, poses, strict=True)
    )


def _write_refined(refined: Refined) -> tuple[Any, Arrays]:
    header, arrays = _write_solves((refined.free,))
    return header, arrays | {"before": refined.before.astype(np.float32), "after": refined.after.astype(np.float32)}


def _read_refined(header: Any, arrays: Arrays, cloud: MarkerCloud) -> Refined:
    return Refined(arrays["before"], arrays["after"], *_read_solves(header, arrays, cloud))


_CODECS: dict[str, tuple[Callable[..., tuple[Any, Arrays]], Callable[..., Any]]] = {
    "cloud": (_write_cloud, _read_cloud),
    "ego": (lambda arrays: (None, arrays), lambda _, arrays, __: arrays),
    "refined": (_write_refined, _read_refined),
    "solves": (_write_solves, _read_solves),
    "props": (_write_props, _read_props),
    "repairs": (lambda points: (None, _write_points(points)), lambda _, arrays, __: _read_points(arrays)),
    "labels": (_write_labels, _read_labels),
}
