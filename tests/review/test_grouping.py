from dataclasses import replace
from types import SimpleNamespace

import pytest

from takewright.findings import Finding
from takewright.review.grouping import group_problems, is_harmless, narrow_group
from takewright.review.verdict import Verdict

NAMES = ("LWRA", "LELB", "RKNE")
EVIDENCE = SimpleNamespace(
    names=NAMES,
    take=SimpleNamespace(owners=("",) * len(NAMES)),
    limb_of=lambda markers: NAMES[markers[0]][0],
    title_of=lambda markers: "several",
)


def pops(*harms, marker="LWRA", start=0):
    frames = range(start, start + 10 * len(harms), 10)
    return [
        Finding("pop", "good", "pops", frame, frame + 2, (marker,), frame, 3 * harm, harm, "REPLACE", marker)
        for frame, harm in zip(frames, harms, strict=True)
    ]


def sizes_of(problems):
    rows = sorted(group_problems(problems, EVIDENCE), key=lambda row: -row.harm)
    assert sorted((one for row in rows for one in row.singles), key=id) == sorted(problems, key=id)
    return [len(row.singles) for row in rows]


def test_plain_faults_have_a_row_each_and_the_lesser_share_one():
    assert sizes_of(pops(0.03, 0.025, 0.01, 0.008) + pops(0.02, 0.006, marker="RKNE")) == [1, 1, 1, 3]


def test_a_fault_that_keeps_coming_back_in_a_limb_is_one_row():
    in_arm = pops(0.03, 0.028, 0.025, 0.005) + pops(0.022, 0.02, marker="LELB", start=100)
    assert sizes_of(in_arm + pops(0.021, marker="RKNE")) == [6, 1]
    assert sizes_of(in_arm + pops(0.06, start=200)) == [1, 6]


def test_a_group_has_its_worst_grade_and_the_verdict_names_the_part():
    first, second = pops(0.01, 0.008)
    [row] = group_problems([first, replace(second, grade="check")], EVIDENCE)
    assert (row.grade, row.line, row.frame) == ("check", "2 pops up to 30 mm: LWRA", first.frame)
    assert [reason.span for reason in Verdict.from_problems([row]).reasons] == [second.span]
    assert Finding.from_json(row.to_json()) == row and row.shifted(5).parts[1].start == second.start + 5


def test_a_group_narrows_to_the_parts_that_are_wanted():
    parts = pops(0.01, 0.008, 0.006)
    [row] = group_problems(parts, EVIDENCE)
    assert narrow_group(row, lambda one: one.harm < 0.009)[0].line == "2 pops up to 24 mm: LWRA"
    assert narrow_group(row, lambda one: one is parts[2]) == [parts[2]] and not narrow_group(row, lambda one: False)


def test_the_faults_within_an_absence_stay_listed_when_it_is_not_wanted():
    absence = Finding("leaving", "good", "leaves", 0, 50, NAMES, harm=0.1, fix="TRIM", parts=tuple(pops(0.03, 0.02)))
    assert narrow_group(absence, lambda one: True) == [absence]
    assert [row.parts for row in narrow_group(absence, lambda one: one.kind == "pop")] == [absence.parts]


@pytest.mark.parametrize(
    ("kind", "grade", "harm", "size", "expected"),
    [
        ("gap", "good", 0.012, 0, True),
        ("gap", "good", 0.02, 0, False),
        ("doubt", "good", 0.002, 0, True),
        ("doubt", "good", 0.006, 0, False),
        ("misfit", "check", 0.002, 0.06, False),
        ("sliding", "good", 0.002, 0.006, True),
        ("sliding", "good", 0.002, 0.015, False),
    ],
)
def test_only_what_would_not_show_is_harmless(kind, grade, harm, size, expected):
    assert is_harmless(Finding(kind, grade, "", 0, 9, size=size, harm=harm)) == expected
