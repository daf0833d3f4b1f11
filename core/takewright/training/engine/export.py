"""Writes a trained network as ONNX for use, and as plain arrays to train on from."""

import io
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn

from takewright.storage.files import write_whole
from takewright.training.engine.onnx_files import encode_onnx
from takewright.training.engine.task import Task


def export(network: nn.Module, task: Task, example: dict[str, Tensor], stem: Path) -> None:
    inputs = {name: example[name] for name in task.inputs}
    free = [dict(enumerate(axes)) for axes in task.inputs.values()]
    graphs = {"": encode_onnx(network, inputs, free, task.outputs)}
    if task.is_quantised:
        graphs["_int8"] = _quantise_matrices(graphs[""])
    if task.is_compact:
        graphs[""] = _halve_matrices(graphs[""])
    if task.more_graphs:
        graphs |= task.more_graphs(network)
    arrays = io.BytesIO()
    weights = {name: value.half().numpy() for name, value in network.state_dict().items()}
    np.savez(arrays, allow_pickle=False, **weights)
    files = {stem.with_name(f"{stem.name}{ending}.onnx"): graph for ending, graph in graphs.items()}
    write_whole(files | {stem.with_suffix(".npz"): arrays.getvalue()})


def _halve_matrices(encoded: bytes) -> bytes:
    """Matrices are stored in half precision. ONNX Runtime widens them once, as it loads the file."""
    model = onnx.load_from_string(encoded)
    for stored in model.graph.initializer:
        if stored.data_type == onnx.TensorProto.FLOAT and len(stored.dims) == 2 and min(stored.dims) > 16:
            name = stored.name
            values = onnx.numpy_helper.to_array(stored)
            stored.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [stored.name], [name], to=onnx.TensorProto.FLOAT))
    return model.SerializeToString()


def _quantise_matrices(encoded: bytes) -> bytes:
    """The wide layers multiply integers. The thin ones, which take coordinates, cost little and stay exact."""
    model = onnx.load_from_string(encoded)
    del model.graph.value_info[:]  # the quantiser works the shapes out again
    wide = {stored.name for stored in model.graph.initializer if min(stored.dims, default=0) > 64}
    products = [node.name for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in wide]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "quantised.onnx"
        # With the full range of weights, the sums overflow on processors that lack VNNI.
        quantize_dynamic(model, path, per_channel=True, reduce_range=True, nodes_to_quantize=products)
        return path.read_bytes()


def load_exported(network: nn.Module, stem: Path) -> None:
    with np.load(stem.with_suffix(".npz")) as arrays:
        network.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})
