"""`takewright info` and `takewright convert`. Neither looks for a body, so both work on any marker file."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from takewright.cli.grammar import MARKER_FILE, Commands, command
from takewright.errors import TakewrightError


def add_commands(commands: Commands) -> None:
    shown = command(commands, "info", info, "say what a marker file holds")
    shown.add_argument("file", type=Path, metavar="FILE", help=MARKER_FILE)

    converted = command(commands, "convert", convert, "write a marker file as C3D or TRC, with its numbers unchanged")
    converted.add_argument("source", type=Path, metavar="IN", help=MARKER_FILE)
    converted.add_argument("output", type=Path, metavar="OUT", help="ends in .c3d or .trc")
    converted.add_argument("--units", help="what the numbers are in, if IN does not say or is wrong; nothing is scaled")


def info(options: Namespace) -> None:
    from takewright.cli import printable
    from takewright.formats.markers.reading import read_recording
    from takewright.formats.markers.summary import summary

    for topic, text in summary(read_recording(options.file)):
        print(f"{topic:10}{printable(text)}")


def convert(options: Namespace) -> None:
    from takewright.cli import outputs
    from takewright.formats.markers.reading import read_and_warn
    from takewright.formats.markers.writing import encode_recording, written_suffix
    from takewright.formats.recording import UNITS, units_named
    from takewright.storage import output_paths

    output_paths.check([(options.output, written_suffix(options.output))], [options.source])
    if options.units and not units_named(options.units):
        raise TakewrightError(f"unknown units {options.units!r}: choose from {', '.join(UNITS)}")
    recording = read_and_warn(options.source)
    recording = replace(recording, units=units_named(options.units or "") or recording.units)
    outputs.write({options.output: encode_recording(recording, options.output)})
