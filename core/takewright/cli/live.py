"""`takewright live` and `takewright replay`."""

import signal
import warnings
from argparse import Namespace
from contextlib import closing, suppress
from pathlib import Path

from takewright.cli.grammar import MARKER_FILE, RANGE, READING, REPLACING, Commands, add_command, mirrored_of
from takewright.errors import TakewrightError


def add_commands(commands: Commands) -> None:
    add = add_command(commands, "live", live, "solve and record a stream of markers", REPLACING).add_argument
    add("source", metavar="SOURCE", help="natnet://HOST[:PORT] or qtm://HOST[:PORT]")
    add("--layout", metavar="NAME|FILE", help="the marker set (default: the actor's, or worked out)")
    add("--actor", type=Path, metavar="FILE", help="a known person, from `calibrate` or a take")
    add("--send", metavar="TARGET", help="send each pose to vmc://HOST[:PORT]")
    add("--record", type=Path, metavar="OUT.c3d", help="record the markers")

    add = add_command(commands, "replay", replay, "serve a marker file as a NatNet stream", READING, RANGE).add_argument
    add("take", type=Path, metavar="TAKE", help=MARKER_FILE)
    add(
        "--listen",
        default="127.0.0.1:1510",
        metavar="HOST[:PORT]",
        help="default: %(default)s, for this computer alone",
    )
    add("--once", action="store_true", help="end with the take (default: play it over and over)")


def live(options: Namespace) -> None:
    from takewright.body.layout import load_layout
    from takewright.cli import complain, printable
    from takewright.live.stream import LiveStream
    from takewright.storage.output_paths import check_paths
    from takewright.workflow import Settings

    if options.record:
        inputs = [Path(file) for file in (options.actor, options.layout) if file]
        check_paths([(options.record, (".c3d",))], inputs)
    settings = Settings(load_layout(options.layout) if options.layout else None)
    actors = settings.with_actors([options.actor] if options.actor else []).actors
    if len(actors) > 1:
        raise TakewrightError(f"{options.actor} shows {len(actors)} people, and only one can be followed")
    actor = actors[0] if actors else None
    warnings.simplefilter("always", UserWarning)  # each new silence is told of
    outputs = {"send": options.send, "record": options.record, "overwrite": options.overwrite}
    with LiveStream(options.source, settings.layout, actor, **outputs) as stream:
        receiver = stream.receiver
        recorder = receiver.recorder
        with suppress(KeyboardInterrupt):
            print(f"Connecting to {printable(receiver.address)}. Ctrl-C ends this.")
            for _ in stream:
                if stream.solved == 1:
                    print("Following an actor")
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C must not cut the recording short
        try:
            stream.close()
        finally:
            signal.signal(signal.SIGINT, handler)
    print(f"Received {receiver.received:,} frames, and solved {stream.solved:,}")
    if receiver.link.skipped:
        complain("warning", receiver.link.describe_skipped())
    if recorder and recorder.frames:
        print(f"Wrote {printable(recorder.path)}: {recorder.frames:,} frames at {recorder.rate:g} Hz")
        if recorder.missing:
            complain("warning", f"{recorder.missing:,} of its frames never arrived, and are empty")
    elif recorder:
        complain("warning", f"no frames came, so {recorder.path} was not written")


def replay(options: Namespace) -> None:
    from takewright.cli import printable
    from takewright.live.addresses import Address
    from takewright.live.natnet.server import Replay
    from takewright.workflow import Settings, read_cloud

    address = Address.from_text(f"natnet://{options.listen.removeprefix('natnet://')}", "natnet")
    settings = Settings(
        units=options.units,
        up=options.up,
        frame_numbers=options.frames,
        mirrored=mirrored_of(options),
        rate=options.rate,
    )
    with closing(Replay(read_cloud(options.take, settings), address)) as server, suppress(KeyboardInterrupt):
        print(f"Serving {printable(options.take)} at {printable(address)}. Ctrl-C ends this.")
        server.play(loop=not options.once)
