"""Finds and runs the examples in a release's manual."""

import re
import shlex
from pathlib import Path
from textwrap import dedent

from releases import FOLDER

from takewright.cli import main

BLOCK = re.compile(r"^```\w+\n(?P<fenced>(?s:.*?))^```|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)", re.MULTILINE)
# Lines that failed in their own release too, and what they should have said.
MISPRINTS = {
    'write_bvh(takewright.lock_feet(motion), "take.bvh")': 'write_bvh("take.bvh", takewright.lock_feet(motion))'
}


def list_pages(release, in_blender):
    """The names of the pages whose examples run inside Blender, or of those whose examples run outside it."""
    pages = sorted((FOLDER / release / "docs").glob("*.md"))
    return [page.name for page in pages if ("bpy.ops" in page.read_text("utf-8")) == in_blender]


def run_examples(release, page, **given):
    """Runs a page's examples in order, in the current folder, and returns the Python names that they leave."""
    text = (FOLDER / release / "docs" / page).read_text("utf-8")
    for misprint, correction in MISPRINTS.items():
        text = text.replace(misprint, correction)
    blocks = [dedent(match["fenced"] or match["indented"]) for match in BLOCK.finditer(text)]
    assert blocks, f"{page} has no examples"
    names = dict(given)
    for number, block in enumerate(blocks, 1):
        if block.startswith("takewright "):
            for line in block.splitlines():
                run_command(line)
        elif not is_for_developers(block):
            exec(compile(block, f"{page}, example {number}", "exec"), names)
    return names


def is_for_developers(block):
    return block.startswith(("pip ", "python ")) or "benchmarks" in block


def run_command(line):
    words = shlex.split(line, comments=True)[1:]
    if "--scheduler" in words:  # it needs a cluster; tests/batch starts one
        return
    assert not main(words), line
    if "-o" in words:
        output = Path(words[words.index("-o") + 1])
        assert any(Path().glob(f"{output.stem}*{output.suffix}")), f"nothing was written by: {line}"
