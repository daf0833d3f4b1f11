import re
from pathlib import Path

import pytest

import takewright

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "weights" / "MODEL_CARD.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_python_pages_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    try:
        exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    finally:
        takewright.use_device("auto")
    assert names["report"].takes[0]["files"] == ["take.bvh"]
    assert names["verdict"].grade == "check"
    assert any(reason.kind == "held" and "LWRA" in reason.markers for reason in names["verdict"].reasons)
    assert any(problem.kind == "gap" and "LWRA" in problem.markers for problem in names["problems"])


def test_every_public_name_is_in_the_manual():
    manual = "\n".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").rglob("*.md"))
    # Only code counts, since names such as Value and Build are also plain words.
    code = re.findall(r"```.*?```|`[^`\n]+`|^ {4}[^\n]+", manual, re.S | re.M)
    words = set(re.findall(r"\w+", " ".join(code)))
    assert [name for name in takewright.__all__ if name not in words] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w\- ]", "", one.lower()).replace(" ", "-") for one in headings], path


def test_ci_ends_with_the_readmes_test_command():
    assert (ROOT / ".ci" / "run").read_text().splitlines()[-1] in (ROOT / "README.md").read_text(encoding="utf-8")
