"""The takes, rigs and tracks that the manuals' examples take as given. All are made from the demo."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import takewright
from takewright.demo.ego import demo_ego, write_take

STICK = np.array([[-1.6, 0, 1.1], [-1.47, 0.01, 1.1], [-1.58, 0.2, 1.14], [-1.62, 0.03, 1.38]])
Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
HEADSET_AXES = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])  # in the T-pose: it looks along its -Z, with its Y up
POSE_COLUMNS = ("tx", "ty", "tz", "qx", "qy", "qz", "qw")


@cache
def make_demo(seconds=2, rate=30, seed=0):
    return takewright.demo_take(seconds=seconds, rate=rate, seed=seed)


@cache
def solve_demo():
    return takewright.solve(takewright.label(make_demo(seconds=3).cloud))


def write_points(path, points, rate, names=()):
    takewright.write_markers(path, takewright.cloud_from_points(points, rate, names, units="m", up="Z"))


def write_take_with_stick(path, seconds=4):
    """The raw demo, beside a swinging rigid body whose markers have the names that the manual uses."""
    cloud = make_demo(seconds, rate=120).cloud
    times = np.arange(len(cloud.points)) / cloud.rate
    stick = STICK + np.sin(times)[:, None, None] * [0.1, 0.6, 0.2]
    names = [f"*{column}" for column in range(cloud.points.shape[1])] + ["Stick 3", "Stick 4", "Stick 5", "Stick 6"]
    write_points(path, np.hstack([cloud.points, stick]), cloud.rate, names)


def write_take_with_swapped_knees(path):
    """The labelled demo, in which the knees have each other's names for a while."""
    take = takewright.label(make_demo().cloud, "cmu-41")
    points = take.points.copy()
    knees = [take.names.index("LKNE"), take.names.index("RKNE")]
    points[25:38, knees] = points[25:38, knees[::-1]]
    write_points(path, points, take.cloud.rate, list(take.names))


def write_pair(path):
    first = make_demo().cloud
    second = make_demo(seed=1).cloud
    taller_and_aside = 1.08 * second.points + [2.5, 0, 0]
    write_points(path, np.hstack([first.points, taller_and_aside]), first.rate)


def write_vicon_table(path):
    cloud = make_demo().cloud
    count = cloud.points.shape[1]
    lines = ["Trajectories", f"{cloud.rate:g}", ",," + "".join(f"M{column},,," for column in range(count))]
    lines += ["Frame,Sub Frame" + ",X,Y,Z" * count, "," + ",mm" * 3 * count]
    for frame, points in enumerate(1000 * cloud.points, 1):
        cells = ",".join(f"{value:.2f}" for value in points.ravel())
        lines.append(f"{frame},0,{cells.replace('nan', '')}")
    Path(path).write_text("\n".join(lines) + "\n", "utf-8")


def make_headset():
    """What a headset would measure of the solved demo: times, the head's rotations and positions, and the wrists."""
    motion = solve_demo()
    head, left_hand, right_hand = map(motion.skeleton.names.index, ("Head", "LeftHand", "RightHand"))
    times = np.arange(len(motion.root)) / motion.rate
    head_rotations = motion.world_rotations[:, head]
    between_the_eyes = motion.joints[:, head] + head_rotations @ [0, -0.1, 0.08]
    return times, head_rotations @ HEADSET_AXES, between_the_eyes, motion.joints[:, [left_hand, right_hand]]


def make_y_up_headset():
    times, rotations, positions, wrists = make_headset()
    return times, Y_UP @ rotations, positions @ Y_UP.T, wrists @ Y_UP.T


def write_table(path, headings, *columns):
    np.savetxt(path, np.column_stack(columns), "%.6f", ",", header=",".join(headings), comments="")


def write_headset_tables():
    times, rotations, positions, wrists = make_y_up_headset()
    quaternions = Rotation.from_matrix(rotations).as_quat()
    write_table("head.csv", ["time", "x", "y", "z", "qx", "qy", "qz", "qw"], times, positions, quaternions)
    headings = [f"{side}_wrist_{axis}" for side in ("left", "right") for axis in "xyz"]
    write_table("hands.csv", ["time", *headings], times, wrists.reshape(-1, 6))


def write_aria_tables():
    times, rotations, positions, wrists = make_headset()
    microseconds = np.round(1e6 * times)
    quaternions = Rotation.from_matrix(rotations).as_quat()
    gravity = np.tile([0, 0, -9.81], (len(times), 1))
    headings = ["tracking_timestamp_us", *(f"{column}_world_device" for column in POSE_COLUMNS)]
    headings += [f"gravity_{axis}_world" for axis in "xyz"]
    write_table("closed_loop_trajectory.csv", headings, microseconds, positions, quaternions, gravity)

    from_device = (wrists - positions[:, None]) @ rotations
    headings = ["tracking_timestamp_us", "left_tracking_confidence", "right_tracking_confidence"]
    headings += [f"t{axis}_{side}_device_wrist" for side in ("left", "right") for axis in "xyz"]
    confidences = np.ones((len(times), 2))
    write_table("hand_tracking_results.csv", headings, microseconds, confidences, from_device.reshape(-1, 6))


def write_head_camera_files():
    """Returns the track that they hold."""
    track = demo_ego(seconds=2).track
    write_take(track, Path("poses.npz"), Path("trajectory.txt"))
    return track
