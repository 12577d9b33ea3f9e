"""The kernels that a table offers, which no known value changes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene
from asknext.data.encoding import Encoded
from asknext.data.places import Places
from asknext.inference.hamiltonian import hamiltonian_draws
from asknext.inference.learnt_kernel import constants
from asknext.inference.learnt_kernel.kernel import Term
from asknext.inference.learnt_kernel.posterior import Posterior
from asknext.inference.learnt_kernel.scales import Prior, energy
from asknext.inference.learnt_kernel.spaces import diffused, sample_of, whitened
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.caching import Recomputed

# The scales are learnt from at most so many values, since each step costs their cube.
_TEACHERS, _DRAWS = 250, 16
_PROBES = 300


@dataclass(frozen=True, eq=False)
class Space(Recomputed):
    """The term of the `places`, if there are any, comes first."""

    columns: Encoded
    places: Places | None
    seed: int

    @cached_property
    def for_numbers(self) -> Prior:
        x, source, share = self.columns.points, self.columns.source, 1 if self.places is None else 0.3
        if not x.size:
            return self._prior([], constants.NUMBER_NUGGET)
        terms = [
            Term(x, share * constants.NUMBER_SMOOTH, constants.NUMBER_RATE, source),
            Term(x, constants.NUMBER_TREND, None, source),
            Term(whitened(x, self.seed), constants.NUMBER_WHITENED),
        ]
        return self._prior(terms, constants.NUMBER_NUGGET)

    @cached_property
    def for_classes(self) -> Prior:
        x, source = self.columns.points, self.columns.source
        if not x.size:
            return self._prior([], constants.CLASS_NUGGET)
        terms = [
            Term(x, constants.CLASS_SMOOTH, constants.CLASS_RATE, source),
            Term(x, constants.CLASS_TREND, None, source),
            Term(whitened(x, self.seed), constants.CLASS_WHITENED),
            Term(diffused(x, self.seed), constants.NEIGHBOURLY),
        ]
        return self._prior(terms, constants.CLASS_NUGGET)

    @cached_property
    def radius(self) -> float:
        """The places' root mean square distance from their centre."""
        return float(np.sqrt(self.places.in_space.var(axis=0).sum())) if self.places else 0.0

    def draws(self, prior: Prior, index: Ints, values: Floats, noise: Floats, outputs: float) -> Floats:
        """Of the scales, as points of the `prior`."""
        if not values.any():
            return np.zeros((1, prior.size))
        some, rng = sample_of(len(index), _TEACHERS, self.seed), np.random.default_rng(self.seed)
        return hamiltonian_draws(
            energy(prior, index[some], values[some], noise[some], outputs), prior.size, _DRAWS, rng
        )

    def importance(self, posterior: Posterior, values: Floats) -> pd.Series:
        """How much the fit moves when each source is shuffled among some rows, as a share of the total."""
        count, names = len(posterior.index), [*["(place)"] * bool(self.places), *self.columns.names]
        probes = sample_of(posterior.kernel.size, _PROBES, self.seed)
        kernel, rows = posterior.kernel.only(np.r_[posterior.index, probes]), slice(count, None)
        order = np.r_[np.arange(count), count + np.random.default_rng(self.seed).permutation(len(probes))]

        def fitted(terms: list[Term]) -> Floats:
            return replace(posterior, kernel=replace(kernel, terms=terms), index=np.arange(count)).means(values, rows)

        def shuffled(term: Term, source: int, is_place: bool) -> Term:
            moved = is_place if source < 0 else term.source is not None and term.source == source
            return term._replace(points=np.where(moved, term.points[order], term.points))

        usual = fitted(list(kernel.terms))
        moves = [
            np.mean((fitted([shuffled(term, source, not at) for at, term in enumerate(kernel.terms)]) - usual) ** 2)
            for source in range(-bool(self.places), len(self.columns.names))
        ]
        return pd.Series(ratio(moves, sum(moves)), names)

    def scene(self) -> Scene | None:
        if self.places:
            return Scene.of_places(self.places) if self.places.points.shape[1] > 1 else None
        points = self.columns.points
        if points.shape[1] < 2:
            return None
        sample = points[sample_of(len(points), 5000, self.seed)].astype(float)
        return Scene(points @ np.linalg.eigh(sample.T @ sample)[1][:, :-3:-1].astype(np.float32))

    def _prior(self, terms: list[Term], nugget: float) -> Prior:
        if self.places:
            points = (self.places.in_space - self.places.in_space.mean(axis=0)) / (self.radius or 1)
            terms = [
                Term(points, constants.PLACE_SMOOTH, constants.PLACE_RATE, rate_sd=constants.PLACE_RATE_SD),
                *terms,
            ]
        return Prior(terms, nugget, len(self.columns.names))
