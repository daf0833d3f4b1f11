"""Writes a trained network as ONNX for use, and as plain arrays to train on from."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from takewright.formats.files import write_whole
from takewright.training.task import Task


def export(network: nn.Module, task: Task, example: dict[str, Tensor], stem: Path) -> None:
    program = torch.onnx.export(
        network.eval(),
        tuple(example[name] for name in task.inputs),
        input_names=list(task.inputs),
        output_names=list(task.outputs),
        dynamic_shapes=[dict(enumerate(axes)) for axes in task.inputs.values()],
        opset_version=20,
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with this computer's paths
    arrays = io.BytesIO()
    np.savez(arrays, allow_pickle=False, **{name: value.half().numpy() for name, value in network.state_dict().items()})
    write_whole({stem.with_suffix(".onnx"): model.SerializeToString(), stem.with_suffix(".npz"): arrays.getvalue()})


def load_exported(network: nn.Module, stem: Path) -> None:
    with np.load(stem.with_suffix(".npz")) as arrays:
        network.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})
