"""Describes the call of an editing function, so that the worker can make it.

    request(remote.repairs.smooth, span, ["LKNE"], cutoff=6)

A type checker sees the real modules below, and checks the arguments. At run time each is a stand-in that only notes the
function's name, because Blender must not wait for SciPy, nor load ONNX Runtime.
"""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeAlias, TypeVar, overload

from takewright.editing.session import Session
from takewright.runtime.progress import Progress, silent

Answer = TypeVar("Answer", covariant=True)
Arguments = ParamSpec("Arguments")


class _StandIn:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, function: str) -> str:
        return f"takewright.{self._module}:{function}"


if TYPE_CHECKING:
    from takewright.baking import clip_travel, keys
    from takewright.editing import batches, ego_tracks, files, hands, locks, opening, prop_edits, solve_edits
    from takewright.editing.markers import fixes, label_edits, relabelling, repairs
    from takewright.worker import live
else:
    clip_travel = _StandIn("baking.clip_travel")
    keys = _StandIn("baking.keys")
    batches = _StandIn("editing.batches")
    ego_tracks = _StandIn("editing.ego_tracks")
    files = _StandIn("editing.files")
    hands = _StandIn("editing.hands")
    locks = _StandIn("editing.locks")
    opening = _StandIn("editing.opening")
    prop_edits = _StandIn("editing.prop_edits")
    solve_edits = _StandIn("editing.solve_edits")
    fixes = _StandIn("editing.markers.fixes")
    label_edits = _StandIn("editing.markers.label_edits")
    relabelling = _StandIn("editing.markers.relabelling")
    repairs = _StandIn("editing.markers.repairs")
    live = _StandIn("worker.live")


@dataclass(frozen=True)
class Request(Generic[Answer]):
    """A function with its arguments, but for those called `session` and `progress`, which the worker supplies."""

    function: Callable[..., Answer] | str  # or its name, as "module:function"
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self, session: Session | None, progress: Progress = silent) -> Answer:
        function = pkgutil.resolve_name(self.function) if isinstance(self.function, str) else self.function
        parameters = inspect.signature(function).parameters
        args = (session, *self.args) if "session" in parameters else self.args
        if "progress" in parameters:
            return function(*args, progress=progress, **self.kwargs)
        return function(*args, **self.kwargs)


# A request that makes a take or changes one. It may also give a line that tells the artist what it did.
Edit: TypeAlias = Request[Session | tuple[Session, str]]


@overload
def request(
    function: Callable[Concatenate[Session, Arguments], Answer], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Request[Answer]: ...
@overload
def request(
    function: Callable[Arguments, Answer], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Request[Answer]: ...
def request(function: Callable[..., Answer], /, *args: Any, **kwargs: Any) -> Request[Answer]:
    """Describes a call of `function`. Leave out its `session` and its `progress`."""
    return Request(function, args, kwargs)
