"""Mixtures and Davidson's scores against exact arithmetic, enumeration and SciPy."""

from dataclasses import replace
from decimal import Decimal, localcontext
from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, logsumexp, softmax
from sklearn.mixture import GaussianMixture

from asknext import mixtures
from asknext.inference.mixture import gibbs
from asknext.inference.mixture.families import FORMS, LOG_SD_RANGE, MEAN_RANGE
from asknext.inference.mixture.fitting import Rows
from asknext.mixtures import DiagonalMixture, FullMixture, Rivals

TRUE = FullMixture(
    np.array([0.3, 0.7]), np.array([[0.0, 0], [4, 1]]), np.array([[[1, 0.8], [0.8, 1]], [[0.5, 0], [0, 2]]])
)


def tabulated(densities, lengths):
    return Rivals([lambda rows, column=column: column[rows] for column in densities.T], lengths)


def exact_log_spread(logs):
    with localcontext(prec=200):
        return float(sum(abs(Decimal(a).exp() - Decimal(b).exp()) for a, b in combinations(logs, 2)).ln())


@pytest.mark.parametrize(("offset", "spread"), [(0, 1), (9000, 30), (9000, 1e-6)])
def test_disagreement_equals_the_double_sum(offset, spread):
    rng = np.random.default_rng(0)
    densities, lengths = spread * rng.normal(size=(7, 5)), offset + spread * rng.normal(size=5)
    rivals, rows = tabulated(densities, lengths), np.arange(7)
    assert rivals.disagreement(rows) == pytest.approx([exact_log_spread(row - lengths) for row in densities], abs=1e-9)

    def score(batch):
        return exact_log_spread(densities[batch].sum(axis=0) - lengths)

    batch = rivals.greedy_batch(rows, 4)
    assert rivals.batch_disagreement(np.array(batch)) == pytest.approx(score(batch), abs=1e-5)
    for step, row in enumerate(batch):
        assert row == max(set(range(7)) - set(batch[:step]), key=lambda other: score([*batch[:step], other]))


def test_entropy_its_fall_and_the_closed_form():
    rivals, x = Rivals([stats.norm(0, 1), stats.norm(0.05, 1.02)], -np.log([0.3, 0.7])), np.linspace(-9, 9, 4001)
    assert rivals.entropy == pytest.approx(stats.entropy([0.3, 0.7]))
    joint = np.array([0.3 * stats.norm.pdf(x), 0.7 * stats.norm.pdf(x, 0.05, 1.02)])
    assert rivals.entropy_fall(x) == pytest.approx(rivals.entropy - stats.entropy(joint))
    expected = np.trapezoid(joint.sum(axis=0) * rivals.entropy_fall(x), x)
    assert mixtures.gaussian_disagreement([0, 0.05], [1, 1.02], 0.3) == pytest.approx(2 * expected, rel=0.02)


def test_fits_match_scikit_learn_and_its_models_compete():
    rows = TRUE.sample(3000, np.random.default_rng(1))
    ours, theirs = mixtures.fit_mixture(rows), GaussianMixture(2, tol=1e-8, random_state=0).fit(rows)
    assert (len(ours.weights), ours.form) == (2, "full")
    assert ours.score_samples(rows) == pytest.approx(theirs.score_samples(rows), abs=0.03)
    assert Rivals.given([GaussianMixture(1).fit(rows), theirs], rows).probabilities == pytest.approx([0, 1])


@pytest.mark.parametrize("form", FORMS)
def test_missing_cells_are_integrated_out(form):
    rng = np.random.default_rng(2)
    true = TRUE if form == "full" else DiagonalMixture(TRUE.weights, TRUE.means, np.array([[1, 0.5], [0.5, 2]]))
    rows = np.where(rng.random((6000, 2)) < 0.25, np.nan, true.sample(6000, rng))
    marginal = logsumexp(stats.norm.logpdf(1.5, true.means[:, 1], np.sqrt(true.matrices[:, 1, 1])), b=true.weights)
    assert true.score_samples([[np.nan, 1.5], [np.nan, np.nan]]) == pytest.approx([marginal, 0], abs=1e-12)
    assert mixtures.matched_divergence(mixtures.fit_mixture(rows, 2, covariance=form), true) < 0.02
    prepared = Rows(rows, np.full(2, 1e-6), FORMS[form])
    assert np.abs(prepared.polish(true, 1e-6).scores(rows).mean(axis=0)[2:]).max() < 1e-3


