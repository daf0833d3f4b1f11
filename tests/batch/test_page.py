import json
from html.parser import HTMLParser

import numpy as np
import pytest

import takewright
from takewright import TakewrightError, solve_batch
from takewright.batch.page import write_page
from takewright.cli import main

MARKUP = '"><i>Tür & Co'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def paths(self, kind):
        return [one["d"] for tag, one in self.tags if tag == "path" and one["class"] == kind and one["d"]]


@pytest.fixture(scope="module")
def cleaned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    (folder / "in").mkdir()
    takewright.write_markers(folder / "in" / "R&D.c3d", takewright.demo_take(3, 60, missing=0.1).cloud)
    (folder / "in" / "wrecked.c3d").write_bytes(b"nonsense")
    words = ["solve", str(folder / "in"), "-o", str(folder / "out"), "--labelled", str(folder / "out"), "--clean"]
    assert main([*words, "--longest-gap", "0.2"]) == 1
    return folder, json.loads((folder / "out" / "batch-report.json").read_bytes())["takes"]


def test_the_page_shows_each_take_worst_first_with_a_picture_and_its_gaps(cleaned):
    folder, (failed, solved) = cleaned
    page = Page(folder / "out" / "batch-report.html")
    assert page.text.index("wrecked") < page.text.index("R&D")
    assert failed["error"] in page.text and solved["cleaned"] in page.text
    rows = [one["text"] for one in solved["problems"] if one["harm"] or one["kind"] == "harmless"]
    assert len(rows) > 1 and all(row in page.text for row in rows)
    assert len(set(page.paths("bones"))) == 6 and page.paths("filled") and page.paths("left")
    assert all(one["href"].startswith("#") for _, one in page.tags if "href" in one)
    assert not any("src" in one or tag == "script" for tag, one in page.tags)


def test_a_clean_batch_fills_the_labelled_file_and_says_what_it_left(cleaned):
    folder, (_, solved) = cleaned
    cloud = takewright.read_markers(folder / "out" / "R&D.c3d", units="mm", up="Z")
    seen = dict(zip(cloud.names, cloud.seen.T, strict=True))
    assert 100 * np.mean([~seen[name] for name in solved["markers"]]) < solved["missing_percent"] - 0.2
    longest = solved["unfilled"][0]
    assert longest["reason"] == "it is longer than 0.2 s"
    assert not seen[longest["marker"]][longest["start"] : longest["stop"]].any()


def test_every_text_stays_text(cleaned, tmp_path):
    def marked(value):
        if isinstance(value, dict):
            return {key: marked(item) for key, item in value.items()}
        return list(map(marked, value)) if isinstance(value, list) else MARKUP if isinstance(value, str) else value

    entries = marked(cleaned[1])
    entries[1] |= {"fit_mm": {MARKUP: 1}, "warnings": [MARKUP, "\udcff"]}
    write_page(tmp_path / "page.html", entries)
    page = Page(tmp_path / "page.html")
    assert page.text.count(MARKUP) > 15 and "i" not in dict(page.tags)


def test_a_page_that_no_batch_wrote_is_kept(tmp_path):
    (tmp_path / "batch-report.html").write_text("mine")
    with pytest.raises(TakewrightError, match="no batch wrote it"):
        solve_batch([], tmp_path)
    assert (tmp_path / "batch-report.html").read_text() == "mine"
    for overwrite in (True, False):
        assert "Batch report" in Page(solve_batch([], tmp_path, overwrite=overwrite).page).text


def test_a_single_solve_cleans_and_skips_what_it_is_told_to(cleaned, tmp_path, capsys):
    words = ["solve", str(cleaned[0] / "in" / "R&D.c3d"), "-o", str(tmp_path / "a.bvh"), "--skip", "despike"]
    assert main(words) == 1 and "options of --clean" in capsys.readouterr().err
    assert main([*words, "--clean"]) == 0 and "Auto clean: Filled " in capsys.readouterr().out
