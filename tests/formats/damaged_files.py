"""A sample of each format, and what must hold however it is damaged. The property tests and the fuzzer share them."""

import warnings
from contextlib import suppress
from dataclasses import replace

import handmade_files as made
import numpy as np

from takewright.errors import TakewrightError
from takewright.formats.bvh.reader import read_bvh
from takewright.formats.c3d.writer import encode_c3d
from takewright.formats.markers.reading import read_recording, summarise
from takewright.formats.text.trc import encode_trc
from takewright.storage import limits

POINTS = made.some_points(12)
_EXTRAS = {
    "TRIAL:ACTUAL_END_FIELD": [12, 0],
    "POINT:LONG_FRAMES": [12.0],
    "ANALOG:USED": [2],
    "ANALOG:OFFSET": [1.0, 2.0],
    "EVENT:USED": [1],
    "EVENT:LABELS": ["Go"],
    "EVENT:TIMES": [0.0, 0.05],
    "EVENT:ICON_IDS": [1],
    "TIMECODE:TIMECODES": [1, 2, 3, 4],
    "TIMECODE:SUBFRAME": [1],
    "SUBJECTS:USES_PREFIXES": [1],
    "SUBJECTS:NAMES": ["Ann"],
    "SUBJECTS:LABEL_PREFIXES": ["Ann_"],
}
SAMPLES = {
    "intel.c3d": made.c3d_bytes(POINTS, analog=4, extra=_EXTRAS),
    "dec.c3d": made.c3d_bytes(POINTS, processor=made.DEC, analog=2, header={"events": {"RHS": 0.05}}),
    "mips.c3d": made.c3d_bytes(POINTS, processor=made.MIPS, scale=0.25),
    "take.trc": made.trc_text(made.trc_rows(POINTS)).encode(),
    "motive.csv": made.table_text(made.motive_rows(POINTS)).encode(),
    "vicon.csv": made.table_text(made.vicon_rows(POINTS)).encode(),
    "qualisys.tsv": made.trc_text(made.qualisys_rows(POINTS)).encode(),
    "take.bvh": made.bvh_text(POINTS.reshape(12, 9)).encode(),
}


def read_or_refuse(path, data):
    """A valid recording or motion, or None after a one-line error that names the file."""
    path.unlink(missing_ok=True)  # overwriting makes some file systems wait for the disk
    path.write_bytes(data)
    read, check = (read_bvh, _check_motion) if path.suffix == ".bvh" else (read_recording, _check_recording)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".* is cut short")
        try:
            result = read(path)
        except TakewrightError as error:
            assert path.name in str(error) and len(str(error).splitlines()) == 1
            return None
        assert limits.is_rate(result.rate)
        check(result)
    return result


def _check_recording(recording):
    assert recording.points.shape[1:] == (len(recording.names), 3)
    unseen = ~np.isfinite(recording.points)
    assert (unseen.any(-1) == np.isnan(recording.points).all(-1)).all() and not unseen.all()
    assert recording.extras.frames == len(recording.points)
    assert dict(summarise(recording))["Markers"]
    assert encode_trc(replace(recording, units="mm")).count(b"\n") == 6 + len(recording.points)
    with suppress(TakewrightError):  # a name may be too long for the format
        assert len(encode_c3d(recording)) > 16 * unseen[..., 0].size


def _check_motion(motion):
    assert motion.rotations.shape == (len(motion.root), len(motion.skeleton.names), 3, 3)
    assert len(motion.root) and np.isfinite(motion.joints).all() and np.isfinite(motion.skeleton.tails).all()
