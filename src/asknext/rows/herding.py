"""Score herding: rows whose scores sum to what the pool's would, so that a fit to them is the pool's fit."""

from dataclasses import replace

import numpy as np

from asknext.inference.mixture.families import Mixture
from asknext.inference.mixture.fitting import Rows
from asknext.inference.mixture.scaling import Scaling
from asknext.rows.source import Pool
from asknext.support.arrays import Floats
from asknext.support.errors import InputError
from asknext.support.runtime import progress, require_memory

_MOST_PARAMETERS = 6000
_POOL_STEPS, _STRATA = 2, 40
_GOLDEN = (5**0.5 - 1) / 2


def polished_on_pool(mixture: Mixture, pool: Pool, scaling: Scaling) -> Mixture:
    """A few EM steps. Herding aims at the pool's mean score, so the fit need only be near its optimum."""

    def statistics(values: Floats) -> Floats:
        return Rows(scaling.apply(values), scaling.floor, type(mixture)).expect(mixture)[0]

    for _ in range(_POOL_STEPS):
        total = pool.total(statistics, "Fitting the pool")
        mixture = replace(mixture.maximise(total, scaling.floor), length=mixture.length)
    return mixture


def mean_score(mixture: Mixture, pool: Pool, scaling: Scaling, rows: int) -> Floats:
    return pool.total(lambda values: mixture.scores(scaling.apply(values)).sum(axis=0), "Scoring the pool") / rows


def whitened_scores(mixture: Mixture, rows: Floats, target: Floats | None) -> np.ndarray:
    """Scores about `target`, or about their own mean, in a basis where they have unit covariance."""
    if (parameters := mixture.scores(rows[:1]).shape[1]) > _MOST_PARAMETERS:
        raise InputError(
            f"the mixture has {parameters:,} parameters, over the limit of {_MOST_PARAMETERS:,}; use fewer "
            "columns or components"
        )
    require_memory(16 * len(rows) * parameters, "the rows' scores", "use fewer columns or components")
    scores = np.vstack([mixture.scores(rows[at : at + 4096]) for at in range(0, len(rows), 4096)])
    scores -= scores.mean(axis=0) if target is None else target
    values, axes = np.linalg.eigh(scores.T @ scores / len(scores))
    # With few rows for each parameter, the weakest directions are noise, and are not blown up.
    whiten = axes / np.sqrt(np.maximum(values, 0) + values.mean() * (1e-6 + parameters / len(rows)))
    return scores.astype(np.float32) @ whiten.astype(np.float32)


def herd(scores: np.ndarray, count: int) -> list[int]:
    """Each row minimises ‖r + z‖, where r is the sum of the scores so far, within one stratum of ‖z‖.

    Left free, the search takes only rows with small scores. Those match the pool's gradient but not its curvature,
    and a fit to them slides off what has become a saddle.
    """
    order = np.argsort(np.einsum("ij,ij->i", scores, scores), kind="stable")
    scores, strata = scores[order], max(1, min(_STRATA, len(scores) // 8))
    half_norms, residual = np.einsum("ij,ij->i", scores, scores) / 2, np.zeros(scores.shape[1], np.float32)
    edges, chosen = np.linspace(0, len(scores), strata + 1).astype(int), []
    for step in progress(range(count), "Herding"):
        # The golden ratio spreads every run of steps evenly over the strata.
        stratum = int((0.5 + step * _GOLDEN) % 1 * strata)
        start, stop = edges[stratum : stratum + 2]
        if np.isinf(half_norms[start:stop]).all():
            start, stop = 0, len(scores)
        chosen.append(best := start + (scores[start:stop] @ residual + half_norms[start:stop]).argmin())
        residual, half_norms[best] = residual + scores[best], np.inf
    return order[chosen].tolist()
