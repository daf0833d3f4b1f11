import numpy as np
import pytest

from takewright import MarkerCloud, TakewrightError
from takewright.editing.timecode import hour_of, start_frame
from takewright.extras import Extras


def start(timecode, frame_rate, origin=None):
    cloud = MarkerCloud(np.zeros((1, 1, 3)), 4 * frame_rate, extras=Extras(1, timecode))
    return start_frame(cloud, frame_rate, origin or hour_of(timecode))


@pytest.mark.parametrize(
    ("timecode", "frame_rate", "frame"),
    [
        ("10:01:02:03", 24, 1491),
        ("10:01:02:03", 24 / 1.001, 1491),
        ("00:00:00:01.2", 30, 1.5),
        ("07:01:00;02", 30 / 1.001, 1800),
        ("07:10:00;00", 30 / 1.001, 17982),
    ],
)
def test_frames_are_counted_from_the_hour(timecode, frame_rate, frame):
    assert start(timecode, frame_rate) == frame


@pytest.mark.parametrize(
    ("timecode", "origin", "words"),
    [
        ("01:00:00:29", None, "scene's rate"),
        ("01:00:00:00", "noon", "not a timecode"),
        ("14:00:00:00", "0:00:00:0", "far"),
    ],
)
def test_what_cannot_be_placed_says_why(timecode, origin, words):
    with pytest.raises(TakewrightError, match=words):
        start(timecode, 24, origin)
