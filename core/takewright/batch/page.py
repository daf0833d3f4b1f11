"""A batch's report as one HTML page for a supervisor. It has no scripts, and needs no other file."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from takewright.batch.picture import POSE_HEIGHT, POSE_WIDTH, TIMELINE
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.review.verdict import Review
from takewright.storage.files import naming_faults, patiently, write_whole

Entry = dict[str, Any]

_SIGNATURE = '<!doctype html>\n<meta charset="utf-8">\n<meta name="generator" content="Takewright">\n'
GRADES = ("failed", "bad", "check", "unrated", "good")  # worst first
_MOST_GAPS = 5
_HEAD = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2329; background: #f3f4f6; margin: 0 auto; padding: 1em 2em;
  max-width: 62em; overflow-wrap: anywhere }
section, nav { background: white; border-radius: 6px; margin: 1em 0; padding: .6em 1.2em; break-inside: avoid }
h2 { margin: .3em 0 0; font-size: 1.2em } p, ul { margin: .5em 0 } small, figcaption, th { color: #5b6570 }
table { width: 100%; border-collapse: collapse } th { text-align: left; font-weight: normal; white-space: nowrap }
td, th { padding: .15em .8em .15em 0 } nav td:not(:nth-child(2), :last-child) { white-space: nowrap }
b { color: white; border-radius: 4px; padding: .05em .5em; font-size: .9em; white-space: nowrap }
.failed, .bad { background: #b3261e } .check { background: #9a5b00 } .good { background: #1b7440 }
.unrated { background: #5b6570 }
.poses { display: flex; gap: 4px } figure { margin: 0; flex: 0 1 16.6%; text-align: center; font-size: .8em }
svg { display: block; width: 100%; background: #f3f4f6 } path { fill: none }
figure path { stroke-linecap: round } .floor { stroke: #b6bcc4 } .bones { stroke: #1d2329; stroke-width: 2 }
.markers { stroke: #2f7fd1; stroke-width: 3 } .misfits { stroke: #d92b1f; stroke-width: 6 }
.gaps { font-size: .8em } .gaps td { width: 100%; padding: 0 } .gaps svg { height: 11px }
.gaps path { stroke-width: 10 }
.left { stroke: #d9730d; color: #b35900 } .filled { stroke: #2f7fd1; color: #2468ad }
</style>
"""


def is_page(path: Path) -> bool:
    """Whether a batch wrote this file."""
    if path.suffix != ".html" or not path.is_file():
        return False
    with naming_faults(path), patiently(lambda: path.open("rb")) as file:
        return bool(file.read(len(_SIGNATURE)) == _SIGNATURE.encode())


def check_page(path: Path) -> None:
    """Raises if `path` holds a page that no batch wrote."""
    if path.exists() and not is_page(path):
        raise TakewrightError(f"{path} is kept, as no batch wrote it: move it, or give --overwrite")


def write_page(path: Path, takes: Sequence[Entry]) -> None:
    """`takes` are a report's entries, worst first."""
    counts = Counter(map(grade_of, takes))
    tally = " ".join(f"<b class={grade}>{counts[grade]} {grade}</b>" for grade in GRADES if counts[grade])
    page = f"""{_SIGNATURE}{_HEAD}<title>Batch report</title>
<h1>Batch report</h1>
<p>{tally} <small>Worst first. Frames are numbered as in each take's file.</small></p>
<nav><table><tr><th>Verdict<th>Take<th>Fit<th>Missing<th>Why</tr>
{"".join(_row(number, entry) for number, entry in enumerate(takes))}</table></nav>
{"".join(_section(number, entry) for number, entry in enumerate(takes))}"""
    write_whole({path: page.encode(errors="replace")})


def grade_of(entry: Entry) -> str:
    """The verdict, or "failed", or "unrated" for an entry from a release that gave none."""
    if "error" in entry:
        return "failed"
    return entry["verdict"] if entry.get("verdict") in GRADES else "unrated"


def _text(value: object) -> str:
    """Everything from a report passes through here: names, paths and messages are users' text."""
    return escape(str(value))


def _badge(grade: str) -> str:
    return f'<b class="{_text(grade)}">{_text(grade)}</b>'


