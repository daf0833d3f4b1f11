"""Declares a rule, switches it off from outside the product, and compares the results with and without it."""

import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, is_dataclass
from typing import Any, TypeAlias, TypeVar
from unittest.mock import patch

import numpy as np
from tables import print_head, print_row

Input = TypeVar("Input")
Figures: TypeAlias = Mapping[str, float]  # what one run scored, by name


@dataclass(frozen=True)
class Rule:
    """A piece of the product's behaviour that can be switched off.

    Args:
        name: What the rule does, in a few words.
        stand_ins: What to put in the place of each target while the rule is off. A target is a dotted path to a
            function or method (in the module that calls it), or to a field of a settings object.
    """

    name: str
    stand_ins: Mapping[str, Any]

    @contextmanager
    def switched_off(self) -> Iterator[None]:
        with ExitStack() as stack:
            for target, stand_in in self.stand_ins.items():
                stack.enter_context(replaced(target, stand_in))
            yield

    @contextmanager
    def watched(self, acted: set[str]) -> Iterator[None]:
        """Leaves the rule on, and adds its name to `acted` unless every stand-in would have given the same result."""

        def watch(original: Callable[..., Any], stand_in: Callable[..., Any]) -> Callable[..., Any]:
            def call(*args: Any, **kwargs: Any) -> Any:
                result = original(*args, **kwargs)
                if self.name not in acted and not is_same(result, stand_in(*args, **kwargs)):
                    acted.add(self.name)
                return result

            return call

        with ExitStack() as stack:
            for target, stand_in in self.stand_ins.items():
                if callable(stand_in):
                    stack.enter_context(replaced(target, watch(pkgutil.resolve_name(target), stand_in)))
                else:
                    acted.add(self.name)  # only a run can tell what a number changes
            yield


def replaced(target: str, stand_in: Any) -> AbstractContextManager[Any]:
    """Puts `stand_in` in the place of `target` for a while. It raises AttributeError if there is no such target."""
    path, _, name = target.rpartition(".")
    owner = pkgutil.resolve_name(path)
    getattr(owner, name)
    if is_dataclass(owner) and not isinstance(owner, type):
        return patch.dict(vars(owner), {name: stand_in})  # settings are frozen
    return patch.object(owner, name, stand_in)


def is_same(first: Any, second: Any) -> bool:
    """Equality that looks into arrays, dataclasses and sequences, and takes NaN to equal NaN."""
    if first is second:
        return True
    if is_dataclass(first) and type(first) is type(second):
        return is_same(list(vars(first).values()), list(vars(second).values()))
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(is_same, first, second))
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        has_floats = all(np.asarray(side).dtype.kind == "f" for side in (first, second))
        return np.array_equal(first, second, equal_nan=has_floats)
    return bool(first == second)


@dataclass
class Effect:
    """What switching one rule off did: for each input whose figures changed, those figures with and without it."""

    runs: int = 0
    changes: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)


def measure_effects(
    rules: Sequence[Rule],
    inputs: Iterable[tuple[str, Input]],
    score: Callable[[Input], Figures],
    tolerance: float = 0.0,
) -> dict[str, Effect]:
    """Scores each named input with all rules on, then without each rule that acted on it. The keys are rules' names.

    Args:
        rules: To switch off, one at a time. Their stand-ins must not change their arguments.
        inputs: Each with its name.
        score: Runs the product on one input.
        tolerance: A figure that moves by no more than this counts as unchanged.
    """
    effects = {rule.name: Effect() for rule in rules}
    for name, given in inputs:
        acted: set[str] = set()
        with ExitStack() as stack:
            for rule in rules:
                stack.enter_context(rule.watched(acted))
            usual = score(given)
        for rule in rules:
            if rule.name not in acted:
                continue
            with rule.switched_off():
                without = score(given)
            effect = effects[rule.name]
            effect.runs += 1
            for figure, value in usual.items():
                if not np.isclose(without[figure], value, rtol=0, atol=tolerance, equal_nan=True):
                    effect.changes.setdefault(name, {})[figure] = (value, without[figure])
    return effects


def print_effects(effects: Mapping[str, Effect], most: int = 3) -> None:
    """Prints a row for each rule, with the `most` inputs on which a figure moved furthest."""
    print_head("Rule", "Inputs run without it", "Inputs changed", "Largest changes, with it -> without")
    for rule, effect in effects.items():
        ranked = sorted(effect.changes, key=lambda name: -_largest_move(effect.changes[name]))
        examples = [f"{name}: {_describe(effect.changes[name])}" for name in ranked[:most]]
        print_row(rule, effect.runs, len(effect.changes), "; ".join(examples))


def _largest_move(figures: Mapping[str, tuple[float, float]]) -> float:
    return max(abs(without - usual) for usual, without in figures.values())


def _describe(figures: Mapping[str, tuple[float, float]]) -> str:
    return ", ".join(f"{figure} {usual:.4g} -> {without:.4g}" for figure, (usual, without) in figures.items())
