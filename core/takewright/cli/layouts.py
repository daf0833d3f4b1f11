"""`takewright layout`."""

import warnings
from argparse import Namespace
from pathlib import Path

from takewright.cli.grammar import READING, REPLACING, Commands, add_command, mirrored_of


def add_commands(commands: Commands) -> None:
    layout = commands.add_parser("layout", help="list or learn marker sets")
    actions = layout.add_subparsers(required=True, metavar="ACTION")
    add_command(actions, "list", show, "show the built-in layouts")
    learnt = add_command(actions, "learn", learn, "make a layout from labelled takes", READING, REPLACING)
    learnt.add_argument("takes", nargs="+", type=Path, metavar="LABELLED")
    learnt.add_argument("-o", "--output", type=Path, required=True, metavar="LAYOUT.json")


def show(options: Namespace) -> None:
    from takewright.body.layout import layout_names, load_layout

    for name in layout_names():
        names = load_layout(name).names
        print(f"{name:24}{len(names):3} markers: {' '.join(names[:6])} ...")


def learn(options: Namespace) -> None:
    from takewright.cli import outputs, printable, reports
    from takewright.formats.recording import DamageWarning
    from takewright.importing import read_markers
    from takewright.labelling.learning import learn_layout
    from takewright.storage.ledger import Destination, document_kind

    results = outputs.plan(options, options.takes, [Destination(options.output, document_kind("layout"))])
    warnings.simplefilter("ignore", DamageWarning)  # it is among the findings
    clouds = []
    for path in options.takes:
        cloud = read_markers(path, rate=options.rate, units=options.units, up=options.up, mirrored=mirrored_of(options))
        reports.warn_of(cloud.findings, cloud.convention.first_frame, path)
        clouds.append(cloud)
    layout = learn_layout(clouds, options.output.stem)
    results.write({options.output: layout.to_json().encode()})
    print(f"Wrote {printable(options.output)}, with {len(layout.markers)} markers")
