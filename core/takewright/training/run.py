"""`takewright train`: picks the task, resumes it, and exports the result."""

from pathlib import Path

import numpy as np
import torch

from takewright.body.mesh import MESH_FILE
from takewright.body.surface import SURFACE_FILE
from takewright.errors import TakewrightError
from takewright.storage.output_paths import make_folder
from takewright.training.bake_body import bake_body
from takewright.training.egocentric.task import ego_task
from takewright.training.engine.export import export, load_exported
from takewright.training.engine.loop import as_tensors, fit
from takewright.training.graphs.export import write_graphs
from takewright.training.labeller_tasks import body_task, hand_task
from takewright.training.membership_task import membership_task
from takewright.training.solver_task import solver_task
from takewright.training.up_task import up_task

TASKS = {
    "body": body_task,
    "hand": hand_task,
    "membership": membership_task,
    "solver": solver_task,
    "ego": ego_task,
    "up": up_task,
}


def run(model: str, motion: Path | None, weights: Path, steps: int | None, seed: int, device: str, fresh: bool) -> None:
    """An interrupted run goes on from its checkpoint; otherwise training starts from the weights that are there."""
    make_folder(weights)
    if model == "graphs":
        write_graphs(weights)
        return
    if model == "surface":
        bake_body(weights, seed)
        print(f"Wrote {weights / SURFACE_FILE.name} and {MESH_FILE.name}")
        return
    if motion is None:
        raise TakewrightError("training needs --motion, the folder of the motion corpus")
    if device == "cuda" and not torch.cuda.is_available():
        raise TakewrightError("torch finds no CUDA device")
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(seed)
    task = body_task(device) if model == "body" else TASKS[model]()
    stem = weights / model
    checkpoint = weights / "checkpoints" / f"{model}.pt"
    source = task.source(motion)
    if fresh:
        checkpoint.unlink(missing_ok=True)
    elif stem.with_suffix(".npz").exists():
        load_exported(task.network, stem)
    network = fit(task, source, checkpoint, task.steps if steps is None else steps, seed, device)
    example = next(task.batches(source, np.random.default_rng(seed)))
    export(network, task, as_tensors(example), stem)
    print(f"Wrote {stem}.onnx and {stem}.npz")
