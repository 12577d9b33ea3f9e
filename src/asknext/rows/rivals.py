"""Competing explanations of the same rows, and Davidson's scores for the rows that would tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import entr, logsumexp, softmax

from asknext.inference.mixture.divergence import matched_divergence
from asknext.inference.mixture.families import DiagonalMixture, Mixture
from asknext.inference.mixture.fitting import Rows, in_form, seeded
from asknext.support.arrays import Floats
from asknext.support.errors import InputError
from asknext.support.runtime import in_parallel, progress

_SEGMENTS = 10
# Polished fits closer than this, in nats for each component, are one mode.
_SAME_MODE = 0.25


@dataclass(frozen=True, eq=False)
class Rivals:
    """Models with their message lengths, −log p(model, rows so far).

    Attributes
    ----------
    models
        Each is anything with a method `score_samples` or `logpdf`, such as a fitted scikit-learn mixture or a frozen
        SciPy distribution, or a function from rows to log densities.
    lengths
        One for each model, in nats.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> int(Rivals([norm(0, 1), norm(3, 2)], [0, 0]).disagreement(np.arange(5.0)).argmax())
    0
    """

    models: Sequence[Any]
    lengths: Any

    def __post_init__(self) -> None:
        if len(self.models) < 1 or np.shape(self.lengths) != (len(self.models),) or not np.isfinite(self.lengths).all():
            raise InputError("give at least one model, and a finite message length for each")

    @classmethod
    def given(cls, models: Sequence[Any], rows: Any) -> Self:
        """The `models` under equal priors, as in the paper: each length is minus the log likelihood of `rows`."""
        return cls(models, -_log_densities(models, rows).sum(axis=0))

    @property
    def probabilities(self) -> Floats:
        """Each model's posterior probability."""
        return softmax(self._log_joint)

    @property
    def entropy(self) -> float:
        """The doubt about which model is right, in nats (eq. 2.1)."""
        return float(entr(self.probabilities).sum())

    def disagreement(self, rows: Any) -> Floats:
        """The logarithm of eq. 2.5 for each of the `rows`, with the models' priors included."""
        return _log_spread(self._log_joint + _log_densities(self.models, rows))

    def batch_disagreement(self, rows: Any) -> float:
        """The logarithm of eq. 2.6 for all the `rows` together."""
        return float(_log_spread(self._log_joint + _log_densities(self.models, rows).sum(axis=0, keepdims=True))[0])

    def greedy_batch(self, rows: Any, size: int) -> list[int]:
        """Positions of `size` of the `rows`, each of which raises eq. 2.6 the most. They need not be the best batch."""
        joint, densities, batch = self._log_joint, _log_densities(self.models, rows), []
        left = np.arange(len(densities))
        for _ in range(min(size, len(left))):
            best = int(_log_spread(joint + densities[left]).argmax())
            batch.append(int(left[best]))
            joint, left = joint + densities[left[best]], np.delete(left, best)
        return batch

    def entropy_fall(self, rows: Any) -> Floats:
        """The exact fall in entropy from adding each of the `rows` by itself, which eq. 2.3 approximates."""
        joint = np.maximum(self._log_joint + _log_densities(self.models, rows), -1e300)
        return self.entropy - entr(softmax(joint, axis=1)).sum(axis=1)

    @property
    def _log_joint(self) -> Floats:
        return -np.asarray(self.lengths, float)


def _log_densities(models: Sequence[Any], rows: Any) -> Floats:
    """A user's model may be scikit-learn's, SciPy's or a plain function."""
    densities = [getattr(model, "score_samples", getattr(model, "logpdf", model)) for model in models]
    return np.column_stack([np.reshape(density(rows), len(rows)) for density in densities])


def _log_spread(joint: Floats) -> Floats:
    """log Σᵢ<ⱼ |exp aᵢ − exp aⱼ| for each row. The gap above the r-th smallest is crossed by r(M − r) pairs."""
    ordered, count = np.sort(np.maximum(joint, -1e300), axis=1), joint.shape[1]
    crossings = np.arange(1, count) * np.arange(count - 1, 0, -1)
    with np.errstate(divide="ignore"):
        gaps = ordered[:, 1:] + np.log(-crossings * np.expm1(-np.diff(ordered, axis=1)))
        return logsumexp(gaps, axis=1) if count > 1 else np.full(len(joint), -np.inf)


def gaussian_disagreement(means: Any, sds: Any, probability: float = 0.5) -> Floats:
    """Eq. 4.2, for two models that predict normals. The first has that `probability`.

    The first axis of `means` and `sds` runs over the two. The result is a score: about twice the expected fall in
    entropy when the predictions are close, and far more when they are not.
    """
    (mean, other_mean), (sd, other_sd) = np.asarray(means, float), np.asarray(sds, float)
    apart = (sd**-2 + other_sd**-2) * (mean - other_mean) ** 2 + (sd / other_sd - other_sd / sd) ** 2
    return np.asarray(probability * (1 - probability) / 2 * apart)


def explanations(rows: Rows, counts: Sequence[int], sweeps: int, modes: int, rng: np.random.Generator) -> Rivals:
    """Up to `modes` distinct modes for each number of classes: a Gibbs chain finds them and EM polishes them."""
    from asknext.inference.mixture.gibbs import chain

    def search(task: tuple[int, np.random.Generator]) -> list[Mixture]:
        count, stream = task
        start: DiagonalMixture = seeded(rows.rows, count, stream)
        segments = chain(rows.rows, start, max(1, sweeps // _SEGMENTS), _SEGMENTS, stream)
        draws = [draw for draw, _ in segments] if count > 1 else [start]
        kept: list[Mixture] = []
        for fit in sorted((rows.polish(in_form(draw, rows.form), 0.05) for draw in draws), key=lambda fit: fit.length):
            if all(matched_divergence(fit, other) > _SAME_MODE * count for other in kept):
                kept.append(fit)
        return kept[:modes]

    tasks = list(zip(counts, rng.spawn(len(counts)), strict=True))
    pairs = progress(range(0, len(tasks), 4), "Sampling explanations")
    models = [fit for start in pairs for found in in_parallel(search, tasks[start : start + 4]) for fit in found]
    return Rivals(models, np.array([model.length for model in models]))
