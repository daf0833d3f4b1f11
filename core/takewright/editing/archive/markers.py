"""The parts that hold a cloud, its labels, its repairs and its review."""

from dataclasses import asdict, astuple
from typing import Any

import numpy as np

from takewright.body.layout import Layout, Marker
from takewright.editing.archive.packing import (
    Arrays,
    read_findings,
    read_mask,
    read_points,
    write_findings,
    write_points,
)
from takewright.editing.session import Labels, Repairs
from takewright.extras import Extras
from takewright.findings import Finding
from takewright.review.verdict import Review
from takewright.source_columns import SourceColumns
from takewright.takes import Convention, LabelledTake, MarkerCloud, Mend
from takewright.tracks import FILL_WEIGHT
from takewright.unworn import Unworn


def write_cloud(cloud: MarkerCloud) -> tuple[Any, Arrays]:
    """In the source's own units and axes, so that a C3D's numbers come back to the bit."""
    extras, analog = cloud.extras.to_plain()
    header = {"rate": cloud.rate, "names": cloud.names, "convention": asdict(cloud.convention), "extras": extras}
    arrays = write_points(cloud.convention.outward(cloud.points)) | analog
    if shared := cloud.shared:
        header["source_names"] = shared.names
        arrays["turns"] = np.stack([shared.columns, shared.starts, shared.stops])
    return header | write_findings(cloud.findings), arrays


def read_cloud(header: Any, arrays: Arrays) -> MarkerCloud:
    convention, extras = Convention(**header["convention"]), Extras.from_plain(header["extras"], arrays)
    points = convention.inward(read_points(arrays))
    shared = SourceColumns(tuple(header["source_names"]), *arrays["turns"]) if "turns" in arrays else None
    return MarkerCloud(
        points, header["rate"], tuple(header["names"]), convention, extras, read_findings(header), shared
    )


def write_labels(labels: Labels) -> tuple[Any, Arrays]:
    take = labels.take
    header = {
        "layout": take.layout.name,
        "layout_markers": [(one.name, one.place, one.tolerance) for one in take.layout.markers],
        "markers": [(one.name, one.place, one.tolerance) for one in take.markers],
        "rigid": take.layout.rigid,
        "owners": take.owners,
        "aliases": labels.aliases,
        "mends": [(mend.was, mend.now, mend.start, mend.stop) for mend in take.mends],
        "unworn": [astuple(group) for group in take.unworn],
    }
    return header | write_findings(take.findings), {
        "columns": take.columns.astype(np.int16 if labels.ghosts.shape[1] < 2**15 else np.int32),
        "confidence": (take.confidence * 250 + 0.5).astype(np.uint8),
        "pinned": np.packbits(labels.pinned),
        "ghosts": np.packbits(labels.ghosts),
    }


def read_labels(header: Any, arrays: Arrays, cloud: MarkerCloud) -> Labels:
    worn, markers = (
        tuple(Marker(name, tuple(place), tolerance) for name, place, tolerance in header[key])
        for key in ("layout_markers", "markers")
    )
    columns, confidence = arrays["columns"], arrays["confidence"] / np.float32(250)
    mends = tuple(Mend(*mend) for mend in header["mends"])
    layout = Layout(header["layout"], worn, tuple(map(tuple, header.get("rigid", ()))))
    owners, findings = tuple(header["owners"]), read_findings(header)
    unworn = tuple(Unworn(kind, reason, count, tuple(names)) for kind, reason, count, names in header.get("unworn", ()))
    take = LabelledTake(cloud, layout, markers, owners, columns, confidence, mends, findings, unworn)
    ghosts = read_mask(arrays["ghosts"], cloud.points.shape[:2])
    return Labels(take, read_mask(arrays["pinned"], columns.shape), ghosts, header.get("aliases", {}))


def write_repairs(repairs: Repairs) -> tuple[Any, Arrays]:
    fills = {"filled": np.packbits(repairs.filled), "weights": repairs.weights[repairs.filled]}
    return None, write_points(repairs.points) | fills


def read_repairs(_: Any, arrays: Arrays) -> Repairs:
    """Version 1 does not say which samples are filled: they are those of unseen markers."""
    points = read_points(arrays)
    filled, weights = np.zeros(points.shape[:2], bool), np.full(points.shape[:2], FILL_WEIGHT, np.float16)
    if "filled" in arrays:
        filled = read_mask(arrays["filled"], filled.shape)
        weights[filled] = arrays["weights"]
    return Repairs(points, filled, weights)


def write_review(review: Review) -> tuple[Any, Arrays]:
    return write_findings(review.problems), {}


def read_review(header: Any, _: Arrays) -> Review:
    """Version 2 holds the rows of the problem list, which have no grade, apart from the verdict's findings."""
    if "problems" not in header:
        return Review(read_findings(header))
    rows = []
    for row in header["problems"]:
        names = row.pop("names")
        rows.append(Finding.from_json(row | {"kind": row["kind"].lower(), "grade": "good", "markers": names}))
    return Review((*read_findings(header["verdict"] or {}), *rows))
