"""Fisheye calibrations in Scaramuzza's model: OCamCalib's text file, and the JSON that egocentric data sets use."""

from pathlib import Path
from typing import Any

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.poses.field_files import read_json
from takewright.formats.poses.pose_limits import MAX_CALIBRATION_BYTES, to_floats
from takewright.formats.poses.rows import to_key
from takewright.formats.text.table import NumberReader, opened_lines
from takewright.storage.limits import check_count


def read_calibration(path: Path) -> dict[str, Array]:
    """`to_ray`, `to_radius`, `centre` and `size` as (column, row), and OCamCalib's `affine`: c, d and e."""
    check_count(path.stat().st_size, MAX_CALIBRATION_BYTES, "bytes")
    return _from_json(read_json(path, MAX_CALIBRATION_BYTES)) if path.suffix.lower() == ".json" else _from_text(path)


def _from_json(data: Any) -> dict[str, Array]:
    fields = {to_key(key): value for key, value in data.items()} if isinstance(data, dict) else {}

    def get_field(name: str, *shape: int | str) -> Array:
        if fields.get(name.lower()) is None:
            raise TakewrightError(f"it has no `{name}`")
        return to_floats(fields[name.lower()], f"`{name}`", shape)

    fields["affine"] = fields.get("affine") or [1, 0, 0]
    return {
        "to_ray": get_field("polynomialC2W", "terms"),
        "to_radius": get_field("polynomialW2C", "terms"),
        "centre": get_field("intrinsic", "rows", "columns")[:2, 2:3].ravel(),
        "size": get_field("size", 2),
        "affine": get_field("affine", 3),
    }


def _from_text(path: Path) -> dict[str, Array]:
    reader = NumberReader()
    with opened_lines(path) as lines:
        rows = [reader.read(line, line.text.split()) for line in lines if line.text.lstrip()[:1] in "-+.0123456789"]
    are_counted = all(row[:1] == [len(row) - 1] for row in rows[:2])
    if not are_counted or [len(row) for row in rows[2:]] != [2, 3, 2]:
        raise TakewrightError("it is not OCamCalib's five rows: two counted polynomials, the centre, c d e, the size")
    to_ray, to_radius, centre, affine, size = rows
    fields = {"to_ray": to_ray[1:], "to_radius": to_radius[1:], "centre": centre[::-1], "size": size[::-1]}
    return {name: to_floats(row, name, ("terms",)) for name, row in (fields | {"affine": affine}).items()}
