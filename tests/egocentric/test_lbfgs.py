import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import rosen, rosen_der

from takewright.egocentric.fitting.lbfgs import CURVATURE, DECREASE, line_search, minimise


def rosenbrock(points, rows=None):
    return rosen(points.T), np.array([rosen_der(point) for point in points])


def narrow_bowl(points, rows=None):
    widths = np.logspace(0, 3, points.shape[1])
    return (widths * (points - 1) ** 2).sum(1), 2 * widths * (points - 1)


def powell(points, rows=None):
    mixes = np.array([[1, 10, 0, 0], [0, 0, 1, -1], [0, 1, -2, 0], [1, 0, 0, -1]])
    weights, powers, parts = np.array([1, 5, 1, 10]), np.array([2, 2, 4, 4]), points @ mixes.T
    return (weights * parts**powers).sum(1), (weights * powers * parts ** (powers - 1)) @ mixes


PROBLEMS = [(rosenbrock, [-1.2, 1]), (rosenbrock, [-1.2, 1] * 5), (narrow_bowl, [0] * 12), (powell, [3, -1, 0, 1])]


@pytest.mark.parametrize(("problem", "start"), PROBLEMS)
def test_it_reaches_the_minimum_in_about_as_few_evaluations_as_torch(problem, start):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    ours, theirs = [], []

    def counted(points, rows):
        ours.append(problem(points))
        return ours[-1]

    found = minimise(counted, np.array([start], float), 300)[0]
    point = torch.tensor(start, dtype=torch.float64, requires_grad=True)

    def closure():
        theirs.append(problem(point.detach().numpy()[None]))
        point.grad = torch.tensor(theirs[-1][1][0])
        return theirs[-1][0][0]

    settings = {"tolerance_grad": 0, "tolerance_change": 1e-30, "line_search_fn": "strong_wolfe"}
    torch.optim.LBFGS([point], max_iter=300, history_size=10, **settings).step(closure)
    assert_allclose(found, point.detach().numpy(), atol=2e-3)
    needed = [next(count for count, (value, _) in enumerate(calls) if value[0] < 1e-8) for calls in (ours, theirs)]
    assert needed[0] <= 1.25 * needed[1]


def test_problems_in_a_batch_do_not_affect_one_another(rng):
    starts = np.r_[rng.normal(size=(5, 6)), np.ones((1, 6))]
    alone = [minimise(rosenbrock, start[None], 15)[0] for start in starts]
    assert_allclose(minimise(rosenbrock, starts, 15), alone, atol=1e-9)


@pytest.mark.parametrize("reach", [1e-7, 1e-3, 10])
def test_steps_meet_the_strong_wolfe_conditions(rng, reach):
    points = rng.normal(size=(40, 4))
    values, gradients = rosenbrock(points)
    directions = -reach * gradients
    steps, new_values, new_gradients = line_search(rosenbrock, points, values, gradients, directions, np.arange(40))
    slopes = (gradients * directions).sum(1)
    assert_allclose(new_values, rosenbrock(points + steps[:, None] * directions)[0])
    assert (new_values <= values + DECREASE * steps * slopes).all()
    assert (np.abs((new_gradients * directions).sum(1)) <= -CURVATURE * slopes).all()
