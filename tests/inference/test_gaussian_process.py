"""The Gaussian process, against plain dense formulas, finite differences and importance sampling."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from oracles import conditioned, risk
from scipy import stats
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, logsumexp, softmax

from asknext.contracts.covariances import Belief
from asknext.covariance import evaluated
from asknext.covariance.dense import Dense
from asknext.engine.greedy import Limits, greedy
from asknext.engine.trace import TraceObjective
from asknext.inference.gaussian_process import classification, coordinates
from asknext.inference.gaussian_process.classification import ClassifierAverage, KernelClassifier
from asknext.inference.gaussian_process.constants import FAINT
from asknext.inference.gaussian_process.kernels import KernelPart, KernelSum
from asknext.inference.gaussian_process.links import Links
from asknext.inference.gaussian_process.posterior import Observations, Posterior
from asknext.inference.gaussian_process.regression import RegressorAverage
from asknext.inference.gaussian_process.rivals import Rival
from asknext.inference.gaussian_process.scales import FLAT, ScaleFit
from asknext.inference.logistic import Logistic
from asknext.problem.design import Design
from asknext.problem.known import Known

RNG = np.random.default_rng(0)
X, OTHER, SOURCE = RNG.normal(size=(300, 4)), RNG.normal(size=(300, 2)), np.array([0, 1, 1, 2])
PARTS = (
    KernelPart(X, 0.6, 0.5, SOURCE),
    KernelPart(X, 0.3, None, SOURCE),
    KernelPart(OTHER, 0.2, 0.1),
    KernelPart(OTHER),
)
KERNEL, INDEX = KernelSum(PARTS, np.array([0.2, 0.3, 0.5]), float), np.arange(0, 60, 5)
VALUES, NOISE = RNG.normal(size=(12, 2)), RNG.uniform(0.1, 0.3, 12)


def dense(kernel):
    scaled = X * np.sqrt(kernel.relevance[SOURCE])
    near, far = (np.sqrt(3 * kernel.parts[at].rate) * cdist(x, x) for at, x in [(0, scaled), (2, OTHER)])
    grams = [(1 + near) * np.exp(-near), scaled @ scaled.T, (1 + far) * np.exp(-far), OTHER @ OTHER.T]
    return np.tensordot([part.variance for part in kernel.parts], grams, 1)


def test_the_misfit_is_the_negative_log_posterior_and_has_that_gradient():
    fit = ScaleFit(KERNEL.among(INDEX), 0.2, VALUES, NOISE, 2)

    def oracle(point):
        factors, nugget = fit.at(point)
        sigma = dense(KERNEL.rescaled(factors))[np.ix_(INDEX, INDEX)] + FLAT + np.diag(NOISE + nugget)
        return -stats.multivariate_normal(cov=sigma).logpdf(VALUES.T).sum() + point @ point / 2

    point = np.random.default_rng(1).normal(0, 0.5, len(fit.mode))
    assert fit.misfit(point)[0] - fit.misfit(0 * point)[0] == pytest.approx(oracle(point) - oracle(0 * point))
    slopes = [(oracle(point + step) - oracle(point - step)) / 2e-5 for step in 1e-5 * np.eye(len(point))]
    assert fit.misfit(point)[1] == pytest.approx(slopes, abs=1e-5)


def test_the_scales_posterior_is_near_that_of_importance_sampling():
    rng = np.random.default_rng(2)
    values = np.sin(2 * OTHER[:40, :1]) + rng.normal(0, 0.2, (40, 1))
    fit = ScaleFit(KernelSum([KernelPart(OTHER[:40], 1.0, 1.0)], np.empty(0), float), 0.2, values, np.zeros(40))
    points = rng.standard_normal((3000, 3))
    logs = np.array([point @ point / 2 - fit.misfit(point)[0] for point in points])
    mean, draws = softmax(logs) @ points, fit.draws(2000, rng)
    assert fit.log_evidence == pytest.approx(logsumexp(logs) - np.log(len(points)), abs=0.2)
    assert draws.mean(axis=0) == pytest.approx(mean, abs=0.2)
    assert draws.std(axis=0) == pytest.approx(np.sqrt(softmax(logs) @ (points - mean) ** 2), rel=0.2)


@pytest.mark.parametrize("kept_cells", [0, 1e9])
def test_the_posterior_is_that_of_a_kernel_with_a_constant_part(monkeypatch, kept_cells):
    monkeypatch.setattr(evaluated, "_KEPT_CELLS", kept_cells)
    sigma, noise = dense(KERNEL) + 7, np.bincount(INDEX, NOISE, 300)
    ours = Posterior.of(KERNEL.covariance(), Observations(INDEX, VALUES, NOISE), KERNEL.among(INDEX).gram(), 7)
    means = sigma[:, INDEX] @ np.linalg.solve(sigma[np.ix_(INDEX, INDEX)] + np.diag(NOISE), VALUES)
    assert ours.means() == pytest.approx(means)
    assert ours.variances() == pytest.approx(conditioned(sigma, INDEX, noise).diagonal())


def test_the_low_rank_covariance_is_near_the_dense_one():
    emphasis, posterior = np.linspace(0.5, 1, 300), KERNEL.covariance().condition(INDEX, np.full(12, 0.2)).covariance
    exact, ours = conditioned(dense(KERNEL), INDEX, 0.2) * emphasis * emphasis[:, None], posterior.scaled(emphasis)
    assert ours.multiply(np.eye(300)) == pytest.approx(exact, abs=1e-8)
    thin = ours.nystrom(150, 0.2, np.random.default_rng(0))
    assert thin.variances() == pytest.approx(exact.diagonal())
    gains = [matrix.trace() - risk(matrix, range(1, 40, 2), noise=0.2) for matrix in (exact, thin.to_array())]
    assert 0.6 * gains[0] < gains[1] < gains[0]


def test_the_classifier_predicts_from_the_mode():
    label, sigma = np.arange(12) % 3, dense(KERNEL) + FAINT
    mode = Logistic.of(among := sigma[np.ix_(INDEX, INDEX)], label, np.zeros((12, 3))).latent
    ours = KernelClassifier(KERNEL, INDEX, label, 3)
    assert ours.posterior.means() == pytest.approx(sigma[:, INDEX] @ np.linalg.solve(among, mode), abs=1e-4)
    assert (ours.probabilities.argmax(axis=1) == ours.posterior.means().argmax(axis=1)).all()


def test_a_prior_mean_moves_the_mode_and_what_follows_from_it():
    label, sigma, mean = np.arange(12) % 2, dense(KERNEL) + FAINT, np.random.default_rng(0).normal(size=(300, 3))
    inverse = np.linalg.inv(sigma[np.ix_(INDEX, INDEX)])

    def misfit(point):
        own = point.reshape(12, 3)
        return np.vdot(own, inverse @ own) / 2 - log_softmax(mean[INDEX] + own, axis=1)[np.arange(12), label].sum()

    mode, ours = minimize(misfit, np.zeros(36)).x.reshape(12, 3), KernelClassifier(KERNEL, INDEX, label, 3, mean)
    assert ours.departures + ours.posterior.level.mean == pytest.approx(
        mean + sigma[:, INDEX] @ inverse @ mode, abs=1e-3
    )


def test_labels_beyond_those_that_are_fitted_still_teach(monkeypatch):
    label, index = (np.sin(3 * X[:, 0]) > 0).astype(int), np.arange(200)
    kernel = Links(Dense(KernelSum([KernelPart(X[:, :1], 1.0, 16.0)], np.empty(0), float).gram()), 0, 3.0)
    monkeypatch.setattr(classification, "_FITTED", 15)
    few, many = (
        KernelClassifier(kernel, index[:n], label[:n], 2).probabilities.argmax(axis=1) == label for n in (15, 200)
    )
    assert few[200:].mean() + 0.05 < many[200:].mean() > 0.9


def test_a_plane_is_fitted_to_every_label(monkeypatch):
    """Least squares on one-hot labels would mask the middle class."""
    monkeypatch.setattr(classification, "_FITTED", 15)
    label, plane = np.digitize(X[:, 0], [-0.5, 0.5]), KernelSum([KernelPart(X, 80.0)], np.empty(0))
    assert (KernelClassifier(plane, np.arange(200), label[:200], 3).probabilities.argmax(axis=1) == label).mean() > 0.93


@pytest.mark.parametrize("true", [0, 1])
def test_evidence_finds_the_kernel_that_made_the_values(true):
    rivals, index = [Rival(KernelSum([KernelPart(x, 1.0, 1.0)], np.empty(0))) for x in (X[:, :2], OTHER)], np.arange(60)
    latent = 2 * np.sin((X, OTHER)[true][:60, :1]) + np.random.default_rng(3).normal(0, 0.2, (60, 1))
    assert RegressorAverage(rivals, Observations(index, latent, np.zeros(60)), 0).weights[true] == 1
    assert ClassifierAverage(rivals, index, (latent[:, 0] > 0).astype(int)).weights[true] == 1


def test_a_role_is_the_log_degree_and_its_mean_over_the_neighbours():
    star = sp.csr_array(np.array([[0, 5, 1, 1], [5, 0, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0]]))
    assert np.diff(coordinates.roles(star), axis=0) == pytest.approx(np.log([[1 / 2, 2], [1, 1], [1, 1]]))


@pytest.mark.parametrize("rows", [400, 800])
def test_the_graph_kernel_follows_clusters_that_distance_does_not(monkeypatch, rows):
    # Enough anchors that a neighbourhood is narrower than the gap between the two lines.
    monkeypatch.setattr(coordinates, "_ANCHORS", 400)
    line = np.arange(rows) % 2
    points = np.c_[np.random.default_rng(0).random(rows), 0.07 * line].astype(np.float32)
    likeness, apart = (vectors := coordinates.Diffusion.of(points, 0)(points)) @ vectors.T, cdist(points, points)
    band, same = (apart > 0.07) & (apart < 0.08), line == line[:, None]
    assert likeness.diagonal() == pytest.approx(1, abs=1e-5)
    assert likeness[band & same].mean() > 0.1 > 0 > likeness[band & ~same].max()


@pytest.mark.parametrize("clusters", [1, 40])
def test_filtered_modes_are_the_exact_ones_even_where_an_eigenvalue_repeats(monkeypatch, clusters):
    rng = np.random.default_rng(0)
    points = (50 * rng.normal(size=(clusters, 3))[np.arange(800) % clusters] + rng.normal(size=(800, 3))).astype("f4")
    ours = coordinates.Diffusion.of(points, 0)(points)
    exact = lambda links, count: tuple(each[..., -count:] for each in np.linalg.eigh(links.toarray()))  # noqa: E731
    monkeypatch.setattr(coordinates, "smoothest_modes", exact)
    theirs = coordinates.Diffusion.of(points, 0)(points)
    assert np.abs(ours @ ours.T - theirs @ theirs.T).max() < 0.01


@pytest.mark.parametrize("low_rank", [False, True])
@pytest.mark.parametrize("weight", [1e-45, 1, 1e40])
def test_single_precision_gives_the_picks_of_double_and_needs_no_fresh_start(low_rank, weight):
    design, found = replace(Design.of(pd.RangeIndex(300), Known()), weight=np.full(300, float(weight))), []
    for precision in np.float32, float:
        prior, rng = KERNEL.covariance(), np.random.default_rng(0)
        form = prior.nystrom(100, 0.1, rng, precision) if low_rank else prior.dense(precision)
        objective = TraceObjective(Belief.over_items(form, 0.1), design)
        first, picks = objective.tracker, list(greedy(objective, design, Limits(12)))
        found.append((picks, objective.risk() / weight, objective.tracker is first))
    assert found[0] == (found[1][0], pytest.approx(found[1][1], rel=1e-4), True)
