"""Posterior draws, log densities and the mixture posterior against Gaussian formulas."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from oracles import random_covariance, risk
from scipy import stats

import asknext
from asknext import AsknextWarning, Draws, GaussianField, InputError, LogDensity, MixtureField, select

SIGMA = random_covariance(6, np.random.default_rng(0))
PRECISION = np.linalg.inv(SIGMA)
DRAWS = np.random.default_rng(1).multivariate_normal(np.zeros(6), SIGMA, (4, 4000))


def density(x):
    return -x @ PRECISION @ x / 2


@pytest.mark.parametrize("given", [{}, {"gradient": lambda x: -PRECISION @ x}, {"hessian": lambda x: -PRECISION}])
def test_every_route_agrees_on_a_gaussian(given):
    exact = select(GaussianField.from_covariance(SIGMA), 3, items=pd.DataFrame({"weight": [0], "allowed": [0]}, [5]))
    model = LogDensity(density, DRAWS, nuisance="5", **given)
    for criterion in "cramer-rao", "laplace", "best-linear":
        plan = select(model, 3, criterion=criterion)
        assert (plan.items, plan.error_after) == (exact.items, pytest.approx(exact.error_after, rel=0.03))
    truth = GaussianField.from_covariance(SIGMA).condition({1: 2.0}).predict()
    pd.testing.assert_frame_equal(Draws(DRAWS, standardize=True).condition({1: 2.0}).predict(), truth, atol=0.08)


def test_the_forecast_from_few_draws_is_what_is_delivered():
    rng, place = np.random.default_rng(2), np.arange(400)
    sigma = np.exp(-np.abs(place - place[:, None]) / 10)
    with pytest.warns(AsknextWarning, match="are few"):
        plan = select(Draws(draws := rng.multivariate_normal(np.zeros(400), sigma, (4, 25))), 20)
        model = Draws(draws)
    posterior = model.covariance().covariance.condition(np.array(plan.items), np.zeros(20))
    error = np.eye(400) - posterior.shift(np.eye(400)[plan.items])
    assert plan.to_frame().gain.sum() / 400 == pytest.approx(1 - np.trace(error @ sigma @ error.T) / 400, abs=0.1)


def test_containers_names_and_patterns():
    arrays = {"mu": DRAWS[:, :, 0], "y": DRAWS[:, :, 1:5].reshape(4, -1, 2, 2), "yy": DRAWS[:, :, 5]}
    dims = {"mu": (), "y": ("a", "b"), "yy": ()}
    data = xr.Dataset({name: (("chain", "draw", *dims[name]), arrays[name]) for name in dims})
    for model in Draws(arrays, by_chain=True), Draws(xr.DataTree.from_dict({"posterior": data})):
        assert list(model.items) == ["mu", "y[0, 0]", "y[0, 1]", "y[1, 0]", "y[1, 1]", "yy"]
        assert model.predict().estimate.to_numpy() == pytest.approx(DRAWS.mean(axis=(0, 1)))
    plan = select(Draws(data, measure="y", target="m?"), 1)
    assert plan.items == [model.items[min(range(1, 5), key=lambda i: risk(SIGMA, [i], np.eye(6)[0]))]]
    with pytest.raises(InputError, match="no parameter matches"):
        Draws(data, target="sigma")


def test_chains_that_disagree_warn():
    with pytest.warns(AsknextWarning) as caught:
        Draws(DRAWS[:, :200] + 3 * np.arange(4)[:, None, None])
    assert "not mixed" in str(caught[0].message)


def stan(draws):
    rows = "".join(f"-1,0.9,{a},{b}\n" for a, b in draws[:, :2])
    head = "# method = sample (Default)\n#   num_warmup = 3\n#   save_warmup = true\n#   thin = 2\n"
    warm_up = "0,1,99,99\n0,1,99,99\n# Adaptation terminated\n# 1, 2\n"
    return f"{head}lp__,accept_stat__,b.1,b.2\n{warm_up}{rows}# Elapsed Time\n"


def test_files(run):
    expected = DRAWS[:2, :100, :2].mean(axis=(0, 1))
    table = run("predict draws a.csv b.csv", a_csv=stan(DRAWS[0, :100]), b_csv=stan(DRAWS[1, :100])).table
    assert (table.item.tolist(), table.estimate.to_numpy()) == (["b.1", "b.2"], pytest.approx(expected))
    data = xr.Dataset({"b": (("chain", "draw", "school"), DRAWS[:2, :100, :2])}, {"school": ["north", "south"]})
    data.to_netcdf("p.nc", group="posterior", engine="h5netcdf")
    table = run("predict draws p.nc").table
    assert (table.item.tolist(), table.estimate.to_numpy()) == (["b[north]", "b[south]"], pytest.approx(expected))
    assert "cut short" in run("predict draws a.csv", a_csv=stan(DRAWS[0, :50]) + "-1,0.9,2").error


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_plan_with_derived_functions_pickles():
    draws = {"a": np.random.default_rng(0).normal(size=(300, 2))}
    plan = select(model := LogDensity(lambda draw: -(draw["a"] ** 2 * np.array([1, 4])).sum() / 2, draws), 1)
    assert select(pickle.loads(pickle.dumps(model)), 1).items == pickle.loads(pickle.dumps(plan)).items == ["a[0]"]


def test_the_numpyro_example():
    plan = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "numpyro_model.py"))["plan"]
    assert plan.items[0] in ("effect[0]", "effect[1]")
    assert plan.error_after < plan.error_before


def test_the_mixture_posterior_against_quadrature():
    shares, means = [0.3, 0.7], np.array([[-1.0, 0.5], [1, -0.5]])
    covariances = [np.array([[1, 0.7], [0.7, 1]]), np.array([[0.6, -0.2], [-0.2, 0.5]])]
    model, axis = MixtureField(shares, means, covariances), np.linspace(-7, 7, 281)
    points = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=2)
    p = sum(w * stats.multivariate_normal.pdf(points, m, c) for w, m, c in zip(shares, means, covariances, strict=True))
    mean = p @ axis / p.sum(axis=1)
    assert model.condition({0: axis[150]}).predict().estimate[1] == pytest.approx(mean[150])
    true = (p * (axis - mean[:, None]) ** 2).sum() / p.sum()
    floor, nested, ceiling = (
        asknext.risk(model, [0], name)[1] for name in ("cramer-rao", "bayes-optimal", "best-linear")
    )
    assert floor < true < ceiling
    assert nested == pytest.approx(true, rel=0.05)
    assert floor == pytest.approx(p.sum() / (np.gradient(p, axis, axis=1) ** 2 / p).sum(), rel=0.05)