def _row(number: int, entry: Entry) -> str:
    reasons = [finding["text"] for finding in entry.get("findings", []) if finding["grade"] != "good"]
    figures = ("", "", "could not be solved")
    if "error" not in entry:
        figures = (f"{max(entry['fit_mm'].values()):.1f} mm", f"{entry['missing_percent']:.1f}%", "".join(reasons[:1]))
    cells = "".join(f"<td>{_text(cell)}" for cell in figures)
    return f'<tr><td>{_badge(grade_of(entry))}<td><a href="#take{number}">{_text(entry["name"])}</a>{cells}</tr>\n'


def _section(number: int, entry: Entry) -> str:
    head = f"<h2>{_badge(grade_of(entry))} {_text(entry['name'])}</h2><small>{_text(entry['take'])}</small>"
    body = (
        f"<p>{_text(entry['error'])}</p>"
        if "error" in entry
        else _notes(entry) + _problems(entry) + _poses(entry) + _gaps(entry)
    )
    return f"<section id=take{number}>{head}{body}</section>\n"


def _notes(entry: Entry) -> str:
    fits = [f"{fit:.1f} mm ({actor})" if actor else f"{fit:.1f} mm" for actor, fit in entry["fit_mm"].items()]
    files = ", ".join(entry["files"])
    facts = f"{entry['frames']:,} frames, layout {entry['layout']}. Fit {', '.join(fits)}. Files: {files}"
    notes = []
    for finding in entry.get("findings", []):
        line = _text(finding["text"] + _frames(entry, finding))
        notes.append(line if finding["grade"] == "good" else f"{_badge(finding['grade'])} {line}")
    notes += map(_text, entry.get("warnings", []))
    return f"<p>{_text(facts)}</p><ul>{''.join(f'<li>{note}' for note in notes)}</ul>"


def _problems(entry: Entry) -> str:
    """The problem list as Blender shows it, folded away."""
    review = Review(tuple(Finding.from_json(problem) for problem in entry.get("problems", []) if "kind" in problem))
    lines = [row.line + _frames(entry, vars(row)) for row in review.rows]
    if not lines and not review.totals:
        return ""
    heading = "1 problem" if len(lines) == 1 else f"{len(lines)} problems"
    rows = "".join(f"<li>{_text(line)}" for line in lines)
    return f"<details><summary>{heading}</summary><ul>{rows}</ul><p><small>{_text(review.totals)}</small></details>"


def _frames(entry: Entry, span: Entry) -> str:
    first = entry["first_frame"]
    return "" if span.get("start") is None else f" in frames {first + span['start']} to {first + span['stop'] - 1}"


def _paths(data: Entry, *kinds: str) -> str:
    return "".join(f'<path class={kind} d="{_text(data[kind])}"/>' for kind in kinds)


def _poses(entry: Entry) -> str:
    picture = entry.get("picture", {"poses": []})
    figures = []
    for pose in picture["poses"]:
        caption = _text(entry["first_frame"] + pose["frame"])
        if pose["frame"] == picture["worst"]:
            caption += ", worst fit"
        paths = _paths(pose, "floor", "bones", "markers", "misfits")
        figures.append(
            f'<figure><svg viewBox="0 0 {POSE_WIDTH} {POSE_HEIGHT}" role=img aria-label="The skeleton and its markers">'
            f"{paths}</svg><figcaption>{caption}</figure>"
        )
    return f"<div class=poses>{''.join(figures)}</div>"


def _gaps(entry: Entry) -> str:
    longest = "; ".join(gap["marker"] + _frames(entry, gap) for gap in entry.get("gaps", [])[:_MOST_GAPS])
    text = f"{entry['missing_percent']:.1f}% of the samples are missing."
    if longest:
        text += f" Longest: {longest}."
    elif not entry["missing_percent"]:
        text = "No gaps."
    rows = "".join(
        f'<tr><th>{_text(row["marker"])}<td><svg viewBox="0 0 {TIMELINE} 10" preserveAspectRatio=none>'
        f"{_paths(row, 'filled', 'left')}</svg></tr>"
        for row in entry.get("picture", {}).get("gaps", [])
    )
    cleaned = ""
    if "cleaned" in entry:
        key = "<span class=filled>■ filled</span> <span class=left>■ left</span>" if rows else ""
        cleaned = f"<p>Auto clean: {_text(entry['cleaned'])} {key}</p>"
    return f"<p>{_text(text)}</p>{cleaned}<table class=gaps>{rows}</table>"
