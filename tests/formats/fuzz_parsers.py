"""Fuzzes each of our parsers in turn, and the writers on whatever is read. Needs `pip install atheris`.

python tests/formats/fuzz_parsers.py --seconds 600
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SEEDS = {
    "c3d": ["intel.c3d", "dec.c3d", "mips.c3d"],
    "trc": ["take.trc"],
    "motive": ["motive.csv"],
    "vicon": ["vicon.csv"],
    "qualisys": ["qualisys.tsv"],
    "bvh": ["take.bvh"],
    "pose_csv": ["wide.csv", "long.csv"],
    "pose_json": ["lists.json", "named.json"],
    "pose_npz": ["poses.npz"],
    "camera": ["tum.txt", "images.txt", "aria.csv"],
    "lens": ["ocam.txt"],
    "lens_json": ["lens.json"],
}
HANG_SECONDS, MOST_MEGABYTES, MOST_INPUT_BYTES = 10, 1024, 16384


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="for each parser (default: %(default)s)")
    parser.add_argument("--only", nargs="+", choices=SEEDS, default=list(SEEDS))
    parser.add_argument("--folder", type=Path, help="for corpora, logs and failing inputs (default: a temporary one)")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    folder = options.folder or Path(tempfile.mkdtemp(prefix="takewright-fuzz-"))
    if options.child:
        fuzz(options.only[0], options.seconds, folder)
    passed = [run_child(name, options.seconds, folder) for name in options.only]
    sys.exit(not all(passed))


def run_child(name, seconds, folder):
    """libFuzzer ends the process that it runs in, so each parser gets its own."""
    (folder / name).mkdir(parents=True, exist_ok=True)
    log = folder / f"{name}.log"
    command = [sys.executable, __file__, "--child", f"--only={name}", f"--seconds={seconds}", f"--folder={folder}"]
    with log.open("w") as file:
        status = subprocess.run(command, stdout=file, stderr=file, check=False).returncode
    done = re.search(r"Done \d+ runs in \d+ second", log.read_text(errors="replace"))
    passed = status == 0 and done is not None
    print(f"{name:9} {done[0]}s: no crash or hang" if passed else f"{name:9} FAILED: see {log}", flush=True)
    return passed


def ego_reader(name, folder):
    from ego_samples import CAMERAS

    from takewright.egocentric.reading import read_camera, read_ego, read_lens
    from takewright.errors import TakewrightError

    (camera := folder / f"{name}-camera.txt").write_bytes(CAMERAS["tum.txt"])
    read = {"pose": lambda path: read_ego(path, camera), "camera": read_camera, "lens": read_lens}[name.split("_")[0]]

    def read_or_refuse(path, data):
        path.unlink(missing_ok=True)
        path.write_bytes(data)
        try:
            read(path)
        except TakewrightError as error:
            assert len(str(error).splitlines()) == 1

    return read_or_refuse


def fuzz(name, seconds, folder):
    import atheris
    import numpy  # noqa: F401  (before the hook, which is for our code alone)

    sys.path.append(str(Path(__file__).parents[1] / "egocentric"))
    with atheris.instrument_imports(include=["takewright"]):
        import damaged_files
        import ego_samples

    samples = damaged_files.SAMPLES | ego_samples.POSES | ego_samples.CAMERAS | ego_samples.LENSES
    read_or_refuse = (
        damaged_files.read_or_refuse if SEEDS[name][0] in damaged_files.SAMPLES else ego_reader(name, folder)
    )
    for seed in SEEDS[name]:
        (folder / name / seed).write_bytes(samples[seed])
    flags = {"max_total_time": seconds, "timeout": HANG_SECONDS, "rss_limit_mb": MOST_MEGABYTES}
    flags |= {"max_len": MOST_INPUT_BYTES, "artifact_prefix": folder / f"{name}-"}
    arguments = [sys.argv[0], str(folder / name), *(f"-{flag}={value}" for flag, value in flags.items())]
    atheris.Setup(arguments, lambda data: read_or_refuse(folder / SEEDS[name][0], data) and None)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
