"""Chooses where the graphs run: on a GPU through CUDA or WebGPU, or on the CPU. The choice holds for the process."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from threading import Lock
from typing import Any

from takewright.errors import TakewrightError
from takewright.runtime.visual_cpp import check_visual_cpp

CHOICES = ("auto", "cpu", "gpu")
# By PCI id, the makers whose cards can compute. A server's display controller is listed too, and is never picked.
_MAKERS = {0x10DE: "NVIDIA", 0x1002: "AMD", 0x8086: "Intel", 0x106B: "Apple", 0x5143: "Qualcomm"}
_SOFTWARE = "a software adapter"


@dataclass(frozen=True)
class Device:
    name: str  # as reports give it
    provider: str  # and as ONNX Runtime does
    memory: str = "cpu"  # where results are kept between calls
    settings: dict[str, str] = field(default_factory=dict, compare=False)
    adapter: Any = field(default=None, compare=False)  # of a provider that is a plug-in


CPU = Device("CPU", "CPUExecutionProvider")


@dataclass
class _State:
    choice: str = "auto"
    handed_over: str = ""  # the GPU that failed
    ran_on: Device = CPU  # a GPU, once a graph has run on it


_state = _State()
_searching = Lock()


def use_device(choice: str) -> None:
    """Chooses where the networks run, for the whole process.

    Args:
        choice: "auto" gives a GPU only the work that is large enough to gain from it, and goes on with the CPU if it
            fails. "gpu" runs every graph there, and no GPU or a failure is an error. "cpu" never looks for one.
    """
    if choice not in CHOICES:
        raise TakewrightError(f"unknown device {choice!r}: choose from {', '.join(CHOICES)}")
    if choice != _state.choice:
        _state.choice = choice
        _state.handed_over = ""
    _state.ran_on = CPU


def device_choice() -> str:
    return _state.choice


def device_used() -> str:
    """The device that the work since `use_device` has really run on, such as "CPU" or "GPU (CUDA)"."""
    return f"CPU, after {_state.handed_over} failed" if _state.handed_over else _state.ran_on.name


def record_run(device: Device) -> None:
    _state.ran_on = device


def current(repays_gpu: bool = False) -> Device:
    """Where a graph runs. Under "auto", no GPU is even looked for unless the work repays starting one."""
    onnx_runtime()  # if it cannot be loaded, that is no fault of the GPU's
    if _state.choice == "cpu" or _state.handed_over or (_state.choice == "auto" and not repays_gpu):
        return CPU
    try:
        with _searching:
            gpu = find_gpu()
    except TakewrightError as error:
        hand_over("the GPU", error)
        return CPU
    if gpu is None and _state.choice == "gpu":
        raise TakewrightError("no GPU was found: neither WebGPU nor CUDA sees one")
    if gpu is None or (_state.choice == "auto" and _SOFTWARE in gpu.name):
        return CPU
    return gpu


def hand_over(name: str, error: Exception) -> None:
    """A GPU has failed: go on with the CPU, unless the user asked for the GPU."""
    cause = " ".join(str(error).split())[-300:]
    if _state.choice == "gpu":
        raise TakewrightError(f"{name} failed: {cause}") from error
    if not _state.handed_over:
        _state.handed_over = name
        warnings.warn(f"{name} failed, so the CPU takes over: {cause}", stacklevel=2)


@cache
def onnx_runtime() -> Any:
    """The `onnxruntime` module. Import it only through this, which turns a crash into a message."""
    check_visual_cpp()
    try:
        runtime = import_module("onnxruntime")
    except ImportError as error:
        raise TakewrightError(f"ONNX Runtime could not be loaded: {error}") from error
    runtime.disable_telemetry_events()
    runtime.set_default_logger_severity(4)  # its faults reach the user as exceptions
    return runtime


@cache
def find_gpu() -> Device | None:
    runtime = onnx_runtime()
    if _is_installed("onnxruntime-gpu"):
        if _is_installed("onnxruntime"):
            raise TakewrightError("onnxruntime and onnxruntime-gpu clash: uninstall both, then install one")
        runtime.preload_dlls()
        # TF32 keeps ten bits, which would move joints by millimetres.
        return Device("GPU (CUDA)", "CUDAExecutionProvider", "cuda", {"use_tf32": "0"})
    if not find_spec("onnxruntime_ep_webgpu"):
        return None
    plug_in = import_module("onnxruntime_ep_webgpu")
    try:
        runtime.register_execution_provider_library("webgpu", plug_in.get_library_path())
    except Exception as error:  # ONNX Runtime's errors share no narrower class
        raise TakewrightError(f"WebGPU could not be loaded: {error}") from error
    adapters = [one for one in runtime.get_ep_devices() if one.ep_name == plug_in.get_ep_name()]
    if not adapters:
        return None
    name = f"GPU (WebGPU on {card_name([one.device for one in adapters])})"
    return Device(name, adapters[0].ep_name, "webgpu", {"powerPreference": "high-performance"}, adapters[0])


def _is_installed(distribution: str) -> bool:
    return any(metadata.distributions(name=distribution))


def card_name(listed: Sequence[Any]) -> str:
    """Of the one that WebGPU picks. Whichever it is given, it takes the system's fastest, and does not say which."""
    cards = [one for one in listed if one.type.name != "CPU"]
    cards = [one for one in cards if one.vendor_id in _MAKERS] or cards
    cards = [one for one in cards if one.metadata.get("Discrete") == "1"] or cards
    names = sorted({_MAKERS.get(one.vendor_id) or one.vendor or "an unnamed card" for one in cards})
    return " or ".join(names) or _SOFTWARE
