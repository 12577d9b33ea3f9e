"""Laplace's approximation under a logistic likelihood, for two classes or more (Rasmussen and Williams, chapter 3)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from scipy.special import log_softmax, softmax

from asknext.covariance.tracking import EXHAUSTED
from asknext.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Logistic:
    """Row i has the class `label[i]`, with the chance softmax(offset + root · weights)ᵢ. The weights are N(0, 1).

    `offset` has a column for each class, and so have the weights.
    """

    root: Floats
    label: Ints
    offset: Floats

    @classmethod
    def of(cls, gram: Floats, label: Ints, offset: Floats) -> Self:
        """Where each class's latent values have that covariance."""
        variances, axes = np.linalg.eigh(gram)
        kept = variances > EXHAUSTED * variances.max(initial=0)
        return cls(axes[:, kept] * np.sqrt(variances[kept]), label, offset)

    @cached_property
    def weights(self) -> Floats:
        """At the mode, by Newton's method with conjugate gradients. A product costs O(rows² × classes)."""
        classes = self.offset.shape[1]
        # Jacobi's preconditioner, at the curvature of equal chances.
        scale = (1 + np.square(self.root).sum(axis=0) / classes)[:, None] ** -0.5
        root, truth = self.root * scale.T, np.eye(classes)[self.label]
        chances: dict[bytes, Floats] = {}

        def misfit(point: Floats) -> tuple[float, Floats]:
            weights = point.reshape(-1, classes)
            logs = log_softmax(self.offset + root @ weights, axis=1)
            chances[point.tobytes()] = p = np.exp(logs)
            slope = scale**2 * weights + root.T @ (p - truth)
            return float(np.sum((scale * weights) ** 2) / 2 - np.vdot(truth, logs)), slope.ravel()

        def curved(point: Floats, direction: Floats) -> Floats:
            if (key := point.tobytes()) not in chances:
                misfit(point)
            change = chances[key] * (root @ (step := direction.reshape(-1, classes)))
            return np.ravel(scale**2 * step + root.T @ (change - chances[key] * change.sum(axis=1, keepdims=True)))

        start, options = np.zeros(root.shape[1] * classes), {"gtol": 1e-6, "initial_trust_radius": 100}
        found = scipy.optimize.minimize(misfit, start, jac=True, hessp=curved, method="trust-ncg", options=options)
        return np.asarray(scale * found.x.reshape(-1, classes))

    @cached_property
    def latent(self) -> Floats:
        return self.offset + self.root @ self.weights

    @cached_property
    def log_evidence(self) -> float:
        """The Hessian is diag(p) − ppᵀ in each row, so its determinant takes a factor for each class and one more."""
        logs, gram = log_softmax(self.latent, axis=1), self.root @ self.root.T
        determinant, coupling = 0.0, np.zeros(gram.shape)
        for root in np.exp(logs.T / 2):
            block = np.eye(len(gram)) + gram * (outer := np.outer(root, root))
            determinant += np.linalg.slogdet(block)[1]
            coupling += np.linalg.inv(block) * outer
        fit = logs[np.arange(len(logs)), self.label].sum() - np.sum(self.weights**2) / 2
        return float(fit - (determinant + np.linalg.slogdet(coupling)[1]) / 2)

    def left_out(self, parts: Floats) -> Floats:
        """What each part of the covariance adds to each row's latent values, if that row's own label is not known.

        This is one Newton step, with the classes taken apart. The result has the shape (parts, rows, classes).
        """
        p, gram, classes = softmax(self.latent, axis=1), self.root @ self.root.T, self.offset.shape[1]
        residuals = np.eye(classes)[self.label] - p
        found = parts @ residuals
        for at, root in enumerate(np.sqrt(np.maximum(p * (1 - p), 1e-12).T * classes / max(classes - 1, 1))):
            precision = np.linalg.inv(np.eye(len(gram)) + gram * (outer := np.outer(root, root))) * outer
            found[..., at] -= np.vecdot(parts, precision) * residuals[:, at] / precision.diagonal()
        return found

    def pseudo_observations(self) -> tuple[Floats, Floats]:
        """Values, and a noise variance for each row, under which Gaussian regression has this mode as its mean."""
        p = softmax(self.latent, axis=1)
        noise = 1 / information(p)
        return self.latent + (np.eye(p.shape[1])[self.label] - p) * noise[:, None], noise


def information(probabilities: Floats) -> Floats:
    """What a row's label tells of its latent values: the trace of the Hessian, which is also its Brier risk.

    That is exact for two classes. For more it bounds every direction, and lets all classes share one covariance.
    """
    return np.maximum(1 - np.einsum("ic,ic->i", probabilities, probabilities), 1e-6)


def logistic_regression(design: Floats, outcome: np.ndarray, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The mode and covariance of the coefficients of the log odds of a true `outcome`, under that normal prior."""
    if not len(design):
        return mean, covariance
    root = np.linalg.cholesky(covariance / 2)
    fit = Logistic(design @ root, outcome.astype(int), np.c_[np.zeros(len(design)), design @ mean])
    curvature = design.T * (information(softmax(fit.latent, axis=1)) / 2) @ design
    return mean + root @ np.diff(fit.weights)[:, 0], np.linalg.inv(np.linalg.inv(covariance) + curvature)
