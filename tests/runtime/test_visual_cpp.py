"""tests/windows tries the real libraries."""

import struct

import pytest

from takewright import TakewrightError
from takewright.runtime import devices
from takewright.runtime.visual_cpp import check_version


def resource(major, minor):
    return bytes(40) + struct.pack("<IIII", 0xFEEF04BD, 0x10000, major << 16 | minor, 30139 << 16)


def test_only_a_runtime_before_14_38_is_refused():
    for accepted in (resource(14, 38), resource(15, 0), b""):
        check_version(accepted, "new.dll")
    with pytest.raises(TakewrightError, match=r"old\.dll is 14\.36, and 14\.38 is needed"):
        check_version(resource(14, 36), "old.dll")


@pytest.mark.filterwarnings("error")
def test_an_old_runtime_is_not_blamed_on_the_gpu(monkeypatch):
    monkeypatch.setattr(devices, "_state", devices._State())
    monkeypatch.setattr(devices, "check_visual_cpp", lambda: check_version(resource(14, 29), "old.dll"))
    devices.onnx_runtime.cache_clear()
    with pytest.raises(TakewrightError, match="Visual C"):
        devices.current()
