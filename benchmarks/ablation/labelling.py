"""Switches off each rule of labelling in turn, over real takes and spoiled ones, and says what that changes.

TAKEWRIGHT_DATA=FOLDER python -m ablation.labelling [--rules TEXT] [--takes TEXT] [--seconds 2]

Each take of data/wild is labelled with its names and without, and each of data/takes with a quarter of it hidden.
In data/wild every column counts as a marker, a prop's too, so a change there is one to look at and not always a gain.
tests/labelling/test_rules.py has a case for each rule that fails without it.
"""

import argparse
import csv
import hashlib
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from real_data import data_folder, labelled_takes, spoiled_take

import takewright
from ablation.switching import Figures, Rule, measure_effects, print_effects, replaced
from takewright import Layout, MarkerCloud
from takewright.arrays import Array
from takewright.labelling.membership.carrying import find_body_bones
from takewright.labelling.membership.features import GHOST, Sightings
from takewright.labelling.perception import evidence
from takewright.solving.observations import Observations
from takewright.takes import TO_Z_UP


def _rule(name: str, target: str, stand_in: Any) -> Rule:
    return Rule(name, {f"takewright.labelling.{target}": stand_in})


def _give(value: Any) -> Callable[..., Any]:
    return lambda *_: value


def _pass_on(argument: int) -> Callable[..., Any]:
    return lambda *arguments: arguments[argument]


def _trust_body_network(seen: Sightings, on_template: Array, _: Any) -> Array:
    chances = np.zeros((len(on_template), GHOST + 1))
    chances[np.arange(len(chances)), find_body_bones(on_template)] = seen.posteriors.sum(1)
    chances[:, GHOST] = 1 - chances.sum(1)
    return chances


def _no_prediction(tracklets: int, candidates: int) -> Array:
    return np.full((tracklets, candidates), np.nan)


_FIT = "assignment.fitting.TrackletFit"
RULES = [
    _rule("the up network", "orientation.pipeline.score_axes", _give(dict.fromkeys(TO_Z_UP, 0.0))),
    _rule("common up axes", "orientation.settings.ORIENTATION.axis_scores", {}),
    _rule("stated units", "orientation.settings.ORIENTATION.stated_score", 0),
    _rule("poor readings", "orientation.settings.ORIENTATION.least_fit", 0),
    _rule("vague bodies turned over", "orientation.settings.ORIENTATION.clear_fit", 0),
    _rule("markers named like joints", "naming.settings.NAMING.unexplained_share", 1),
    _rule("lone clusters", "pipeline.find_lone_clusters", _give({})),
    _rule("clusters walk forwards", "naming.settings.NAMING.stride_time", 0),
    _rule("reflections in the floor", "pipeline.find_mirror_height", _give(-np.inf)),
    _rule("fallen markers", "pipeline.find_falls", _give([])),
    _rule("lone links", "tracking.linking._without_lone_links", _pass_on(0)),
    _rule("joins across gaps", "settings.TRACKING.max_successors", 0),
    _rule("lone hands", "perception.evidence._choose_regions", lambda scores: scores.argmax(1)),
    _rule("phantom bodies", "actors.appearances._is_phantom", _give(False)),
    _rule("named things", "actors.sharing.CastLabeller._is_of_named_thing", lambda cast, _: cast.tracklets.starts < 0),
    _rule("second offers", "actors.sharing.CastLabeller._offer_again", _give(None)),
    _rule("plates", "actors.one_actor.score_plates", lambda _, __, network: np.zeros_like(network)),
    _rule("misfits judged again", f"{_FIT}._rescore_misfits", _pass_on(1)),
    _rule("lasting misfits forgiven", f"{_FIT}._forgive_lasting", _pass_on(1)),
    _rule("lifetimes", f"{_FIT}._score_lifetimes", lambda _, votes, __: np.zeros(len(votes.labels))),
    _rule("columns' habits", "assignment.fitting.score_columns", _give(0)),
    _rule(
        "prediction by skeleton",
        "assignment.predictions.SkeletonCheck.score",
        lambda skeleton, labels, _: _no_prediction(len(labels), skeleton.candidate_count),
    ),
    _rule(
        "prediction by regression",
        "assignment.predictions.score_by_regression",
        lambda fit, candidates, _: _no_prediction(len(fit.tracklets), len(candidates)),
    ),
    _rule("ghosts out of reach", "assignment.predictions._without_unreachable", _pass_on(0)),
    _rule("extra candidates", "membership.candidates._add_extras", _pass_on(1)),
    _rule("twin candidates", "settings.MEMBERSHIP.twin_overlap", 0),
    _rule("leftovers judged", "actors.one_actor.add_leftovers", _pass_on(1)),
    _rule("the learned score", "membership.vetting._score_classes", _trust_body_network),
    _rule("vague bodies must bend", "actors.one_actor._is_surely_body", _give(True)),
    _rule("planted feet", "membership.vetting._may_be_planted", lambda _, places: np.zeros(len(places), bool)),
    _rule("tracks adrift", "settings.MEMBERSHIP.loosest_slide", np.inf),
    _rule("rigid partners", "membership.vetting._has_rigid_partners", _give(np.False_)),
    _rule("a second look without things", "actors.sharing.CastLabeller._look_again", _pass_on(1)),
    _rule("no human body", "membership.vetting._judge_body", _give(())),
    _rule("whole-take swaps", "actors.one_actor.undo_swaps", _pass_on(0)),
    _rule("names of fragments", "naming.columns._are_fragments", _give(False)),
    _rule("clusters moved", "naming.matching._with_clusters_moved", _pass_on(0)),
    _rule("another person's plate", "naming.matching._has_same_plate", lambda *_: np.array(True)),
    _rule("worn on the other side", "naming.settings.NAMING.other_side_penalty", np.inf),
]


