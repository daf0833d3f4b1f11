"""Small files of each format, built without the product's writer so that each fault can be put in."""

import struct

import numpy as np

INTEL, DEC, MIPS = 84, 85, 86


def some_points(frames=6, columns=3):
    """Positive multiples of a quarter, which every number type holds exactly."""
    return np.random.default_rng(0).integers(1, 8000, (frames, columns, 3)) / 4


def c3d_bytes(points, *, processor=INTEL, scale=-1.0, analog=0, first=1, residuals=0, header=(), extra=(), pad=True):
    """`header` overrides fields of the header block; `extra` adds parameters, or removes them with None.

    `analog` is the number of samples in a frame, or the samples themselves.
    """
    frames, columns, _ = points.shape
    analog = np.full((frames, analog), 7) if isinstance(analog, int) else analog.reshape(frames, -1)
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
        + _words([fields["columns"], analog.shape[1], first & 0xFFFF, fields["last"], 0], processor)
        + _floats([fields["scale"]], processor)
        + _words([fields["data_block"], 1], processor)
        + _floats([fields["rate"]], processor)
    )
    if events := fields.get("events"):
        block = block.ljust(298, b"\0") + _words([12345, len(events), 0], processor)
        block = (block + _floats(list(events.values()), processor)).ljust(396, b"\0")
        block += b"".join(label.encode().ljust(4) for label in events)
    samples = np.zeros((frames, columns, 4))
    samples[..., :3], samples[..., 3] = points / (scale if scale > 0 else 1), residuals
    numbers = np.c_[samples.reshape(frames, 4 * columns), analog]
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
            [str(first + frame), f"{frame / 100:.3f}", *_cells(row)]
            for frame, row in enumerate(points.reshape(frames, -1))
        ),
    ]


def trc_text(rows):
    return table_text(rows, "\t")


def table_text(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def motive_rows(points, names=("LFHD", "RFHD", "C7"), first=1):
    """A bone and the model's idea of the first marker come before the measured markers."""
    columns = [("Bone", "Hip", "Rotation", axis) for axis in "XYZW"]
    columns += [("Bone", "Hip", "Position", axis) for axis in "XYZ"]
    columns += [("Bone Marker", names[0], "Position", axis) for axis in "XYZ"]
    columns += [("Marker", name, "Position", axis) for name in names for axis in "XYZ"]
    kinds, labels, quantities, axes = zip(*columns, strict=True)
    settings = {"Format Version": "1.23", "Take Notes": "", "Capture Frame Rate": "200.0", "Export Frame Rate": "100.0"}
    settings |= {"Total Exported Frames": str(len(points)), "Length Units": "Millimeters"}
    return [
        [cell for pair in settings.items() for cell in pair],
        [],
        ["", "Type", *kinds],
        ["", "Name", *labels],
        ["", "ID", *["A1"] * len(columns)],
        ["", "", *quantities],
        ["Frame", "Time (Seconds)", *axes],
        *([*row[:2], *["0.500"] * 10, *row[2:]] for row in trc_rows(points, first=first)[6:]),
    ]


def vicon_rows(points, names=("LFHD", "RFHD", "C7"), first=1):
    return [
        ["Events"],
        ["100"],
        ["Subject", "Context", "Name", "Time (s)", "Description"],
        ["Ann", "Left", "Foot Strike", f"{(first + 1) / 100:.3f}", "The heel lands"],
        [],
        ["Devices"],
        ["1000"],
        ["", "", "Plate"],
        ["Frame", "Sub Frame", "Fx"],
        ["1", "0", "2.500"],
        [],
        ["Trajectories"],
        ["100"],
        ["", "", *(cell for name in names for cell in (name, "", ""))],
        ["Frame", "Sub Frame", *"XYZ" * len(names)],
        ["", "", *["mm"] * 3 * len(names)],
        *([row[0], "0", *row[2:]] for row in trc_rows(points, first=first)[6:]),
    ]


def qualisys_rows(points, names=("LFHD", "RFHD", "C7"), first=1):
    return [
        ["NO_OF_FRAMES", str(len(points))],
        ["NO_OF_MARKERS", str(len(names))],
        ["FREQUENCY", "100"],
        ["DATA_INCLUDED", "3D"],
        ["EVENT", "Foot Strike", str(first + 2), f"{(first + 1) / 100:.3f}"],
        ["MARKER_NAMES", *names],
        ["TRAJECTORY_TYPES", *["Measured"] * len(names)],
        ["Frame", "Time", *(f"{name} {axis}" for name in names for axis in "XYZ"), ""],
        *trc_rows(np.nan_to_num(points), first=first)[6:],
    ]


def bvh_text(channels):
    """`channels` is (frames, 9)."""
    return (
        "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\n"
        "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n"
        "JOINT Spine\n{\nOFFSET 0 10.5 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n"
        "End Site\n{\nOFFSET 0 20 0\n}\n}\n}\n"
        f"MOTION\nFrames: {len(channels)}\nFrame Time: 0.01\n" + table_text(map(_cells, channels), " ")
    )


def _cells(numbers):
    return ["" if np.isnan(value) else f"{value:.3f}" for value in numbers]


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
