"""Picks drawn with known chances. They measure a result, where the greedy loop's picks improve it."""

from dataclasses import replace

import numpy as np

from asknext.engine.fixed import FixedScores
from asknext.engine.greedy import Limits, greedy
from asknext.problem.design import Design
from asknext.problem.picks import Picks, Reason


def audit(design: Design, chosen: Picks, count: int, rng: np.random.Generator) -> Picks:
    """A simple random sample of the allowed items that `chosen` leaves."""
    rest = np.setdiff1d(np.flatnonzero(design.allowed), chosen.item)
    drawn = rng.permutation(rest)[:count].tolist()
    return Picks.of(drawn, Reason.AUDIT, len(drawn) / max(len(rest), 1), design.round)


def random_plan(design: Design, limits: Limits, seed: int) -> Picks:
    """What a user would buy by chance, under the same terms."""
    scores = FixedScores(np.random.default_rng(seed).random(len(design.lots.sizes)))
    return design.chosen(list(greedy(scores, replace(design, price=None), limits)))
