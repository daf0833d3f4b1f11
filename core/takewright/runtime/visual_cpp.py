"""ONNX Runtime uses the Visual C++ runtime that Windows gives it, and with an old one the process dies at once."""

import ctypes
import struct
import sys

from takewright.errors import TakewrightError

LIBRARY = "msvcp140.dll"
OLDEST = (14, 38)  # the oldest that is known to work; 14.29 crashes
_REMEDY = "install the latest Visual C++ Redistributable from Microsoft, then start again"


def check_visual_cpp() -> None:
    """On Windows, raises a TakewrightError if this process's C++ runtime is missing or too old for ONNX Runtime."""
    if sys.platform == "win32":
        try:
            library = ctypes.WinDLL(LIBRARY)  # the same search as an import's, so the same file
        except OSError as error:
            raise TakewrightError(f"the Visual C++ runtime ({LIBRARY}) is missing: {_REMEDY}") from error
        path = ctypes.create_unicode_buffer(32768)
        ctypes.WinDLL("kernel32").GetModuleFileNameW(ctypes.c_void_p(library._handle), path, len(path))
        files = ctypes.WinDLL("version")
        resource = ctypes.create_string_buffer(files.GetFileVersionInfoSizeW(path, None))
        files.GetFileVersionInfoW(path, 0, len(resource), resource)
        check_version(resource.raw, path.value)


def check_version(resource: bytes, path: str) -> None:
    """`resource` is the library's VS_VERSIONINFO. One that states no version is given the benefit of the doubt."""
    _, found, fixed_file_info = resource.partition(struct.pack("<I", 0xFEEF04BD))
    if found:
        minor, major = struct.unpack_from("<HH", fixed_file_info, 4)
        if (major, minor) < OLDEST:
            needed = "{}.{}".format(*OLDEST)
            raise TakewrightError(
                f"the Visual C++ runtime is too old ({path} is {major}.{minor}, and {needed} is needed): {_REMEDY}"
            )