def test_a_full_step_equals_the_plain_formulas():
    rng = np.random.default_rng(3)
    roots, rows = rng.normal(size=(3, 5, 7)), rng.normal(size=(37, 5))
    model = FullMixture(np.array([0.2, 0.3, 0.5]), rng.normal(size=(3, 5)), roots @ roots.swapaxes(1, 2))
    normals = map(stats.multivariate_normal, model.means, model.covariances)
    joint, cells = model.weights[:, None] * [normal.pdf(rows) for normal in normals], np.c_[np.ones(37), rows]
    statistics, likelihood = Rows(rows, np.full(5, 1e-6), FullMixture).expect(model)
    assert likelihood == pytest.approx(np.log(joint.sum(axis=0)).sum())
    assert statistics == pytest.approx(
        np.einsum("kn,ni,nj->kij", joint / joint.sum(axis=0), cells, cells).reshape(3, -1)
    )


def test_message_length_uses_the_fisher_information_with_classes_known():
    mixture, count = (
        DiagonalMixture(np.array([0.2, 0.3, 0.5]), np.array([[0.0], [1], [3]]), np.array([[0.5], [1], [2]])),
        1e8,
    )
    nodes, masses = np.polynomial.hermite_e.hermegauss(20)
    x, p = mixture.means + np.sqrt(mixture.covariances) * nodes, mixture.weights[:, None] * masses / masses.sum()

    def likelihood(point):
        weights = np.r_[point[:2], 1 - point[:2].sum()][:, None]
        return (p * (np.log(weights) + stats.norm.logpdf(x, point[2:5, None], np.exp(point[5:, None])))).sum()

    at, steps = np.r_[mixture.weights[:2], mixture.means[:, 0], np.log(mixture.covariances[:, 0]) / 2], 1e-4 * np.eye(8)
    signs = list(product([1, -1], repeat=2))
    fisher = [[-sum(s * t * likelihood(at + s * a + t * b) for s, t in signs) / 4e-8 for a in steps] for b in steps]
    prior = 3 * np.log(2 * MEAN_RANGE * LOG_SD_RANGE) - gammaln(4) - gammaln(3)
    expected = prior + np.linalg.slogdet(count * np.array(fisher) / 12)[1] / 2 + 8 / 2
    assert mixture.model_length(count) == pytest.approx(expected, abs=1e-3)


def test_sampler_equals_enumeration():
    rows = np.array([[-1.2, 0.1], [-0.8, np.nan], [0.3, 1.0], [1.1, 0.7], [0.1, -0.9]])

    def evidence(x):
        x = x[~np.isnan(x)]
        shape = gibbs.SCALE / gibbs.SHAPE * (np.eye(len(x)) + 1 / gibbs.STRENGTH)
        return stats.multivariate_t.logpdf(x, np.zeros(len(x)), shape, 2 * gibbs.SHAPE) if len(x) else 0

    labels = np.array(list(product([0, 1], repeat=5)))
    logs = [sum(gammaln(1 + (z == k).sum()) + sum(map(evidence, rows[z == k].T)) for k in (0, 1)) for z in labels]
    start = DiagonalMixture(np.full(2, 0.5), np.zeros((2, 2)), np.ones((2, 2)))
    drawn = np.array([label for _, label in gibbs.chain(rows, start, 5, 8000, np.random.default_rng(0))])
    together = np.tensordot(softmax(logs), labels[:, None] == labels[:, :, None], 1)
    assert (drawn[:, None] == drawn[:, :, None]).mean(axis=0) == pytest.approx(together, abs=0.025)


def test_rivals_include_distinct_modes_of_one_size():
    rng = np.random.default_rng(3)
    corners = np.array(list(product([-1, 1], repeat=2))).repeat(8, axis=0) + rng.normal(0, 0.45, (32, 2))
    rivals = mixtures.find_rivals(corners, [2], sweeps=200, modes=3, rng=1)
    assert {int(np.ptp(model.means, axis=0).argmax()) for model in rivals.models} == {0, 1}


def test_divergences():
    one = DiagonalMixture(np.ones(1), np.zeros((1, 1)), np.ones((1, 1)))
    other = DiagonalMixture(np.ones(1), np.ones((1, 1)), np.full((1, 1), 2.0))
    assert mixtures.matched_divergence(one, other) == pytest.approx((0.5 + 2 - 2 + 1.5) / 4)
    assert mixtures.density_divergence(one, other) == pytest.approx(0.5, abs=0.02)
    swapped = replace(TRUE, means=TRUE.means[::-1], covariances=TRUE.covariances[::-1])
    assert mixtures.matched_divergence(TRUE, swapped) == pytest.approx(0, abs=1e-12)
