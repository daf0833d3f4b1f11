import pytest
from numpy.testing import assert_allclose

from takewright.runtime.networks import Network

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
