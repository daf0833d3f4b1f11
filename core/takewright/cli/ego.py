"""`takewright ego`."""

from argparse import Namespace
from pathlib import Path

from takewright.cli.grammar import DEVICE, REPLACING, ROTATION_ORDER, Commands, add_command, output_of

_ABOUT = "make a skeleton on the floor from a head camera's poses, or from a headset's head and hands"
_READING_OPTIONS = ("rate", "camera_rate", "joint_set", "units", "space", "engine")
_REFINING_OPTIONS = ("height", "seated", "scale", "up", "forward", "floor", "time_offset", "camera_offset")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "ego", ego, _ABOUT, DEVICE, REPLACING, ROTATION_ORDER)
    add = parser.add_argument
    add("poses", type=Path, nargs="?", metavar="FILE", help="a headset's recording, or a head camera's poses")
    add("--camera", type=Path, metavar="TRACK", help="a TUM, EuRoC, KITTI, COLMAP or Aria file, if FILE lacks it")
    add("--height", type=float, metavar="METRES", help="the wearer's")
    add("--seated", action="store_true", help="the wearer sits on a chair throughout, and their legs are not tracked")
    add(
        "--space",
        choices=["camera", "world"],
        default="camera",
        help="whether the joints are measured from the camera (the default), or are in its track's world",
    )
    add("--calibration", type=Path, metavar="FILE", help="the fisheye lens, for poses with 2D points or heatmaps")
    add("-o", "--output", type=Path, required=True, metavar="OUT.bvh")
    add("--joints", type=Path, metavar="OUT.npz", help="also write the refined joints and the camera, in the world")
    add("--lock-feet", action="store_true", help="stop planted feet from creeping")
    add(
        "--camera-offset",
        type=float,
        nargs="+",
        metavar="N",
        help="X Y Z [QX QY QZ QW]: the poses' camera on the tracked device, in metres (default: they are one)",
    )

    add = parser.add_argument_group("worked out unless given").add_argument
    add("--engine", help="unity, unreal or openxr, whose axes a headset's recording has")
    add("--scale", type=_parse_scale, help="metres to one unit of the camera track; auto never takes it to be 1")
    add("--up", metavar="AXIS|X,Y,Z", help="against gravity in the camera track's world, as in --up=-Y")
    add("--forward", metavar="AXIS|X,Y,Z", help="the way that a headset looks, on its own axes: Z for Unity's")
    add("--floor", type=float, metavar="METRES", help="the floor's height along --up, from the track's origin")
    add("--time-offset", type=float, metavar="SECONDS", help="add this to the poses' times to get the camera's")
    add("--rate", type=float, metavar="FPS", help="of the poses")
    add("--camera-rate", type=float, metavar="FPS", help="of COLMAP's images")
    add("--units", help="of the poses: mm, cm, m, in or ft")
    add("--joint-set", metavar="NAME", help="the order of unnamed joints: ego, hands, coco, mediapipe or h36m")


def _parse_scale(text: str) -> float | str:
    return text if text == "auto" else float(text)


def ego(options: Namespace) -> None:
    from takewright.cli import outputs
    from takewright.cli.reports import describe_verdict, progress_bar
    from takewright.egocentric.pipeline import refine
    from takewright.egocentric.reading import read_ego
    from takewright.egocentric.result import encode_joints, summarise
    from takewright.exporting import encode_motion
    from takewright.feet.locking import lock_feet
    from takewright.review.problems import assess
    from takewright.storage.ledger import BVH, Destination, FileKind

    destinations = [Destination(options.output, BVH)]
    if options.joints:
        destinations.append(Destination(options.joints, FileKind("a file of refined joints", (".npz",), _is_refined)))
    results = outputs.plan(options, [options.poses, options.camera, options.calibration], destinations)
    output = output_of(options)
    reading = {name: getattr(options, name) for name in _READING_OPTIONS}
    given = {name: getattr(options, name) for name in _REFINING_OPTIONS}
    with progress_bar() as progress:
        progress("Reading", 0)
        track = read_ego(options.poses, options.camera, options.calibration, **reading)
        motion = refine(track, **given, progress=progress)
    delivered = lock_feet(motion) if options.lock_feet else motion
    print(*summarise(motion), sep="\n")
    describe_verdict(assess(delivered), first_frame=1)
    files = {options.output: encode_motion(delivered, output)}
    if options.joints:
        files[options.joints] = encode_joints(motion)
    outputs.write(results, files)


def _is_refined(path: Path) -> bool:
    """Tells the file of `--joints` from an estimator's poses, which are an npz file too."""
    from zipfile import BadZipFile, ZipFile

    try:
        with ZipFile(path) as arrays:
            return {"joints.npy", "names.npy", "camera_rotations.npy"} <= set(arrays.namelist())
    except BadZipFile:
        return False
