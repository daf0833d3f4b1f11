"""The folders of files that each release wrote. They are never edited, because users have files like them."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent
RELEASES = sorted(path.parent.name for path in FOLDER.glob("*/expected.json"))
SHOOT = "/studio/day1"  # where the stored files say that their takes came from


def load_json(release, name):
    return json.loads((FOLDER / release / name).read_text("utf-8"))


def find_differences(old, new, tolerance, where=""):
    """Yields a line for each value of the JSON data `old` that `new` lacks or has changed. `new` may hold more."""
    if isinstance(old, dict):
        for key, value in old.items():
            if key in new:
                yield from find_differences(value, new[key], tolerance, f"{where}/{key}")
            else:
                yield f"{where}/{key} is lost"
    elif isinstance(old, list):
        if new is None or len(new) != len(old):
            yield f"{where} was {old}, and is {new}"
            return
        for index, value in enumerate(old):
            yield from find_differences(value, new[index], tolerance, f"{where}/{index}")
    else:
        is_same = abs(new - old) <= tolerance if isinstance(old, float) else new == old
        if not is_same:
            yield f"{where} was {old!r}, and is {new!r}"
