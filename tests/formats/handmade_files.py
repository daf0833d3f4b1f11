"""Small C3D and TRC files, built without the product's writer so that each fault can be put in."""

import struct

import numpy as np

INTEL, DEC, MIPS = 84, 85, 86


def some_points(frames=6, columns=3):
    """Positive multiples of a quarter, which every number type holds exactly."""
    return np.random.default_rng(0).integers(1, 8000, (frames, columns, 3)) / 4


def c3d_bytes(points, *, processor=INTEL, scale=-1.0, analog=0, first=1, residuals=0, header=(), extra=(), pad=True):
    """`header` overrides fields of the header block; `extra` adds parameters, or removes them with None."""
    frames, columns, _ = points.shape
    parameters = {
        "POINT:USED": [columns],
        "POINT:SCALE": [scale],
        "POINT:RATE": [120.0],
        "POINT:UNITS": ["mm"],
        "POINT:LABELS": [f"M{column}" for column in range(min(columns, 255))],
    } | dict(extra)
    section = _padded(bytes([1, 80, 1, processor]) + _records(parameters, processor) + bytes(2))
    fields = {"columns": columns, "last": (first + frames - 1) & 0xFFFF, "scale": scale, "rate": 120.0}
    fields |= {"data_block": 2 + len(section) // 512} | dict(header)
    block = (
        bytes([2, 80])
        + _words([fields["columns"], analog, first & 0xFFFF, fields["last"], 0], processor)
        + _floats([fields["scale"]], processor)
        + _words([fields["data_block"], 1], processor)
        + _floats([fields["rate"]], processor)
    )
    samples = np.zeros((frames, columns, 4))
    samples[..., :3], samples[..., 3] = points / (scale if scale > 0 else 1), residuals
    numbers = np.c_[samples.reshape(frames, 4 * columns), np.full((frames, analog), 7)]
    data = (_floats if scale < 0 else _words)(numbers, processor)
    return _padded(block) + section + (_padded(data) if pad else data)


def trc_rows(points, names=("LFHD", "RFHD", "C7"), first=1):
    frames = len(points)
    return [
        ["PathFileType", "4", "(X/Y/Z)", "take.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units", "OrigDataRate"],
        ["100.00", "100.00", str(frames), str(len(names)), "mm", "100.00"],
        ["Frame#", "Time", *(cell for name in names for cell in (name, "", ""))],
        ["", "", *(f"{axis}{number + 1}" for number in range(len(names)) for axis in "XYZ")],
        [],
        *(
            [str(first + frame), f"{frame / 100:.3f}", *("" if np.isnan(value) else f"{value:.3f}" for value in row)]
            for frame, row in enumerate(points.reshape(frames, -1))
        ),
    ]


def trc_text(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def _records(parameters, processor):
    groups = list(dict.fromkeys(key.split(":")[0] for key in parameters))
    records = [(-number, group, b"") for number, group in enumerate(groups, 1)]
    for key, values in parameters.items():
        if values is not None:
            group, name = key.split(":")
            records.append((groups.index(group) + 1, name, _value(values, processor)))
    return b"".join(
        struct.pack("2b", len(name), group) + name.encode() + _words([len(value) + 3], processor) + value + b"\0"
        for group, name, value in records
    )


def _value(values, processor):
    if isinstance(values, bytes):
        return values
    if isinstance(values[0], str):
        width = max(len(text.encode()) for text in values)
        return bytes([255, 2, width, len(values)]) + b"".join(text.encode().ljust(width) for text in values)
    size, encode = (4, _floats) if isinstance(values[0], float) else (2, _words)
    return bytes([size, 1, len(values)]) + encode(values, processor)


def _words(values, processor):
    return np.rint(values).astype(int).astype(">u2" if processor == MIPS else "<u2").tobytes()


def _floats(values, processor):
    if processor == DEC:
        return (4 * np.asarray(values)).astype("<f4").view("<u2").reshape(-1, 2)[:, ::-1].tobytes()
    return np.asarray(values, ">f4" if processor == MIPS else "<f4").tobytes()


def _padded(data):
    return data + bytes(-len(data) % 512)
