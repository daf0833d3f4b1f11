import json

import numpy as np
import pytest

import takewright
from takewright import Layout, Marker, TakewrightError

VERSION_1 = {
    "format": "takewright-layout",
    "version": 1,
    "name": "tiny",
    "markers": [
        {"name": "Stirn ä", "bone": "Head", "place": [0, -0.14, 1.68], "tolerance": 0.03},
        {"name": "=膝", "place": [0.17, 0, 0.51]},
    ],
    "rigid": [["Stirn ä", "=膝", 0.1]],
}


@pytest.mark.parametrize("name", takewright.layout_names())
def test_built_in_layouts_have_their_count_and_their_sides(name):
    layout = takewright.load_layout(name)
    assert len(layout.markers) == int(name.rpartition("-")[2])
    places = dict(zip(layout.names, layout.places, strict=True))
    pairs = [
        (place, places["R" + name[1:]]) for name, place in places.items() if name[0] == "L" and "R" + name[1:] in places
    ]
    assert len(pairs) > 5
    assert all(left[0] > 0 > right[0] and np.abs(left * [-1, 1, 1] - right).max() < 0.2 for left, right in pairs)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_opens_whole_and_survives_saving(tmp_path, encoding):
    path = tmp_path / "tiny.json"
    path.write_text(json.dumps(VERSION_1, ensure_ascii=False), encoding)
    markers = (Marker("Stirn ä", (0, -0.14, 1.68), 0.03), Marker("=膝", (0.17, 0, 0.51)))
    expected = Layout("tiny", markers, (("Stirn ä", "=膝", 0.1),))
    assert takewright.load_layout(path) == expected
    expected.save(path)
    assert takewright.load_layout(path) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "takewright-actor"}, "format"),
        ({"markers": []}, "1 to 200"),
        ({"markers": [{"name": "A"}]}, "'place' is missing"),
        ({"markers": [{"name": "A", "place": [0, 0, 1700]}]}, "in metres"),
        ({"markers": [{"name": "*A", "place": [0, 0, 1]}]}, "cannot name"),
        ({"markers": [{"name": "A", "place": [0, 0, 1]}] * 2}, "twice"),
        ({"rigid": [["A", "B", 0.1]]}, "rigid pair"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, change, cause):
    (tmp_path / "bad.json").write_text(json.dumps(VERSION_1 | change))
    with pytest.raises(TakewrightError, match=cause):
        takewright.load_layout(tmp_path / "bad.json")


def test_a_corrupted_file_gives_a_layout_or_our_error(tmp_path, rng):
    text, refused = json.dumps(VERSION_1).encode(), 0
    for _ in range(300):
        damaged = bytearray(text)
        damaged[rng.integers(len(text))] = rng.choice(list(b'0-e"[]{},:n \xff'))
        (tmp_path / "x.json").write_bytes(damaged)
        try:
            assert np.isfinite(takewright.load_layout(tmp_path / "x.json").places).all()
        except TakewrightError:
            refused += 1
    assert 100 < refused < 300
