"""Weighted least squares that grows by one input at a time, and takes only the curves that the rows bear out.

A row of weight 0 teaches nothing and is still predicted. That is how held-out rows and new points are carried.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtri

from asknext.inference.smooth.terms import LINE, Term, columns, is_curve, offers, shapes
from asknext.support.arrays import Floats, Mask, ratio
from asknext.support.runtime import serial_blas

# The chance that a term with nothing to say is admitted.
_FALSE_ALARM = 1e-3
_BATCHES = 200


@dataclass(frozen=True, eq=False)
class BasisRegression:
    """`basis` is orthonormal under `weights`, which sum to 1, and has a block of columns for each of the `terms`.

    New terms are tested on the residuals times `probe`, which are kept as `watched`.
    """

    weights: Floats
    probe: Floats
    residuals: Floats
    watched: Floats
    basis: Floats
    blocks: tuple[Floats, ...]
    terms: tuple[Term, ...] = ((),)
    inputs: dict[int, list[Floats]] = field(default_factory=dict)

    @classmethod
    def of(cls, y: Floats, weights: Floats, probe: Floats) -> Self:
        weights = weights / weights.sum()
        residuals = y - (mean := weights @ y)
        return cls(weights, probe, residuals, residuals @ probe, np.ones((len(y), 1)), (mean[None],))

    def adding(self, item: int, x: Floats, *, curves: bool = True) -> Self:
        fit = replace(self, inputs={**self.inputs, item: shapes(x, self.weights)})
        fit = fit.with_term(((item, LINE),), tested=False)
        admitted = list(fit.terms)
        with serial_blas():
            for term in offers(item, list(self.inputs), admitted) if curves else ():
                admitted[:] = (fit := fit.with_term(term, tested=True)).terms
        return fit

    @property
    def curved(self) -> bool:
        return any(map(is_curve, self.terms))

    @property
    def explained_by_curves(self) -> Floats:
        curves = np.repeat(list(map(is_curve, self.terms)), list(map(len, self.blocks)))
        return (self.coefficients * np.vstack(self.blocks))[curves].sum(axis=0)

    @cached_property
    def coefficients(self) -> Floats:
        """Each block is shrunk for each response, as James and Stein would, by how far it stands out of the noise."""
        count = 1 / (self.weights @ self.weights)
        noise = self.weights @ self.residuals**2 / max(count - self.basis.shape[1], 1)
        shrunk = (each * np.maximum(1 - ratio(len(each) * noise, (each**2).sum(axis=0)), 0) for each in self.blocks[1:])
        return np.vstack([self.blocks[0], *shrunk])

    @property
    def explained(self) -> Floats:
        """Of each response's variance, without the part that chance alone would give."""
        return (self.coefficients * np.vstack(self.blocks))[1:].sum(axis=0)

    def fitted(self, rows: Mask | slice) -> Floats:
        return self.basis[rows] @ self.coefficients

    def with_term(self, term: Term, *, tested: bool) -> Self:
        new = self._orthonormal(columns(term, self.inputs))
        weighted = new * self.weights[:, None]
        if not new.shape[1] or (tested and not self._stands_out(weighted)):
            return self
        block = weighted.T @ self.residuals
        left, watched = self.residuals - new @ block, self.watched - new @ (block @ self.probe)
        basis, blocks, terms = np.c_[self.basis, new], (*self.blocks, block), (*self.terms, term)
        return replace(self, residuals=left, watched=watched, basis=basis, blocks=blocks, terms=terms)

    def _orthonormal(self, new: Floats) -> Floats:
        """What those columns add to the basis."""
        weighted = new * self.weights[:, None]
        scale = ratio(1, np.sqrt(np.einsum("nc,nc->c", weighted, new)))
        new = new - self.basis @ (self.basis.T @ weighted)
        values, vectors = np.linalg.eigh((new * self.weights[:, None]).T @ new * np.outer(scale, scale))
        # A direction that the rows barely reach would swing wildly at a new point.
        kept = values > (1e-10 if len(values) == 1 else 1e-5)
        return new @ (scale[:, None] * vectors[:, kept] / np.sqrt(values[kept]))

    def _stands_out(self, weighted: Floats) -> bool:
        """A score test. Its variance comes from batches of rows, which allows for uneven noise and sticky chains."""
        length = max(1, len(weighted) // _BATCHES)
        used = len(weighted) // length * length
        new, watched = (each[:used].reshape(-1, length, each.shape[1]) for each in (weighted, self.watched))
        scores = new.transpose(0, 2, 1) @ watched
        statistic = ratio(scores.sum(axis=0) ** 2, (scores**2).sum(axis=0)).sum(axis=0)
        explained = ((np.vstack(self.blocks)[1:] @ self.probe) ** 2).sum(axis=0)
        unexplained = self.weights @ self.watched**2 > 1e-16 * explained
        return bool((statistic[unexplained] > chdtri(weighted.shape[1], _FALSE_ALARM / len(statistic))).any())
