"""Runs the trained networks on ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the weights inside the package; a checkout keeps them at its root.
WEIGHTS = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parents[1] / "weights"


@cache
def _session(name: str) -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise TakewrightError(f"ONNX Runtime could not be loaded: {error}") from error

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole batches run side by side instead, which scales better
    return onnxruntime.InferenceSession(WEIGHTS / f"{name}.onnx", options, providers=["CPUExecutionProvider"])


class Network:
    """Loads on creation; may then be called from several threads."""

    def __init__(self, name: str) -> None:
        self._session = _session(name)

    def __call__(self, **inputs: Array) -> list[Array]:
        return self._session.run(None, {name: np.asarray(value, np.float32) for name, value in inputs.items()})
