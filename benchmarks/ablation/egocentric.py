"""Switches off each rule of egocentric grounding in turn, over simulated takes with and without a tracker's faults.

PYTHONPATH=benchmarks python -m ablation.egocentric [STAGE...]

Each rule comes with a take that goes wrong without it, which tests/egocentric/test_grounding_rules.py checks.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ablation import ego_inputs as make
from ablation.ego_inputs import EgoCase, X, Y, Z, film, glance, perform, stand, walk, wear
from ablation.switching import Rule, measure_effects, print_effects
from takewright.arrays import length
from takewright.egocentric.grounding import conventions
from takewright.egocentric.grounding.sampling import resample
from takewright.egocentric.joints import TOES
from takewright.egocentric.pipeline import Given, ground_track
from takewright.egocentric.prior.features import smooth
from takewright.egocentric.settings import DRIFT
from takewright.errors import TakewrightError
from takewright.maths.rotations import kabsch
from takewright.runtime.threads import single_threaded_blas

_BACKWARDS = slice(None, None, -1)
_HELD_OUT = [0.2, -0.5, -0.25]  # a hand at work, on the head's axes

# Sound takes first, then the faulty ones. `is_known` gives the scale and the vertical, where they are not the point.
CASES: dict[str, Callable[[], EgoCase]] = {
    "routine": lambda: film(perform(8)),
    "long routine": lambda: film(perform(24), is_known=True),
    "walk": lambda: film(walk(10)),
    "clean walk": lambda: film(glance(walk(10)), 0),
    "nearly clean walk": lambda: film(walk(6), 0.01, is_known=True),
    "long walk": lambda: film(walk(24), 0.04),
    "standing": lambda: film(stand(4), is_known=True),
    "one step": lambda: film(perform(8).pick(slice(200, 212)), 0.11, 7, is_known=True),
    "knocked cap": lambda: make.knock(film(perform(8), is_known=True), 100),
    "stumble": lambda: film(glance(walk(6)).jolt(np.r_[70:180], 0.06 * X), 0, is_known=True),
    "growing estimate in a room": lambda: make.misjudge_size(film(make.pace(24), 0.02), 1.3),
    "growing estimate on a walk": lambda: make.misjudge_size(film(walk(24), 0), 1.06),
    "low platform": lambda: film(make.pace(24).climb(0.1, 7, 8).climb(-0.1, 16, 17), 0.02, is_known=True),
    "stairs": lambda: film(walk(24).climb(1, 10, 13), 0.04, is_known=True),
    "ramp": lambda: film(walk(24).climb(0.5, 7, 17), 0.04, is_known=True),
    "head alone": lambda: wear(perform(8), []),
    "standing head": lambda: wear(stand(3), []),
    "tall head on a stage": lambda: wear(perform(8).grow(1.07), [], origin=0 * Z),
    "head at the origin": lambda: wear(glance(stand(4), 0.03), [], origin=stand(4).pivots[0]),
    "head walking backwards": lambda: wear(walk(6).pick(_BACKWARDS), []),
    "hands walking backwards": lambda: wear(walk(30).pick(_BACKWARDS)),
    "hands upstairs": lambda: wear(walk(14).climb(1, 8, 10)),
    "twitch": lambda: wear(stand(5).jolt(np.r_[70:150], 0.03 * X)),
    "head shaking": lambda: wear(stand(10).jolt(np.r_[100, 101, 104, 105, 108, 109], 0.07 * X), []),
    "late start": lambda: make.lose(wear(walk(6).pick(np.clip(np.arange(240) - 100, 0, 45))), 98, 147),
    "inverted": lambda: make.invert(film(perform(8), is_known=True)),
    "inverted head": lambda: make.invert(wear(glance(perform(8)), [], origin=3 * X + 2 * Y)).with_camera(up=None),
    "scalar first": lambda: make.reorder(wear(perform(8))),
    "scalar first on a bend": lambda: make.reorder(film(walk(10).steer(0.3), 0.09, 2, is_known=True)),
    "centimetres": lambda: make.to_centimetres(wear(perform(8), [])),
    "head with Z up": lambda: make.turn_device(wear(perform(8), []), -np.pi / 2 * X),
    "hands with no vertical": lambda: make.turn_device(wear(stand(3)), np.pi * X).with_camera(up=None),
    "glasses at a temple": lambda: make.turn_device(wear(perform(22)), 0.7 * Y),
    "Unity, hands at work": lambda: make.to_unity(wear(perform(8).hold_hands(_HELD_OUT))),
    "Unity, short": lambda: replace(make.to_unity(wear(perform(8))), findings=("backwards",)),
    "Unity, long walk": lambda: make.to_unity(wear(walk(30))),
    "jump": lambda: make.jump(film(perform(8), is_known=True), 100, 0.4 * X),
    "jump in a shiver": lambda: make.jump(wear(walk(8).flinch(np.r_[108:132:3], 0.2 * Z), []), 120, X),
    "restart": lambda: make.restart(film(perform(8)), 60, 90),
    "larger map": lambda: make.restart(film(walk(10)), 140, 170, size=2),
    "far map": lambda: make.restart(film(walk(10)), 140, 170, origin=6 * X),
    "gap in a glance": lambda: make.lose(film(glance(walk(6), 0.9), 0.02, is_known=True), 66, 110),
    "gap in a crouch": lambda: make.lose(film(perform(12), is_known=True), 200, 290),
    "scale drift": lambda: make.drift(film(walk(24), 0.04), scale=1.4),
    "height drift": lambda: make.drift(film(perform(24)), height=0.3),
    "steep drift": lambda: make.drift(film(make.pace(24)), height=1.6),
    "drift and a box": lambda: make.drift(film(make.pace(24).climb(0.5, 5, 6).climb(-0.5, 14, 15)), height=0.4),
    "lag": lambda: make.delay(film(perform(8), is_known=True), 0.3),
    "lag in a clean glance": lambda: make.delay(film(glance(walk(6)), 0, is_known=True), 0.3),
    "lag in a clean walk": lambda: make.delay(film(make.look_in_step(8), 0, is_known=True), 0.3),
}


class Trial(NamedTuple):
    rule: Rule
    case: str  # that goes wrong without it


def _try(name: str, target: str, stand_in: Any, case: str) -> Trial:
    """`target` is a field such as "MAPS.contrast", or a function such as "maps._is_knock"."""
    module = target.partition(".")[0]
    folder = "settings." if module.isupper() else "" if module == "pipeline" else "grounding."
    return Trial(Rule(name, {f"takewright.egocentric.{folder}{target}": stand_in}), case)


def _give(value: Any) -> Callable[..., Any]:
    return lambda *_: value


def _keep(first: Any, *_: Any) -> Any:
    return first


STAGES = {
    "conventions": [
        _try("Reread by the feet", "conventions._choose_by_feet", _give(conventions._AS_GIVEN), "inverted"),
        _try("A margin for the feet", "CONVENTIONS.margin", 1, "standing"),
        _try("A trunk does not topple", "conventions._measure_toppling", _give(0), "scalar first on a bend"),
        _try("Short takes are not reread", "SEARCH.shortest", 0.3, "one step"),
        _try("Reread by the head", "conventions._choose_by_head", _give(conventions._AS_GIVEN), "scalar first"),
        _try("A margin for the head", "CONVENTIONS.head_margin", 0, "head walking backwards"),
        _try("A head moves smoothly", "conventions._measure_jolt", _give(0), "inverted head"),
        _try("Tiny jolts say nothing", "CONVENTIONS.jolt_floor", 1e-30, "head at the origin"),
        _try("Units by the head's speed", "SEARCH.fastest", np.inf, "centimetres"),
    ],
    "axes": [
        _try("Conventions in use", "HEAD.prior", 0, "head walking backwards"),
        _try("A head is upright", "HEAD.upright", 0, "standing head"),
        _try("Right joints are to the right", "HEAD.sides", 0, "Unity, hands at work"),
        _try("People walk forwards", "head_axes._measure_travel", _give(0 * X), "head with Z up"),
        _try("Eyes swing about the neck", "head_axes._measure_lever", _give(0 * X), "hands walking backwards"),
        _try("Joints are below the head", "head_axes._score_drop", _give(0), "hands with no vertical"),
        _try("Hands reach ahead", "head_axes._score_reach", _give(0), "Unity, hands at work"),
        _try("Long takes outweigh custom", "head_axes._weigh_movement", _give(1), "Unity, long walk"),
        _try("Contrary signs are reported", "conventions.may_face_back", _give(False), "Unity, short"),
        _try("Glasses may be askew", "head_axes._allow_for_skew", _keep, "glasses at a temple"),
        _try("Only a long take shows that", "SEARCH.long", 0, "head alone"),
    ],
    "maps": [
        _try("Jumps are taken out", "maps._stands_out", _give(False), "jump"),
        _try("A knock is no jump", "maps._is_knock", _give(False), "knocked cap"),
        _try("A jump stands out", "MAPS.contrast", 0, "head shaking"),
        _try("A jump is 5 cm or more", "MAPS.least_jump", 0, "twitch"),
        _try("A jump is faster than the wearer", "MAPS.too_fast", 0, "stumble"),
        _try("The head's own turn stays", "maps._is_own_turn", _give(False), "jump in a shiver"),
        _try("A map may restart at the origin", "MAPS.restart", 0, "restart"),
        _try("A map may start too far away", "MAPS.too_fast", 1e9, "far map"),
        _try("Anyone may run across a gap", "SEARCH.fastest", 0, "late start"),
        _try("The wearer walks on between maps", "maps._measure_end_velocities", _give(np.zeros((2, 3))), "restart"),
        _try("Each map has its own scale", "SCALE.sure", 0, "larger map"),
        _try("Maps are joined at the feet", "ground._join_at_feet", lambda known, _: 0 * known.origins, "restart"),
        _try("Feet stay down in a gap", "ground._keep_standing", _keep, "gap in a crouch"),
        _try("The torso turns evenly in a gap", "sampling._bridge_by_torso", _keep, "gap in a glance"),
    ],
    "scale": [
        _try("Planted feet give the scale", "placement._fuse", _keep, "walk"),
        _try("The encoder steadies those feet", "SCALE.denoised", 0, "walk"),
        _try("But less on a long walk", "SCALE.halving_walk", np.inf, "long walk"),
        _try("A planted foot rolls", "SCALE.foot_roll", 0, "clean walk"),
        _try("Scale and vertical may drift", "placement.may_drift", _give(False), "scale drift"),
        _try("But not within a room", "DRIFT.room", 0, "growing estimate in a room"),
        _try("Nor by very little", "DRIFT.least", 0, "growing estimate on a walk"),
    ],
    "floor": [
        _try("The feet's plane is levelled", "ground._level_floor", _give(np.eye(3)), "walk"),
        _try("The floor follows a drift", "ground.follow_floor", lambda levels, *_: 0 * levels, "height drift"),
        _try("In one room, only a steady one", "DRIFT.steadiness", 0, "low platform"),
        _try("Stairs are no drift", "floor._find_climbs", lambda levels, _: np.isnan(levels), "stairs"),
        _try("Nor are ramps, if gravity is known", "DRIFT.climb_time_with_gravity", DRIFT.climb_time, "ramp"),
        _try("An earlier floor is met again", "floor._match_floor", lambda _, height: height, "drift and a box"),
        _try("A lasting slope is no climb", "floor._measure_false_slope", _give(0), "steep drift"),
        _try(
            "A stage is at the origin",
            "ground._choose_floor",
            lambda _, found, __: found,
            "tall head on a stage",
        ),
        _try("Guessed feet may be upstairs", "ground._find_ground_floor", np.isfinite, "hands upstairs"),
    ],
    "clocks": [
        _try("A lag shakes the body", "pipeline.find_lag_by_shake", _give(0.0), "lag in a clean glance"),
        _try("A lag puzzles the encoder", "pipeline.find_lag_by_uncertainty", _give(0.0), "lag"),
        _try("Short lags are likelier", "CLOCK.penalty", 0, "lag in a clean walk"),
        _try("A lag must gain enough", "CLOCK.least_gain", 0, "long routine"),
        _try("A lag must make the encoder surer", "pipeline._is_surer", _give(True), "nearly clean walk"),
    ],
}
RULES = [trial.rule for trials in STAGES.values() for trial in trials]


@single_threaded_blas()
def score(case: EgoCase) -> dict[str, float]:
    """How far the encoder's joints are from the truth once the take is grounded.

    The figures are the mean error after one rigid fit, the worst lasting errors in the height of the toes and of the
    neck, all in mm; the error of the time offset in ms; and the number of findings that are missing or uncalled for.
    """
    try:
        _, sampled, grounded, findings = ground_track(case.track, Given(may_be_metric=False))
    except TakewrightError:
        return dict.fromkeys(("error", "toes", "neck", "lag", "findings"), np.inf)
    joints = resample(grounded.posterior.joints, sampled.times, sampled.track_times)
    found, true = joints.reshape(-1, 3), case.joints.reshape(-1, 3)
    rotation, shift = kabsch(found, true, np.ones(len(true)))
    too_high = smooth((joints - case.joints)[..., 2], 10)
    return {
        "error": round(1000 * length(found @ rotation.T + shift - true).mean()),
        "toes": round(1000 * np.abs(too_high[:, TOES].mean(1)).max()),
        "neck": round(1000 * np.abs(too_high[:, 0]).max()),
        "lag": round(1000 * abs(sampled.offset - case.track.camera.times[0])),
        "findings": len({finding.kind for finding in findings if finding.grade != "good"} ^ set(case.findings)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"any of {', '.join(STAGES)}; by default all")
    stages = parser.parse_args().stages or list(STAGES)
    if not set(stages) <= set(STAGES):
        parser.error(f"choose from {', '.join(STAGES)}")
    for stage in stages:
        names = dict.fromkeys(["routine", "head alone", *(trial.case for trial in STAGES[stage])])
        inputs = ((name, CASES[name]()) for name in names)
        print(f"\n{stage.title()}, on {len(names)} takes\n")
        print_effects(measure_effects([trial.rule for trial in STAGES[stage]], inputs, score, tolerance=0.5))


if __name__ == "__main__":
    main()
