import importlib
import pkgutil

import ablation
import numpy as np
import pytest
from ablation.switching import Rule, measure_effects

from takewright import arrays
from takewright.labelling.settings import TRACKING

PARTS = [importlib.import_module(f"ablation.{part.name}") for part in pkgutil.iter_modules(ablation.__path__)]
RULES = [rule for part in PARTS for rule in getattr(part, "RULES", ())]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_a_declared_rule_points_at_something_that_exists(rule):
    with rule.switched_off():
        for target, stand_in in rule.stand_ins.items():
            assert pkgutil.resolve_name(target) == stand_in


def test_a_rule_that_points_at_nothing_is_refused():
    rule = Rule("gone", {"takewright.labelling.settings.TRACKING.no_such_field": 0})
    with pytest.raises(AttributeError), rule.switched_off():
        pass


def test_a_setting_is_put_back():
    usual = TRACKING.longest_gap
    with Rule("gaps", {"takewright.labelling.settings.TRACKING.longest_gap": 0}).switched_off():
        assert TRACKING.longest_gap == 0
    assert TRACKING.longest_gap == usual


def test_only_inputs_on_which_a_rule_acts_are_run_without_it():
    rule = Rule("normalise", {"takewright.arrays.unit": lambda vectors: vectors})
    inputs = [("unit", np.array([1.0, 0, 0])), ("long", np.array([2.0, 0, 0]))]
    effect = measure_effects([rule], inputs, lambda vector: {"x": arrays.unit(vector)[0]})["normalise"]
    assert effect.runs == 1
    assert effect.changes == {"long": {"x": (1, 2)}}
