"""The items whose answers would say most about which model is best."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from scipy.special import softmax, xlogy

from asknext.contracts.capabilities import Contest, HasContest
from asknext.contracts.criteria import Objective
from asknext.engine.greedy import FixedScores
from asknext.problem.design import Design
from asknext.support.arrays import Floats


def entropy_falls(contest: Contest) -> Floats:
    """Summed equally over the classes. Weighting them by the models' votes would trust the models under test."""
    p, rise = softmax(contest.log_odds), np.expm1(contest.evidence)
    terms, falls = xlogy(p, p), np.zeros(contest.votes.shape[1])
    for row, said in enumerate(contest.votes):
        agree = contest.votes == said
        mass, own = np.array([p, terms]) @ agree
        total = 1 + rise * mass
        after = np.log(total) - (terms.sum() + rise * own + (1 + rise) * contest.evidence * mass) / total
        # Each class is counted at the first model that gives it.
        falls += (-terms.sum() - after) * (~agree[:row].any(axis=0) & (said >= 0))
    return falls


@dataclass(frozen=True)
class BestModel:
    """The expected fall in the entropy of which model is best (Okanovic and others)."""

    needs: ClassVar[tuple[type, ...]] = (HasContest,)
    honours: ClassVar[frozenset[str]] = frozenset({"cost", "group"})

    def start(self, model: HasContest, design: Design, rng: Generator) -> Objective:
        falls = entropy_falls(model.contest())
        # Ties are broken at random, since a table may be sorted by its classes.
        return FixedScores(design.per_lot(falls * (1 + 1e-9 * rng.random(len(falls)))))
