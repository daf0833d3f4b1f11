"""Turns a torch module into the bytes of an ONNX file."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import onnx
import torch
from torch import Tensor, nn


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of packages that we do not use, and of axes that we give one name on purpose."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        yield


@_quietly()
def encode_onnx(
    module: nn.Module, example: dict[str, Tensor], free_axes: Sequence[object], outputs: Sequence[str]
) -> bytes:
    program = torch.onnx.export(
        module.eval(),
        tuple(example.values()),
        input_names=list(example),
        output_names=list(outputs),
        dynamic_shapes=list(free_axes),
        opset_version=20,
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with this computer's paths
    return model.SerializeToString()