@dataclass(frozen=True)
class Trial:
    """An excerpt to label, and which marker each of its points is, or -1 for a ghost."""

    cloud: MarkerCloud
    truth: Array  # (frames, columns)
    layout: Layout | None = None


def score(trial: Trial) -> Figures:
    """In per cent: the points that have their marker's usual label, and the labels that are on any other point."""
    raw = trial.cloud
    try:
        take = takewright.label(takewright.cloud_from_points(raw.points, raw.rate, raw.names, units="m"), trial.layout)
    except takewright.TakewrightError:
        return {"right": 0, "wrong": 0, "markers": 0, "findings": 0}
    frames, labels = np.nonzero(take.columns >= 0)
    counts = np.zeros((len(take.markers), trial.truth.max() + 2), int)  # the last column is for ghosts
    np.add.at(counts, (labels, trial.truth[frames, take.columns[frames, labels]]), 1)
    usual = np.zeros(counts.shape[1], int)
    np.maximum.at(usual, counts.argmax(1), counts.max(1))
    right = usual[:-1].sum()
    return {
        "right": 100 * right / (trial.truth >= 0).sum(),
        "wrong": 100 * (1 - right / max(len(labels), 1)),
        "markers": int(counts.any(1).sum()),
        "findings": len(take.findings + take.cloud.findings),
    }


def _middle(cloud: MarkerCloud, seconds: float) -> slice:
    count = round(seconds * cloud.rate)
    start = max(len(cloud.points) - count, 0) // 2
    return slice(start, start + count)


def make_trials(data: Path, wanted: str, seconds: float) -> Iterator[tuple[str, Trial]]:
    for row in labelled_takes(data, "body", "learned", "fingers"):
        name = f"{row['take']} spoiled"
        if wanted in name:
            made, _ = spoiled_take(data, row, missing=0.25)
            span = _middle(made.cloud, seconds)
            yield name, Trial(made.cloud.excerpt(span), made.truth[span], made.layout)
    with (data / "wild" / "takes.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if wanted in row["take"]]
    for row in rows:
        cloud = takewright.read_markers(data / "wild" / row["file"], units=row["units"], up=row["up"], mirrored=False)
        cloud = cloud.excerpt(_middle(cloud, seconds))
        truth = np.where(cloud.seen, np.arange(cloud.seen.shape[1]), -1)
        yield row["take"], Trial(cloud, truth)
        yield f"{row['take']} nameless", Trial(replace(cloud, names=()), truth)


def _remember(memory: dict[bytes, Any], work: Callable[..., Any], *arguments: Any) -> Any:
    key = hashlib.sha1(pickle.dumps([one for one in arguments if not callable(one)])).digest()
    if key not in memory:
        memory[key] = work(*arguments)
    return memory[key]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rules", default="", help="part of a rule's name")
    parser.add_argument("--takes", default="", help="part of a take's name")
    parser.add_argument("--seconds", type=float, default=2, help="from the middle of each take")
    options = parser.parse_args()

    # The networks and the sketched skeleton take most of the time, and few rules change what they are given.
    memory: dict[bytes, Any] = {}
    sketch = Observations.sketch

    def trials() -> Iterator[tuple[str, Trial]]:
        for trial in make_trials(data_folder(), options.takes, options.seconds):
            memory.clear()
            yield trial

    with (
        replaced(f"{evidence.__name__}.run_network", partial(_remember, memory, evidence.run_network)),
        replaced(f"{Observations.__module__}.Observations.sketch", lambda *given: _remember(memory, sketch, *given)),
    ):
        rules = [rule for rule in RULES if options.rules in rule.name]
        print_effects(measure_effects(rules, trials(), score, tolerance=0.005))


if __name__ == "__main__":
    main()
