from dataclasses import replace
from functools import cache

import pytest
from ablation.egocentric import CASES, STAGES, score

from takewright.egocentric.pipeline import Given, ground_track

TRIALS = {trial.rule.name: trial for trials in STAGES.values() for trial in trials}
# For each rule, the figure that shows it, and the limit which its take keeps with it and breaks without it.
LIMITS = {
    "Reread by the feet": ("error", 60),
    "A margin for the feet": ("findings", 0),
    "A trunk does not topple": ("findings", 0),
    "Short takes are not reread": ("findings", 0),
    "Reread by the head": ("error", 90),
    "A margin for the head": ("findings", 0),
    "A head moves smoothly": ("error", 200),
    "Tiny jolts say nothing": ("findings", 0),
    "Units by the head's speed": ("error", 170),
    "Conventions in use": ("error", 190),
    "A head is upright": ("error", 100),
    "Right joints are to the right": ("error", 150),
    "People walk forwards": ("error", 170),
    "Eyes swing about the neck": ("findings", 0),
    "Joints are below the head": ("error", 60),
    "Hands reach ahead": ("error", 150),
    "Long takes outweigh custom": ("error", 120),
    "Contrary signs are reported": ("findings", 0),
    "Glasses may be askew": ("error", 73),
    "Only a long take shows that": ("error", 160),
    "Jumps are taken out": ("error", 60),
    "A knock is no jump": ("error", 65),
    "A jump stands out": ("findings", 0),
    "A jump is 5 cm or more": ("findings", 0),
    "A jump is faster than the wearer": ("error", 20),
    "The head's own turn stays": ("error", 185),
    "A map may restart at the origin": ("error", 80),
    "A map may start too far away": ("error", 230),
    "Anyone may run across a gap": ("error", 200),
    "The wearer walks on between maps": ("error", 80),
    "Each map has its own scale": ("error", 230),
    "Maps are joined at the feet": ("error", 78),
    "Feet stay down in a gap": ("neck", 220),
    "The torso turns evenly in a gap": ("neck", 65),
    "Planted feet give the scale": ("error", 100),
    "The encoder steadies those feet": ("error", 100),
    "But less on a long walk": ("error", 170),
    "A planted foot rolls": ("error", 25),
    "Scale and vertical may drift": ("error", 180),
    "But not within a room": ("error", 163),
    "Nor by very little": ("error", 175),
    "The feet's plane is levelled": ("toes", 35),
    "The floor follows a drift": ("toes", 35),
    "In one room, only a steady one": ("toes", 60),
    "Stairs are no drift": ("toes", 50),
    "Nor are ramps, if gravity is known": ("toes", 60),
    "An earlier floor is met again": ("toes", 120),
    "A lasting slope is no climb": ("toes", 100),
    "A stage is at the origin": ("neck", 40),
    "Guessed feet may be upstairs": ("toes", 200),
    "A lag shakes the body": ("lag", 35),
    "A lag puzzles the encoder": ("lag", 35),
    "Short lags are likelier": ("lag", 35),
    "A lag must gain enough": ("lag", 0),
    "A lag must make the encoder surer": ("lag", 0),
}


@cache
def score_with_all_rules(case):
    return score(CASES[case]())


@pytest.mark.parametrize("name", TRIALS)
def test_a_take_goes_wrong_without_the_rule(name):
    rule, case = TRIALS[name]
    figure, limit = LIMITS[name]
    usual = score_with_all_rules(case)
    assert usual[figure] <= limit and usual["findings"] == 0
    with rule.switched_off():
        assert score(CASES[case]())[figure] > limit


def test_a_track_of_several_maps_is_not_taken_to_be_metric():
    case = CASES["restart"]()
    camera = replace(case.track.camera, positions=case.track.camera.positions / case.metre)
    _, _, grounded, _ = ground_track(replace(case.track, camera=camera), Given())
    assert grounded.placement.agrees_with_metres and grounded.placement.scale_sigma > 0
