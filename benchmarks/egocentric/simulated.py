"""Egocentric refinement against the paper's method and its variants, on held-out motion with simulated noise.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m egocentric.simulated [--priors FOLDER]
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from real_data import data_folder
from scipy.ndimage import gaussian_filter1d
from tables import print_head, print_row

from egocentric.paper import Paper
from egocentric.priors import KINDS, trained
from egocentric.scores import ERRORS, errors, held_out
from takewright.arrays import Array
from takewright.demo.ego import NOISE, DemoEgo
from takewright.egocentric.fisheye import Detections, Fisheye
from takewright.egocentric.grounding.ground import ground
from takewright.egocentric.grounding.placement import find_placement
from takewright.egocentric.grounding.sampling import sample
from takewright.egocentric.pipeline import refine
from takewright.egocentric.prior.features import EgoObservations
from takewright.egocentric.reading import read_lens
from takewright.egocentric.wearer import Wearer

Method = Callable[[DemoEgo], Array]
_HEATMAP_SPREAD = 32.0  # pixels: two cells of a map of 64 by 64


def in_metres(take: DemoEgo) -> EgoObservations:
    track, seen = take.track, np.isfinite(take.track.joints[..., 0])
    return EgoObservations(
        track.joints, seen, track.confidence, track.camera.rotations, take.scale * track.camera.positions
    )


def smoothed(frames: float, take: DemoEgo) -> Array:
    return gaussian_filter1d(in_metres(take).world, frames, axis=0, mode="nearest")


def by_paper(paper: Paper, lens: Fisheye, take: DemoEgo) -> Array:
    """The heatmaps peak where the estimator's joints project, as those of an estimator that lifts them do."""
    pixels, confidence = lens.project(take.track.joints), take.track.confidence
    return paper(in_metres(take), Detections(lens, pixels, np.full(confidence.shape, _HEATMAP_SPREAD), confidence))


def by_encoder(take: DemoEgo) -> Array:
    sampled = sample(replace(take.track, camera=take.track.camera.with_known(take.scale, None)), 0)
    return ground(sampled, find_placement(sampled), None, Wearer()).posterior.joints[: len(take.joints)]


def methods(data: Path, minutes: float, kept: Path | None) -> Iterator[tuple[str, Method]]:
    yield "Input", lambda take: in_metres(take).world
    for frames in (2, 4):
        yield f"Gaussian smoothing over {frames} frames", partial(smoothed, frames)
    if minutes:
        yield from paper_methods(data, minutes, kept)
    yield "Ours, encoder alone", by_encoder
    yield "Ours", lambda take: refine(take.track, scale=take.scale).points
    yield "Ours, scale not given", lambda take: refine(take.track, scale="auto").points


def paper_methods(data: Path, minutes: float, kept: Path | None) -> Iterator[tuple[str, Method]]:
    lens = read_lens(data / "files/camera/fisheye.calibration.json")
    priors = {kind: trained(kind, data / "motion/train", minutes, kept) for kind in KINDS}
    own = priors.pop("convolutional")
    papers = {
        "Optimising the poses directly": Paper(own, 1e-5, is_direct=True),
        **{f"Latent penalty {weight:.0e}": Paper(own, weight) for weight in (1e-3, 5e-4, 1e-5)},
        **{f"{kind} prior": Paper(pair) for kind, pair in priors.items()},
        "The paper's setting": Paper(own),
        "The paper's priors, not optimised": Paper(own, iterations=0),
    }
    for name, paper in papers.items():
        yield name, partial(by_paper, paper, lens)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--minutes", type=float, default=10, help="of training for each kind of prior; 0 leaves them out"
    )
    parser.add_argument("--priors", type=Path, help="a folder that keeps the trained priors for the next run")
    options, data = parser.parse_args(), data_folder()
    torch.set_num_threads(1)
    takes = list(held_out(data, NOISE, range(1), seconds=5))
    frames = [len(take.joints) for take in takes]
    print(f"{len(takes)} clips, {sum(frames)} frames; errors in mm")
    print_head("Method", *ERRORS)
    for name, method in methods(data, options.minutes, options.priors):
        means = np.average([errors(method(take), take.joints) for take in takes], axis=0, weights=frames)
        print_row(name, *(f"{mean:.1f}" for mean in means))


if __name__ == "__main__":
    main()
