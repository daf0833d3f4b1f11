"""`takewright info` and `takewright convert`. Both work on any marker file, whether or not it shows a body."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from takewright.cli.grammar import MARKER_FILE, RATE, WRITING, Commands, add_command, output_of
from takewright.errors import TakewrightError


def add_commands(commands: Commands) -> None:
    shown = add_command(commands, "info", info, "say what a marker file holds", RATE)
    shown.add_argument("file", type=Path, metavar="FILE", help=MARKER_FILE)

    converted = add_command(commands, "convert", convert, "write a marker file as C3D or TRC", RATE, WRITING)
    converted.add_argument("source", type=Path, metavar="IN", help=MARKER_FILE)
    converted.add_argument("output", type=Path, metavar="OUT", help="ends in .c3d or .trc")
    converted.add_argument("--units", help="what the numbers are in, if IN does not say or is wrong; nothing is scaled")
    converted.add_argument("--up", metavar="AXIS", help="the up axis of IN, for --out-up (default: worked out)")


def info(options: Namespace) -> None:
    from takewright.cli import printable
    from takewright.formats.markers.reading import read_recording, summarise

    for topic, text in summarise(read_recording(options.file, options.rate)):
        print(f"{topic:10}{printable(text)}")


def convert(options: Namespace) -> None:
    from takewright.cli import outputs
    from takewright.formats.markers.reading import read_and_warn
    from takewright.formats.markers.writing import encode_recording
    from takewright.formats.recording import UNITS, units_named
    from takewright.storage.ledger import MARKERS, Destination

    results = outputs.plan(options, [options.source], [Destination(options.output, MARKERS)])
    units = units_named(options.units or "")
    if options.units and not units:
        raise TakewrightError(f"unknown units {options.units!r}: choose from {', '.join(UNITS)}")
    if options.frames != (None, None) or options.out_rate is not None or options.out_up or options.out_units:
        data = _encode_changed(options, units)
    else:
        recording = read_and_warn(options.source, options.rate)
        data = encode_recording(replace(recording, units=units or recording.units), options.output)
    outputs.write(results, {options.output: data})


def _encode_changed(options: Namespace, units: str | None) -> bytes:
    """The source in another range, rate, axes or units."""
    from takewright.exporting import encode_markers
    from takewright.formats.markers.reading import read_recording
    from takewright.workflow import Settings, read_cloud

    output = output_of(options)
    units = units or read_recording(options.source, options.rate).units
    if not units:
        raise TakewrightError(f"{options.source} does not state its units: give --units")
    up = options.up or (None if output.up else "Z")  # it matters only if it is to change
    settings = Settings(rate=options.rate, units=units, up=up, frame_numbers=options.frames, mirrored=False)
    cloud = read_cloud(options.source, settings)
    return encode_markers(cloud, options.output, output)
