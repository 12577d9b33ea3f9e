"""Laplace's approximation, against the full Hessian, quadrature and refits."""

import numpy as np
import pytest
from oracles import random_covariance
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax, softmax

from asknext.inference.logistic import Logistic, logistic_regression


def problem(classes, rows=14, seed=0):
    rng = np.random.default_rng(seed)
    return random_covariance(rows, rng) + 1, np.arange(rows) % classes, rng.normal(0, 0.3, (rows, classes))


def dense_laplace(gram, label, offset):
    """Newton's method on all the latent values at once."""
    truth, precision = np.eye(offset.shape[1])[label], np.kron(np.linalg.inv(gram), np.eye(offset.shape[1]))
    latent = np.zeros(offset.size)
    for _ in range(50):
        p = softmax(offset + latent.reshape(offset.shape), axis=1)
        hessian = precision + block_diag(*(np.diag(row) - np.outer(row, row) for row in p))
        latent = latent + np.linalg.solve(hessian, (truth - p).ravel() - precision @ latent)
    height = np.vdot(truth, np.log(p)) - latent @ precision @ latent / 2
    volume = np.linalg.slogdet(precision)[1] - np.linalg.slogdet(hessian)[1]
    return offset + latent.reshape(offset.shape), height + volume / 2


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_the_mode_and_the_evidence(classes):
    fit, (mode, evidence) = Logistic.of(*problem(classes)), dense_laplace(*problem(classes))
    assert fit.latent == pytest.approx(mode, abs=1e-5)
    assert fit.log_evidence == pytest.approx(evidence, abs=1e-5)


@pytest.mark.parametrize("classes", [2, 5])
def test_regression_on_the_pseudo_observations_gives_the_mode(classes):
    gram, label, offset = problem(classes)
    values, noise = (fit := Logistic.of(gram, label, offset)).pseudo_observations()
    assert offset + gram @ np.linalg.solve(gram + np.diag(noise), values - offset) == pytest.approx(
        fit.latent, abs=1e-5
    )


@pytest.mark.parametrize(("classes", "tolerance"), [(2, 0.05), (6, 0.2)])
def test_leaving_out_is_near_a_refit(classes, tolerance):
    rng, label = np.random.default_rng(1), np.arange(36) % classes
    x = rng.normal(size=(classes, 4))[label] + rng.normal(size=(36, 4))
    gram = 3 * np.exp(-np.square(x[:, None] - x).sum(axis=2) / 8)
    found, refits = Logistic.of(gram, label, np.zeros((36, classes))).left_out(gram[None])[0], []
    for row in range(36):
        rest = np.delete(np.arange(36), row)
        mode = dense_laplace(among := gram[np.ix_(rest, rest)], label[rest], np.zeros((35, classes)))[0]
        refits.append(gram[row, rest] @ np.linalg.solve(among, mode))
    assert np.linalg.norm(found - refits) < tolerance * np.linalg.norm(refits)


def test_twin_rows_and_a_vast_prior_stay_finite():
    fit = Logistic.of(1e4 * np.kron(np.eye(2), np.ones((3, 3))), np.array([0, 0, 1, 1, 1, 1]), np.zeros((6, 2)))
    assert np.exp(log_softmax(fit.latent, axis=1))[:, 1] == pytest.approx([1 / 3] * 3 + [1] * 3, abs=0.01)
    assert np.isfinite([fit.log_evidence, *fit.pseudo_observations()[1]]).all()


def test_logistic_regression_has_the_posteriors_mode_and_curvature():
    rng = np.random.default_rng(2)
    x, y, mean, prior = rng.normal(size=(30, 3)), rng.random(30) < 0.3, rng.normal(size=3), random_covariance(3, rng)

    def misfit(b):
        return (b - mean) @ np.linalg.solve(prior, b - mean) / 2 - log_expit(np.where(y, 1, -1) * (x @ b)).sum()

    mode, covariance = logistic_regression(x, y, mean, prior)
    assert mode == pytest.approx(minimize(misfit, mean, tol=1e-10).x, abs=1e-5)
    step = 1e-3 * rng.normal(size=3)
    bend = misfit(mode + step) + misfit(mode - step) - 2 * misfit(mode)
    assert bend == pytest.approx(step @ np.linalg.solve(covariance, step), rel=1e-4)
