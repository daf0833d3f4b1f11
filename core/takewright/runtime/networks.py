"""Runs the trained networks and the other graphs on ONNX Runtime."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from threading import Lock, Thread
from typing import Any

import numpy as np

from takewright.arrays import Array
from takewright.runtime import devices
from takewright.runtime.devices import CPU, Device

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the weights inside the package; a checkout keeps them at its root.
WEIGHTS = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parents[1] / "weights"

# In the order of their first use.
SOLVING_GRAPHS = ("body", "up", "links", "sinkhorn", "solver", "ik", "kinematics_22", "elimination_22", "membership")

_GPU_BATCHES = 32  # times the size that suits a processor's cache
# The frames from which "auto" gives a graph to the GPU: about 6 s of one core's time. On an H100 beside 16 cores, half
# as much only just repaid starting the card. The other graphs ran slower there, or are too cheap ever to repay it.
_GPU_FRAMES = {"body": 6_000, "hand": 30_000}
_ON_CPU = {"body": "body_int8"}  # which is nearly twice as fast there
_NOTHING_TO_FUSE = "ik", "kinematics", "elimination"  # which load twice as fast if nothing is tried
_loading = Lock()
_on_gpu = Lock()


@dataclass(frozen=True)
class Held:
    """A result that stays on its GPU for another graph to use."""

    value: Any
    again: Callable[[], Array]  # should the GPU fail meanwhile


def batch_size(on_cpu: int, network: "Network | None" = None) -> int:
    """The frames to give a graph at once. One that "auto" may run on the GPU must be named."""
    device = network.device if network else devices.current()
    return on_cpu if device == CPU else on_cpu * _GPU_BATCHES


class Network:
    """A graph by its name. It may be called from several threads. `frames` says how many it will see in all."""

    def __init__(self, name: str, frames: int = 0) -> None:
        self._name = name
        self._repays_gpu = frames >= _GPU_FRAMES.get(name, np.inf)

    @property
    def device(self) -> Device:
        return devices.current(self._repays_gpu)

    def __call__(self, **inputs: Array | Held) -> list[Array]:
        return self.holding((), **inputs)

    def holding(self, held: Collection[int], /, **inputs: Array | Held) -> list[Any]:
        """The outputs at the positions `held` stay on the device, and are good only as inputs."""
        device = self.device
        if device != CPU:
            try:
                with _on_gpu:
                    return self._run_on_gpu(device, held, inputs)
            except Exception as error:  # ONNX Runtime's errors share no narrower class
                devices.hand_over(device.name, error)
        arrays = {name: value.again() if isinstance(value, Held) else _floats(value) for name, value in inputs.items()}
        with _loading:
            on_cpu = session(self._name, CPU)
        return on_cpu.run(None, arrays)

    def _run_on_gpu(self, device: Device, held: Collection[int], inputs: dict[str, Array | Held]) -> list[Any]:
        on_gpu = session(self._name, device)
        binding = on_gpu.io_binding()
        for name, value in inputs.items():
            if isinstance(value, Held):
                binding.bind_ortvalue_input(name, value.value)
            else:
                binding.bind_cpu_input(name, _floats(value))
        for index, output in enumerate(on_gpu.get_outputs()):
            binding.bind_output(output.name, device.memory if index in held else "cpu")
        on_gpu.run_with_iobinding(binding)
        devices.record_run(device)
        return [
            Held(value, partial(self._output, index, inputs)) if index in held else np.array(value.numpy())
            for index, value in enumerate(binding.get_outputs())
        ]

    def _output(self, index: int, inputs: dict[str, Array | Held]) -> Array:
        return self(**inputs)[index]


def preload(*names: str) -> None:
    """Starts to load these graphs for the CPU. That holds no interpreter lock, so imports can go on meanwhile."""

    def load() -> None:
        for name in names:
            with _loading, suppress(Exception):  # the first use meets the same fault, and reports it
                session(name, CPU)

    Thread(target=load).start()


def _floats(values: Array) -> Array:
    return np.asarray(values, np.float32, order="C")


def session_options() -> Any:
    options = devices.onnx_runtime().SessionOptions()
    options.intra_op_num_threads = 1  # whole batches run side by side instead, which scales better
    # Each graph's arena would keep its largest batch's memory for good: 100 MB on a long take, for no gain in speed.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    return options


@cache
def session(name: str, device: Device) -> Any:
    options = session_options()
    if device.adapter:
        options.add_provider_for_devices([device.adapter], device.settings)
    providers = None if device.adapter else [(device.provider, device.settings)]
    if name.startswith(_NOTHING_TO_FUSE):
        options.graph_optimization_level = devices.onnx_runtime().GraphOptimizationLevel.ORT_DISABLE_ALL
    stem = _ON_CPU.get(name, name) if device == CPU else name
    path = WEIGHTS / f"{stem}.onnx"
    opened = devices.onnx_runtime().InferenceSession(path, options, providers, enable_fallback=0)
    if opened.get_providers()[0] != device.provider:  # it drops a provider that it cannot load
        raise RuntimeError("its libraries or its driver could not be loaded")
    return opened
