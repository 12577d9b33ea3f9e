"""Kernels with learnt scales, against plain dense formulas and finite differences."""

import numpy as np
import pytest
from oracles import conditioned, risk
from scipy import stats
from scipy.spatial.distance import cdist

from asknext.inference.hamiltonian import hamiltonian_draws
from asknext.inference.learnt_kernel import posterior, spaces
from asknext.inference.learnt_kernel.kernel import Term
from asknext.inference.learnt_kernel.posterior import Posterior
from asknext.inference.learnt_kernel.scales import LEVEL, Prior, energy

RNG = np.random.default_rng(0)
X, OTHER, SOURCE = RNG.normal(size=(300, 4)), RNG.normal(size=(300, 2)), np.array([0, 1, 1, 2])
PRIOR = Prior([Term(X, 0.6, 0.5, SOURCE), Term(X, 0.3, None, SOURCE), Term(OTHER, 0.2, 0.1), Term(OTHER, 0.1)], 0.2, 3)
POINT, INDEX = RNG.normal(0, 0.5, PRIOR.size), np.arange(0, 60, 5)
VALUES, NOISE = RNG.normal(size=(12, 2)), RNG.uniform(0, 0.3, 12)


def dense(point):
    variance, rate, nugget, relevance = PRIOR.scales(point)
    scaled = X * np.sqrt(relevance[SOURCE])
    near, far = (np.sqrt(3 * rate[at]) * cdist(x, x) for at, x in [(0, scaled), (2, OTHER)])
    parts = [(1 + near) * np.exp(-near), scaled @ scaled.T, (1 + far) * np.exp(-far), OTHER @ OTHER.T]
    return np.tensordot(variance, parts, 1) + LEVEL, nugget


def test_the_energy_is_the_negative_log_posterior_and_has_that_gradient():
    def oracle(point):
        sigma, nugget = dense(point)
        normal = stats.multivariate_normal(cov=sigma[np.ix_(INDEX, INDEX)] + np.diag(NOISE + nugget))
        return -normal.logpdf(VALUES.T).sum() + point @ point / 2

    at = energy(PRIOR, INDEX, VALUES, NOISE, 2)
    assert at(POINT)[0] - at(0 * POINT)[0] == pytest.approx(oracle(POINT) - oracle(0 * POINT))
    slopes = [(oracle(POINT + step) - oracle(POINT - step)) / 2e-5 for step in 1e-5 * np.eye(PRIOR.size)]
    assert at(POINT)[1] == pytest.approx(slopes, abs=1e-5)


def test_moments_and_leaving_out():
    (sigma, nugget), ours = dense(POINT), Posterior(PRIOR.kernel(POINT), INDEX, NOISE)
    noise = np.zeros(300)
    noise[INDEX] = NOISE + nugget

    def means(index, values):
        return sigma[:, index] @ np.linalg.solve(sigma[np.ix_(index, index)] + np.diag(noise[index]), values)

    mean, variance = ours.moments(VALUES)
    assert mean == pytest.approx(means(INDEX, VALUES))
    assert variance == pytest.approx(conditioned(sigma, INDEX, noise).diagonal())
    mean, variance = ours.left_out(VALUES)
    assert mean[0] == pytest.approx(means(INDEX[1:], VALUES[1:])[INDEX[0]])
    assert variance[0] == pytest.approx(conditioned(sigma, INDEX[1:], noise)[0, 0] + noise[0])


def test_the_low_rank_covariance_is_near_the_dense_one(monkeypatch):
    (sigma, nugget), ours = dense(POINT), Posterior(PRIOR.kernel(POINT), INDEX, np.zeros(12))
    emphasis = np.linspace(0.5, 1, 300)
    exact = conditioned(sigma, INDEX, nugget) * emphasis * emphasis[:, None]
    assert ours.covariance(emphasis, 0).multiply(np.eye(300)) == pytest.approx(exact, abs=1e-8)
    monkeypatch.setattr(posterior, "DENSE_ROWS", 100)
    monkeypatch.setattr(posterior, "_MOST_RANK", 150)
    thin = ours.covariance(emphasis, 0)
    assert (thin.solver, thin.variances()) == ("low-rank", pytest.approx(exact.diagonal()))
    gains = [matrix.trace() - risk(matrix, range(1, 40, 2), noise=nugget) for matrix in (exact, thin.to_array())]
    assert 0.6 * gains[0] < gains[1] < gains[0]


def test_the_sampler_draws_a_stiff_normal():
    axes, sds = np.linalg.qr(np.random.default_rng(1).normal(size=(30, 30)))[0], np.r_[0.01, 0.05, 0.3, np.ones(27)]
    precision, centre = axes / sds**2 @ axes.T, np.linspace(-1, 1, 30)

    def normal(point):
        return (point - centre) @ precision @ (point - centre) / 2, precision @ (point - centre)

    scores = (hamiltonian_draws(normal, 30, 1500, np.random.default_rng(0)) - centre) @ axes / sds
    assert scores.mean(axis=0) == pytest.approx(0, abs=0.15)
    assert scores.std(axis=0) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("rows", [400, 800])
def test_the_graph_kernel_follows_clusters_that_distance_does_not(monkeypatch, rows):
    # Enough anchors that a neighbourhood is narrower than the gap between the two lines.
    monkeypatch.setattr(spaces, "_ANCHORS", 400)
    line = np.arange(rows) % 2
    points = np.c_[np.random.default_rng(0).random(rows), 0.07 * line].astype(np.float32)
    likeness, apart = (vectors := spaces.diffused(points, 0)) @ vectors.T, cdist(points, points)
    band, same = (apart > 0.07) & (apart < 0.08), line == line[:, None]
    assert likeness.diagonal() == pytest.approx(1, abs=1e-5)
    assert likeness[band & same].mean() > 0.1 > 0 > likeness[band & ~same].max()
