"""Layout, actor and prop files share one reader. A prop file stands for them all."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from takewright.errors import TakewrightError
from takewright.props.prop import Prop, load_prop

PROP = Prop("Épée", ("A", "B", "先"), np.array([[0, 0, 0], [0.25, 0, 0], [0, 0.5, 0]]))


@pytest.fixture
def load(tmp_path):
    def load_changed(change):
        PROP.save(tmp_path / "prop.json")
        content = change((tmp_path / "prop.json").read_text("utf-8"))
        (tmp_path / "prop.json").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_prop(tmp_path / "prop.json")

    return load_changed


RESAVED = {
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "escaped and sorted": lambda text: json.dumps(json.loads(text), sort_keys=True),
    "accents apart": lambda text: text.replace("é", "e\N{COMBINING ACUTE ACCENT}"),
    "spaces around a name": lambda text: text.replace('"B"', '" B "'),
    "version as text": lambda text: text.replace('"version": 1', '"version": "1"'),
}


@pytest.mark.parametrize("form", RESAVED)
def test_every_way_of_saving_reads_alike(load, form):
    prop = load(RESAVED[form])
    assert (prop.name, prop.markers) == (PROP.name, PROP.markers)
    assert_array_equal(prop.places, PROP.places)


FAULTS = {
    "'name' is missing": lambda text: text.replace('"Épée"', "null"),
    "null in place of a value": lambda text: text.replace("0.25", "null"),
    "not JSON at line 1, column 1": lambda text: "// mine\n" + text,
    "save it as UTF-8": lambda text: text.encode("cp1252", "replace"),
    "three numbers|sequence": lambda text: text.replace("0.25", "0,25"),
    "format version 2": lambda text: text.replace('"version": 1', '"version": 2'),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(load, cause):
    with pytest.raises(TakewrightError, match=f"prop.json .*({cause})"):
        load(FAULTS[cause])


def test_a_cut_or_corrupted_file_is_refused_or_valid(load, rng):
    opened = 0
    for _ in range(150):
        place, letter = rng.integers(200), rng.choice(list('0"[]{},:-e '))
        rest = slice(place + 1, None if rng.random() < 0.8 else 0)
        try:
            prop = load(lambda text: text[:place] + letter + text[rest])  # noqa: B023
        except TakewrightError as error:
            assert len(str(error).splitlines()) == 1
        else:
            assert np.isfinite(prop.places).all()
            opened += 1
    assert 0 < opened < 150
