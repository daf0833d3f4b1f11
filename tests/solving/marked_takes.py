"""Made-up takes whose labels are known."""

import numpy as np

import takewright
from takewright import MarkerTracks
from takewright.body import rig
from takewright.body.surface import surface
from takewright.demo.take import wear

VICON = takewright.load_layout("vicon-53")


def tracks(points, markers=VICON.markers, rate=60):
    names = tuple(marker.name for marker in markers)
    return MarkerTracks(names, points, rate, np.zeros(points.shape[:2], bool), markers=tuple(markers))


def worn(pose, rate=60, keep=lambda place: True, seed=0):
    """The markers of `VICON` whose places `keep` accepts, on the template in this pose."""
    kept = [index for index, marker in enumerate(VICON.markers) if keep(marker.place)]
    points = wear(VICON, pose, np.random.default_rng(seed))
    return tracks(points[:, kept], [VICON.markers[index] for index in kept], rate)


def true_joints(pose):
    return pose.world(surface().joints)[1][:, : rig.BODY_BONES]


def degrees_between(one, other):
    return np.degrees(np.arccos(np.clip(((one * other).sum((-2, -1)) - 1) / 2, -1, 1)))
