"""Takewright turns raw motion capture into clean animation. See docs/python.md."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from takewright.version import __version__ as __version__

if TYPE_CHECKING:
    from takewright.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `takewright --help` and Blender's start-up do not wait for scipy.
    if name != "__all__" and (name.startswith("_") or find_spec(f"takewright.{name}")):
        raise AttributeError(name)
    try:
        return getattr(import_module("takewright.api"), name)
    except AttributeError:
        raise AttributeError(f"module 'takewright' has no attribute {name!r}") from None


def __dir__() -> list[str]:
    return list(import_module("takewright.api").__all__)
