"""The Bayes risk by exact inference on every outcome of the picks."""

from functools import lru_cache

import numpy as np

from asknext.contracts.models import Forecast, Proposal
from asknext.engine.forecast import open_weight
from asknext.inference.discrete.outcomes import Outcomes
from asknext.models.markov.coding import Coding
from asknext.support.arrays import Floats, ratio
from asknext.support.runtime import progress


def exact_forecast(outcomes: Outcomes, coding: Coding, proposal: Proposal) -> Forecast:
    """The share wrong or the RMSE of the Bayes estimates. A gain is the mean squared move of those estimates."""
    design, gains = proposal.design, []
    weights = np.where(design.revealed, 0, design.weight)
    losses = [weights @ _losses(outcomes, coding)]
    for item in progress(proposal.sequence, "Forecasting"):
        before, outcomes, weights[item] = outcomes, outcomes.revealing(item), 0
        moves = coding.features(outcomes.marginals - before.marginals[outcomes.parent])
        falls = design.weight * np.einsum("r,rvf,rvf->v", outcomes.weights, moves, moves)
        gains.append((falls.sum(), falls[item]))
        losses.append(weights @ _losses(outcomes, coding))
    gain, own_gain = np.reshape(gains, (-1, 2))[len(design.pending) :].T
    mean = np.maximum(ratio(losses[len(design.pending) :], open_weight(proposal)), 0)
    error = mean if coding.values is None else np.sqrt(mean)
    return Forecast(gain, own_gain, error, "exact" if outcomes.complete else "estimate")


def _losses(outcomes: Outcomes, coding: Coding) -> Floats:
    marginals = outcomes.marginals
    return outcomes.weights @ (1 - marginals.max(axis=2) if coding.values is None else coding.risks(marginals))


class TargetRisk:
    """For a few targets. Revealing a target as well gives its joint table with every candidate in one pass."""

    def __init__(self, start: Outcomes, coding: Coding, weight: Floats) -> None:
        self._start, self._coding, self._weight = start, coding, weight
        self._after, self._priced = lru_cache(3)(self._revealed), lru_cache(2)(self._risk_and_gains)

    def __call__(self, items: list[int]) -> float:
        risk, gains = self._priced(tuple(items[:-1]))
        return float(risk - gains[items[-1:]].sum())

    def _revealed(self, items: tuple[int, ...]) -> Outcomes:
        return self._after(items[:-1]).revealing(items[-1]) if items else self._start

    def _risk_and_gains(self, items: tuple[int, ...]) -> tuple[float, Floats]:
        outcomes, gains = self._after(items), np.zeros(len(self._weight))
        risks = self._weight * (outcomes.weights @ self._coding.risks(outcomes.marginals))
        for target in np.flatnonzero(risks > 0):
            finer, chances = outcomes.revealing(int(target), whole=True), outcomes.marginals[:, target]
            surprise = self._coding.features(np.eye(len(chances.T))[finer.cases.states[:, -1]] - chances[finer.parent])
            joint = finer.weights[:, None, None] * finer.marginals
            firsts = np.unique(finer.parent, return_index=True)[1]
            pulls = (np.add.reduceat(joint * each[:, None, None], firsts) ** 2 for each in surprise.T if each.any())
            gains += self._weight[target] * ratio(sum(pulls), np.add.reduceat(joint, firsts)).sum(axis=(0, 2))
        return float(risks.sum()), gains
