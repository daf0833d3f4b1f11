from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import takewright
from takewright import TakewrightError
from takewright.runtime import devices, networks
from takewright.runtime.networks import Held, Network

FIND_GPU = devices.find_gpu.__wrapped__
# ONNX Runtime's CPU provider under another name, so that the binding and the hand-over run without a card.
STAND_IN = devices.Device("GPU (stand-in)", "CPUExecutionProvider")


@pytest.fixture(autouse=True)
def fresh_choice(monkeypatch):
    monkeypatch.setattr(devices, "_state", devices._State())


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(devices, "find_gpu", lambda: STAND_IN)
    monkeypatch.setitem(networks._GPU_FRAMES, "sinkhorn", 0)


def run_out_of_memory(monkeypatch):
    def fail(*_):
        raise RuntimeError("out of memory")

    monkeypatch.setattr(Network, "_run_on_gpu", fail)


def test_with_no_gpu_auto_takes_the_cpu_and_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr(devices, "find_gpu", lambda: None)
    assert takewright.device_used() == "CPU"
    takewright.use_device("gpu")
    with pytest.raises(TakewrightError, match="no GPU was found"):
        Network("sinkhorn")(scores=np.zeros((1, 2, 2)))
    with pytest.raises(TakewrightError, match="choose from auto, cpu, gpu"):
        takewright.use_device("tpu")


def test_results_kept_on_the_device_give_the_same_motion(gpu, demo_labelled):
    takewright.use_device("gpu")
    on_gpu = takewright.solve(demo_labelled)
    assert takewright.device_used() == "GPU (stand-in)"
    takewright.use_device("cpu")
    assert_allclose(takewright.solve(demo_labelled).joints, on_gpu.joints, atol=5e-4)
    assert takewright.device_used() == "CPU"


def test_the_cpu_takes_over_even_what_a_failed_gpu_was_holding(gpu, monkeypatch, rng):
    sinkhorn, scores = Network("sinkhorn"), rng.normal(size=(3, 5, 4))
    (held,) = sinkhorn.holding([0], scores=scores)
    expected = sinkhorn(scores=held)
    assert isinstance(held, Held)
    run_out_of_memory(monkeypatch)
    with pytest.warns(UserWarning, match="the CPU takes over: out of memory"):
        assert_array_equal(sinkhorn(scores=held), expected)
    assert takewright.device_used() == "CPU, after GPU (stand-in) failed"


def test_a_gpu_that_was_asked_for_may_not_fail(gpu, monkeypatch):
    run_out_of_memory(monkeypatch)
    takewright.use_device("gpu")
    with pytest.raises(TakewrightError, match="out of memory"):
        Network("sinkhorn")(scores=np.zeros((1, 2, 2)))


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_cannot_load_is_not_reported_as_running(monkeypatch):
    monkeypatch.setattr(devices, "find_gpu", lambda: devices.Device("GPU (absent)", "VitisAIExecutionProvider"))
    monkeypatch.setitem(networks._GPU_FRAMES, "sinkhorn", 0)
    with pytest.warns(UserWarning, match="could not be loaded"):
        Network("sinkhorn")(scores=np.zeros((1, 2, 2)))
    assert takewright.device_used().startswith("CPU")


def test_the_two_runtime_packages_may_not_sit_side_by_side(monkeypatch):
    monkeypatch.setattr(devices, "metadata", SimpleNamespace(distributions=lambda name: [name]))
    with pytest.raises(TakewrightError, match="uninstall both"):
        FIND_GPU()


def test_a_gpu_gets_larger_batches(gpu):
    assert networks.batch_size(10, Network("body", 10**6)) > networks.batch_size(10, Network("body", 100)) == 10
    assert networks.batch_size(10, Network("solver", 10**9)) == 10
    takewright.use_device("gpu")
    assert networks.batch_size(10) > 10


def test_auto_does_not_look_for_a_gpu_for_a_usual_take(monkeypatch):
    monkeypatch.setattr(devices, "find_gpu", lambda: pytest.fail("looked for a GPU"))
    takewright.solve(takewright.label(takewright.demo_take(2).cloud))
    assert takewright.device_used() == "CPU"


def test_each_job_reports_its_own_device(gpu):
    Network("sinkhorn")(scores=np.zeros((1, 2, 2)))
    assert takewright.device_used() == "GPU (stand-in)"
    takewright.use_device("auto")
    assert takewright.device_used() == "CPU"


def card(vendor_id, kind="GPU", **metadata):
    return SimpleNamespace(type=SimpleNamespace(name=kind), vendor_id=vendor_id, vendor="", metadata=metadata)


@pytest.mark.parametrize(
    ("listed", "name"),
    [
        ([card(0x1A03), card(0x10DE)], "NVIDIA"),
        ([card(0x8086, Discrete="0"), card(0x1002, Discrete="1")], "AMD"),
        ([card(0x8086), card(0x10DE)], "Intel or NVIDIA"),
        ([card(0x8086, "CPU")], "a software adapter"),
    ],
)
def test_the_card_is_named_whatever_is_listed_first(listed, name):
    assert devices.card_name(listed) == name


def test_auto_never_computes_on_a_software_adapter(monkeypatch):
    software = devices.Device(f"GPU (WebGPU on {devices.card_name([])})", "CPUExecutionProvider")
    monkeypatch.setattr(devices, "find_gpu", lambda: software)
    assert Network("body", 10**6).device == devices.CPU
