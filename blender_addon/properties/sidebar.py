# mypy: disable-error-code="valid-type"
"""What is unfolded in the sidebar. It follows the take's state, and is no part of the .blend, nor of undo."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty
from bpy.types import PropertyGroup

from ..scene import store
from .choices import Items

_TOOLS: Items = [
    ("PROBLEMS", "Problems", "What seems wrong with the take, worst first"),
    ("MARKERS", "Markers", "Pick markers, and label them by hand"),
    ("GAPS", "Gaps", "Fill gaps, and remove spikes and noise"),
    ("CONTACTS", "Contacts", "Lock the feet, and say what rests on the floor"),
]
_TABLES: Items = [
    ("MARKERS", "Markers", "Each marker's bone, weight and offset"),
    ("BONES", "Bones", "Where each bone's joint is, and how the bone is turned"),
]


class OpenStep:
    """One step of the work is open at a time. The artist's choice lasts until a take is in another state."""

    _is_solved = False
    _step = "SOLVE"

    @classmethod
    def get(cls) -> str:
        session = store.readable_session(store.current_take(bpy.context))
        if session and bool(session.solves) != cls._is_solved:
            cls.reset(bool(session.solves))
        return cls._step

    @classmethod
    def choose(cls, step: str) -> None:
        cls.get()
        cls._step = step

    @classmethod
    def reset(cls, is_solved: bool = False) -> None:
        cls._is_solved = is_solved
        cls._step = "CLEAN_UP" if is_solved else "SOLVE"


def _make_toggle(step: str) -> Any:
    return BoolProperty(
        get=lambda self: OpenStep.get() == step, set=lambda self, is_open: OpenStep.choose(step if is_open else "")
    )


class TakewrightSidebar(PropertyGroup):
    """`WindowManager.takewright`. Each boolean says whether a panel is open."""

    live: BoolProperty()
    takes: BoolProperty(default=True)
    solve: _make_toggle("SOLVE")
    clean_up: _make_toggle("CLEAN_UP")
    character: _make_toggle("CHARACTER")
    clips: _make_toggle("CLIPS")
    tool: EnumProperty(name="Tool", items=_TOOLS)
    set_up_table: EnumProperty(name="Table", items=_TABLES)
