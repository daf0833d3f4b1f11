"""Puts markers on the procedural performance, and spoils them as a capture volume would."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, unit
from takewright.body.kinematics import Pose
from takewright.body.layout import Layout, load_layout
from takewright.body.surface import stand_offs, surface
from takewright.demo.performance import perform
from takewright.labelling.perception.anchors import on_fingers
from takewright.takes import LabelledTake, MarkerCloud

_GHOST_COLUMNS = 4


@dataclass(frozen=True)
class DemoTake:
    """A made-up raw take, and the truth about it."""

    cloud: MarkerCloud
    layout: Layout
    truth: Array  # (frames, columns) the layout's index of each point; -1 for a ghost or an empty cell
    joints: Array  # (frames, J, 3) where the joints really were

    def score(self, take: LabelledTake) -> tuple[float, float]:
        """The shares of the markers shown that got their true label, and of the labels given that are false."""
        frames, markers = np.nonzero(take.columns >= 0)
        true_indices = {name: index for index, name in enumerate(self.layout.names)}
        given = np.array([true_indices.get(marker.name, -2) for marker in take.markers])
        truth = self.truth[frames, take.columns[frames, markers]]
        right = (truth == given[markers]).sum()
        return right / (self.truth >= 0).sum(), 1 - right / max(len(frames), 1)


def demo_take(
    seconds: float = 10, rate: float = 120, layout: Layout | str = "cmu-41", seed: int = 0, missing: float = 0.03
) -> DemoTake:
    """A raw take with gaps and ghosts, whose columns change hands, and the truth about it."""
    rng = np.random.default_rng(seed)
    worn = load_layout(layout) if isinstance(layout, str) else layout
    pose = perform(seconds, rate, bool(on_fingers(worn.places).any()))
    cloud, truth = spoil(wear(worn, pose, rng), rate, missing, rng)
    return DemoTake(cloud, worn, truth, pose.world(surface().joints)[1])


def wear(layout: Layout, pose: Pose, rng: np.random.Generator) -> Array:
    """The markers (frames, markers, 3) on the template body, each a little off its template position."""
    body = surface()
    tolerances = np.array([[marker.tolerance] for marker in layout.markers])
    vertices = body.nearest(layout.places + 0.25 * tolerances * rng.normal(size=layout.places.shape))
    rest = body.skin[vertices] + stand_offs(body.bones[vertices, :1]) * body.normals[vertices]
    pieces = np.array_split(np.arange(len(pose)), len(pose) // 2000 + 1)
    return np.concatenate([body.carry(vertices, rest, body.joints, pose[piece]) for piece in pieces]).astype(float)


def spoil(markers: Array, rate: float, missing: float, rng: np.random.Generator) -> tuple[MarkerCloud, Array]:
    """A cloud with about `missing` of its samples lost, with ghosts, and with its columns dealt anew every second."""
    frames, count, _ = markers.shape
    points = np.concatenate([markers, np.full((frames, _GHOST_COLUMNS, 3), np.nan)], axis=1)
    seconds = frames / rate
    mean_gap = 0.2  # seconds
    gap_count = round(-np.log1p(-missing) * count * seconds / mean_gap)
    for _ in range(gap_count):
        start = rng.integers(frames)
        stop = start + 1 + int(mean_gap * rate * rng.gamma(0.4, 2.5))
        points[start:stop, rng.integers(count)] = np.nan
    for _ in range(round(5 * seconds)):
        start = rng.integers(frames)
        ghost = markers[start, rng.integers(count)] + rng.uniform(0.06, 0.6) * unit(rng.normal(size=3))
        stop = start + 1 + int(rng.uniform(0, 0.25) * rate)
        points[start:stop, count + rng.integers(1, _GHOST_COLUMNS)] = ghost
    points[:, count] = markers[0].mean(0) * [1, 1, 0] + np.array([0.9, 0.4, 0])  # something shiny on the floor
    points += rng.normal(0, 0.0003, points.shape)
    orders = rng.random((int(seconds) + 1, points.shape[1])).argsort(1)
    deals = orders[(np.arange(frames) / rate).astype(int)]
    cloud = MarkerCloud(np.take_along_axis(points, deals[..., None], axis=1), rate)
    return cloud, np.where(cloud.seen & (deals < count), deals, -1)
