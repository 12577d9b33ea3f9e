"""The randomised solver against the exact ones."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from oracles import grid, hub_edges, laplacian, risk

from asknext import AsknextWarning, GaussianField, Graph, InputError, select
from asknext.covariance import choice
from asknext.covariance.randomized import iterative, lanes, polynomial
from asknext.covariance.randomized.core import reduced
from asknext.support.runtime import limited_threads

HUBS = laplacian(*hub_edges(900, np.random.default_rng(0)), 900, 0.01, np.random.default_rng(0))


@pytest.mark.parametrize("precision", [HUBS, grid(30), grid(30, 1e-8)], ids=["hubs", "grid", "ill-conditioned"])
@pytest.mark.parametrize("noise", [0, 0.3])
def test_gains_are_exact_and_the_picks_nearly_best(precision, noise):
    terms = pd.DataFrame({"noise": np.full(900, noise), "allowed": np.arange(900) % 5 > 0})
    exact, plan = (
        select(GaussianField.from_precision(precision, solver=s), 20, items=terms) for s in ("dense", "randomized")
    )
    sigma = np.linalg.inv(precision.toarray())
    assert plan.to_frame().gain.sum() == pytest.approx(
        sigma.trace() - risk(sigma, plan.items, noise=noise**2), rel=1e-3
    )
    assert risk(sigma, plan.items, noise=noise**2) < 1.02 * risk(sigma, exact.items, noise=noise**2)
    assert plan.error_after == pytest.approx(exact.error_after, rel=0.03)
    assert (plan.forecast_type, "standard error" in plan.notes[0]) == ("estimate", True)


@pytest.mark.parametrize(
    ("precision", "most_left"),
    [
        (HUBS, 450),
        (grid(12), 80),
        (sp.diags_array([-1.0, 2.1, -1.0], offsets=[-1, 0, 1], shape=(50, 50)), 1),
        (sp.eye_array(3), 1),
        (sp.eye_array(1), 1),
    ],
    ids=["hubs", "grid", "path", "diagonal", "single"],
)
def test_elimination_keeps_the_inverse(precision, most_left):
    scale = sp.diags_array(precision.diagonal() ** -0.5)
    matrix = sp.csr_array(scale @ precision @ scale)
    core, lift, local = (part.toarray() for part in reduced(matrix))
    assert lift @ np.linalg.solve(core, lift.T) + local @ local.T == pytest.approx(np.linalg.inv(matrix.toarray()))
    assert 1 <= len(core) <= most_left


@pytest.mark.filterwarnings("ignore:until ")
def test_sigma_optimal_picks_on_a_graph():
    links = abs(HUBS) > 0
    exact, found = (
        select(Graph(links, solver=solver), 20, criterion="sigma-optimal").items for solver in ("dense", "randomized")
    )
    assert len(set(exact) & set(found)) >= 19


@pytest.mark.parametrize("exponent", [-0.5, -2])
def test_polynomials_equal_the_powers_in_any_units(monkeypatch, exponent):
    monkeypatch.setattr(lanes, "_WORTH_A_THREAD", 200)
    matrix, rng = sp.csr_array(grid(12, 0.2)), np.random.default_rng(0)
    (values, axes), units = np.linalg.eigh(matrix.toarray()), np.logspace(-60, 60, 19)
    vectors, power = rng.normal(size=(144, 19)), polynomial.power(matrix, exponent, values[0], values[-1], 1e-6)
    expected = axes * values**exponent @ axes.T @ vectors
    assert power(vectors * units) / units == pytest.approx(expected, abs=2e-4)
    assert power(vectors[:, :3]) == pytest.approx(expected[:, :3], abs=2e-4)
    assert power(vectors[:, 0]) == pytest.approx(expected[:, 0], abs=2e-4)


def test_a_coarse_solve_spares_the_steps_that_communities_cost(monkeypatch):
    rng = np.random.default_rng(0)
    one, other = rng.integers(40, size=(2, 12_000)) + np.arange(12_000) % 30 * 40
    other[:60] = rng.integers(1200, size=60)
    precision = laplacian(one[one != other], other[one != other], 1200, 1e-3, rng)
    covariance, target = choice.choose(choice.Precision(precision), "randomized"), np.eye(1200, 1)
    covariance.multiply(target)
    monkeypatch.setattr(iterative, "_MOST_STEPS", 50)
    assert covariance.multiply(target) == pytest.approx(np.linalg.solve(precision.toarray(), target), rel=1e-6)
    with pytest.warns(AsknextWarning, match="not converged"):
        iterative.solve(covariance.standardized[0], target, 1e-9)


@pytest.mark.parametrize("gram", [False, True])
def test_each_column_is_solved_to_its_own_scale(gram):
    matrix, units = sp.csr_array(grid(12, 1.0)), np.logspace(-200, 200, 11)
    targets = np.random.default_rng(0).normal(size=(144, 11)) * (np.arange(11) != 3)
    expected = np.linalg.solve((matrix @ matrix if gram else matrix).toarray(), targets)
    assert iterative.solve(matrix, targets * units, 1e-9, gram=gram) / units == pytest.approx(expected, abs=1e-7)


def test_predictions():
    exact, found = (
        GaussianField.from_precision(HUBS, solver=s).condition({5: 2.0}).predict() for s in ("dense", "randomized")
    )
    assert found.estimate.to_numpy() == pytest.approx(exact.estimate.to_numpy(), abs=1e-6)
    assert found.sd.to_numpy() == pytest.approx(exact.sd.to_numpy(), rel=0.25)


@pytest.mark.parametrize("solver", ["sparse-exact", "randomized"])
def test_picks_do_not_depend_on_the_threads(solver, monkeypatch):
    monkeypatch.setattr("asknext.covariance.sparse.symbolic._THREADED_ENTRIES", 0)
    plans = []
    for threads in 1, 2, 4:
        with limited_threads(threads):
            plans.append(select(GaussianField.from_precision(grid(25), solver=solver), 15).items)
    assert plans[0] == plans[1] == plans[2]


def test_failures_are_reported(monkeypatch):
    with pytest.raises(InputError, match="indefinite"):
        select(GaussianField.from_precision(grid(20, -0.3), solver="randomized"), 1)
    monkeypatch.setattr(iterative, "_MOST_STEPS", 5)
    with pytest.warns(AsknextWarning, match="not converged"):
        GaussianField.from_precision(grid(20), solver="randomized").condition({0: 1}).predict()


def test_fill_or_memory_sends_a_problem_here(monkeypatch):
    assert GaussianField.from_precision(grid(40)).covariance().covariance.solver == "sparse-exact"
    with monkeypatch.context() as patch:
        patch.setattr(choice, "_FREE_FLOPS", 0)
        patch.setattr(choice, "_FLOPS_PER_ENTRY", 1)
        assert GaussianField.from_precision(grid(40)).covariance().covariance.solver == "randomized"
    monkeypatch.setattr("asknext.covariance.sparse.exact.free_memory", lambda: 1e5)
    assert GaussianField.from_precision(grid(40)).covariance().covariance.solver == "randomized"
    with pytest.raises(InputError, match="use the solver randomized"):
        GaussianField.from_precision(grid(40), solver="sparse-exact")


@pytest.mark.parametrize("solver", ["sparse-exact", "randomized"])
def test_a_plan_pickles_without_its_solvers_workings(solver):
    plan = select(GaussianField.from_precision(grid(20), solver=solver), 3)
    assert pickle.loads(pickle.dumps(plan)).items == plan.items
