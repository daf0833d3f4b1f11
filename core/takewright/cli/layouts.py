"""`takewright layout`."""

from argparse import Namespace
from pathlib import Path

from takewright.cli.grammar import READING, Commands, command, mirrored_of


def add_commands(commands: Commands) -> None:
    layout = commands.add_parser("layout", help="list or learn marker sets")
    actions = layout.add_subparsers(required=True, metavar="ACTION")
    command(actions, "list", show, "show the built-in layouts")
    learnt = command(actions, "learn", learn, "make a layout from labelled takes", READING)
    learnt.add_argument("takes", nargs="+", type=Path, metavar="LABELLED")
    learnt.add_argument("-o", "--output", type=Path, required=True, metavar="LAYOUT.json")


def show(options: Namespace) -> None:
    from takewright.body.layout import layout_names, load_layout

    for name in layout_names():
        names = load_layout(name).names
        print(f"{name:24}{len(names):3} markers: {' '.join(names[:6])} ...")


def learn(options: Namespace) -> None:
    from takewright.cli import printable, reports
    from takewright.importing import read_markers
    from takewright.labelling.learning import learn_layout
    from takewright.storage import output_paths

    output_paths.check([(options.output, ".json")], options.takes)
    clouds = [
        read_markers(path, units=options.units, up=options.up, mirrored=mirrored_of(options)) for path in options.takes
    ]
    for path, cloud in zip(options.takes, clouds, strict=True):
        reports.warn_of(cloud.findings, cloud.convention.first_frame, path)
    layout = learn_layout(clouds, options.output.stem)
    layout.save(options.output)
    print(f"Wrote {printable(options.output)}, with {len(layout.markers)} markers")
