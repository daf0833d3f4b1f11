"""`takewright ego`."""

from argparse import Namespace
from pathlib import Path

from takewright.cli.grammar import DEVICE, Commands, command

_ABOUT = "make a skeleton on the floor from a head camera's poses, or from a headset's head and hands"


def add_commands(commands: Commands) -> None:
    parser = command(commands, "ego", ego, _ABOUT, DEVICE)
    add = parser.add_argument
    add("poses", type=Path, nargs="?", metavar="POSES", help="an npz, npy, CSV or JSON file of any joints, if any")
    add("--camera", type=Path, required=True, metavar="TRACK", help="a TUM, COLMAP or Aria file")
    add(
        "--space",
        choices=["camera", "world"],
        default="camera",
        help="whether the joints are measured from the camera (the default), or are in its track's world",
    )
    add("--calibration", type=Path, metavar="FILE", help="the fisheye lens, for poses with 2D points or heatmaps")
    add("-o", "--output", type=Path, required=True, metavar="OUT.bvh")
    add("--joints", type=Path, metavar="OUT.npz", help="also write the refined joints and the camera, in the world")
    add("--lock-feet", action="store_true", help="pin planted feet to the ground")
    add(
        "--camera-offset",
        type=float,
        nargs="+",
        metavar="N",
        help="X Y Z [QX QY QZ QW]: the poses' camera on the tracked device, in metres (default: they are one)",
    )

    add = parser.add_argument_group("worked out unless given").add_argument
    add("--scale", type=float, help="metres to one unit of the camera track")
    add("--up", metavar="AXIS|X,Y,Z", help="against gravity in the camera track's world, as in --up=-Y")
    add("--forward", metavar="AXIS|X,Y,Z", help="the way that a headset looks, on its own axes: Z for Unity's")
    add("--floor", type=float, metavar="METRES", help="the floor's height along --up, from the track's origin")
    add("--time-offset", type=float, metavar="SECONDS", help="add this to the poses' times to get the camera's")
    add("--rate", type=float, metavar="FPS", help="of the poses")
    add("--camera-rate", type=float, metavar="FPS", help="of COLMAP's images")
    add("--units", help="of the poses: mm, cm, m, in or ft")
    add("--joint-set", metavar="NAME", help="the order of unnamed joints: ego, hands, coco, mediapipe or h36m")


def ego(options: Namespace) -> None:
    from takewright.cli import complain, outputs
    from takewright.cli.reports import progress_bar
    from takewright.egocentric.pipeline import refine
    from takewright.egocentric.reading import read_ego
    from takewright.egocentric.result import encode_joints, summary
    from takewright.feet.locking import lock_feet
    from takewright.formats.bvh.writer import encode_bvh
    from takewright.runtime.devices import device_used
    from takewright.storage import output_paths

    sources = [path for path in (options.poses, options.camera, options.calibration) if path]
    joints = [options.joints] if options.joints else []
    output_paths.check([(options.output, ".bvh"), *((path, ".npz") for path in joints)], sources)
    reading = {name: getattr(options, name) for name in ("rate", "camera_rate", "joint_set", "units", "space")}
    given = {
        name: getattr(options, name) for name in ("scale", "up", "forward", "floor", "time_offset", "camera_offset")
    }
    with progress_bar() as progress:
        progress("Reading", 0)
        track = read_ego(options.poses, options.camera, options.calibration, **reading)
        motion = refine(track, **given, progress=progress)
    print(*summary(motion), f"Device: {device_used()}", sep="\n")
    for note in motion.notes:
        complain("warning", note)
    skeleton = encode_bvh(lock_feet(motion) if options.lock_feet else motion)
    outputs.write({options.output: skeleton} | {path: encode_joints(motion) for path in joints})
