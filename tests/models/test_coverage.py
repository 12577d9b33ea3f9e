"""On data simulated from each model, 90% intervals hold 90% of the true values, and probabilities come true."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from oracles import communities, grid, label_crowd, numeric_crowd, random_covariance, sensor_field
from scipy import stats
from scipy.spatial.distance import cdist

import asknext

pytestmark = pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")


def normal(sigma, rng, size=None):
    return rng.multivariate_normal(np.zeros(len(sigma)), sigma, size, method="cholesky")


def covariance(rng):
    return asknext.GaussianField.from_covariance(sigma := random_covariance(60, rng)), normal(sigma, rng)


def precision(rng):
    return asknext.GaussianField.from_precision(matrix := grid(8, 1)), normal(np.linalg.inv(matrix.toarray()), rng)


def mixture(rng):
    means, sigmas = rng.normal(size=(2, 60)), [random_covariance(60, rng) for _ in range(2)]
    return asknext.MixtureField([1, 1], means, sigmas), means[which := rng.integers(2)] + normal(sigmas[which], rng)


def draws(rng):
    rows = normal(random_covariance(60, rng), rng, 101)
    return asknext.Draws(rows[1:]), rows[0]


def sensors(rng):
    history = sensor_field(rng, 61, 40)[0]
    return asknext.Sensors(history[:60]), history.iloc[60]


def kernel(rng):
    history, sites, _ = sensor_field(rng, 1, 60)
    return asknext.Sensors.from_kernel(sites, "matern12", range=5, sd=2, mean=20), history.iloc[0]


def graph(rng):
    links = np.triu(rng.random((80, 80)) < 0.06, 1) | np.eye(80, k=1, dtype=bool)
    root = (links := links | links.T).sum(axis=1) ** -0.5
    half = np.linalg.inv(1.05 * np.eye(80) - links * np.outer(root, root))
    field = half @ rng.normal(size=80) / np.linalg.norm(half, axis=1)
    return asknext.Graph(links, numeric=True), 30 + 5 * (field + rng.normal(0, 0.5, 80))


def features(rng):
    x = rng.normal(size=(70, 4))
    scaled = x * np.sqrt(rng.dirichlet(np.ones(4)))
    r, (smooth, trend, nugget) = np.sqrt(1.5) * cdist(scaled, scaled), rng.lognormal(size=3) * [0.6, 0.6, 0.2]
    sigma = smooth * (1 + r) * np.exp(-r) + trend * scaled @ scaled.T + nugget * np.eye(70)
    return asknext.Features(x, numeric=True), 50 + 3 * normal(sigma, rng)


def regression(rng):
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=list("abc"))
    return asknext.Features(table, numeric=True, formula="a*b + c"), table.a * table.b + rng.normal(size=60)


def independent(rng):
    table, truth = numeric_crowd(rng, 60, 10, 5)
    return asknext.Ratings(table, errors="independent", draws=12), truth


def shared(rng):
    table, truth = numeric_crowd(rng, 60, 10, 5, shared=rng.normal(0, 3))
    return asknext.Ratings(table, draws=12), truth + rng.normal(0, 2, 60)


@pytest.mark.parametrize(
    "simulated",
    [covariance, precision, mixture, draws, sensors, kernel, graph, features, regression, independent, shared],
)
def test_intervals(simulated):
    rng, inside = np.random.default_rng(0), []
    # Twenty values leave a kernel's scales in doubt, so its coverage varies more from trial to trial.
    for _ in range(75 if simulated is features else 25):
        model, truth = simulated(rng)
        truth = pd.Series(truth)[model.items]
        rest = model.condition(truth.sample(20, random_state=rng)).predict().query("not known")
        inside.append(truth[rest.index].between(rest.low, rest.high).mean())
    assert np.mean(inside) == pytest.approx(0.9, abs=0.035)


def labels(rng):
    table, truth = label_crowd(rng, 200, misleading=0.05)
    return asknext.Labels(table), truth


def nodes(rng):
    edges, truth = communities(rng, 150, 3, 0.1, 0.02)
    return asknext.Graph(edges), truth


def rows(rng):
    label = np.arange(150) % 3
    return asknext.Features(2 * np.eye(3, 5)[label] + rng.normal(size=(150, 5))), label


def markov(rng):
    couplings, states = np.triu(rng.normal(0, 0.4, (10, 10)), 1), np.array(list(product([-1, 1], repeat=10)))
    energy = np.einsum("si,ij,sj->s", states, couplings, states)
    return asknext.MarkovField.ising(couplings), states[np.argmax(energy + rng.gumbel(size=len(energy)))]


def clusters(rng):
    """The further a row lies from its centre, the likelier it is to have any class."""
    cluster, offsets = np.arange(150) % 3, rng.normal(size=(150, 3))
    strays = rng.random(150) < 0.25 * stats.chi2.cdf((offsets**2).sum(axis=1), 3) ** 2
    model = asknext.Clusters(3 * np.eye(3)[cluster] + offsets, components=3)
    return model, np.where(strays, rng.integers(3, size=150), cluster)


@pytest.mark.parametrize(("simulated", "trials"), [(labels, 8), (nodes, 15), (rows, 12), (markov, 80), (clusters, 4)])
def test_probabilities(simulated, trials):
    rng, tables = np.random.default_rng(0), []
    for _ in range(trials):
        model, truth = simulated(rng)
        truth = pd.Series(truth)[model.items]
        rest = model.condition(truth.sample(frac=0.2, random_state=rng)).predict().query("not known")
        tables.append(rest.assign(right=rest.estimate == truth[rest.index]))
    table = pd.concat(tables)
    assert table.probability.mean() == pytest.approx(table.right.mean(), abs=0.05)
