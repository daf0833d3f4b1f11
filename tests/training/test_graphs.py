import pytest
from numpy.testing import assert_allclose

from takewright.runtime.networks import WEIGHTS, Network

torch = pytest.importorskip("torch")
graphs = pytest.importorskip("takewright.training.graphs.export")


@pytest.mark.parametrize("name", ["sinkhorn", "links", "ik"])
def test_each_shipped_graph_does_what_its_source_does(name):
    module, shapes, _ = graphs.graphs()[name]
    inputs = graphs.example_inputs(shapes)
    shipped = Network(name)(**{key: value.numpy() for key, value in inputs.items()})
    source = module(**inputs)
    for found, expected in zip(shipped, source if isinstance(source, tuple) else [source], strict=True):
        assert_allclose(found, expected.numpy(), atol=2e-3, equal_nan=False)


@pytest.mark.parametrize("bones", [22, 52])
def test_the_shipped_graphs_of_the_fit_do_what_their_source_does(bones):
    posed = None
    for name in (f"kinematics_{bones}", f"elimination_{bones}"):
        module, shapes, _ = graphs.graphs()[name]
        inputs = graphs.example_inputs(shapes)
        if posed:
            inputs = {key: value.abs() + 0.1 for key, value in inputs.items()} | {"screws": posed[2]}
        else:
            inputs["root_rotation"] = torch.linalg.qr(inputs["root_rotation"])[0]
            inputs["joints"] /= 10
        posed = module(**inputs)
        shipped = Network(name)(**{key: value.numpy() for key, value in inputs.items()})
        for found, expected in zip(shipped, posed, strict=True):
            assert_allclose(found, expected.numpy(), atol=5e-3, rtol=1e-3, equal_nan=False)


@pytest.mark.parametrize("name", graphs.graphs())
def test_no_node_has_more_outputs_than_webgpu_guarantees_buffers_for(name):
    nodes = pytest.importorskip("onnx").load(WEIGHTS / f"{name}.onnx").graph.node
    assert max(len(node.output) for node in nodes) < 8
