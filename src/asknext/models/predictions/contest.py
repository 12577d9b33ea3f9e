"""Which of several models is the most accurate (Okanovic and others, arXiv 2410.13609)."""

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, softmax

from asknext.contracts.capabilities import Contest
from asknext.contracts.models import Forecast, Proposal
from asknext.inference.survey.table import COLUMNS
from asknext.problem.known import Known
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.errors import counted

# The log odds that one right answer adds to a model. It is mild, since models are often wrong together.
EVIDENCE = float(np.log(0.54 / 0.46))
_SIMULATIONS = 400


def contest_of(votes: Ints, known: Known) -> Contest:
    right = votes[:, known.index] == known.value
    leader, unknown = right.sum(axis=1).argmax(), ~known.mask(votes.shape[1])
    behind, split = right[leader].sum() - right.sum(axis=1), (right != right[leader]).sum(axis=1)
    # Over many values a small lead is luck, so no lead counts for more than a sign test makes of it.
    z = ratio(behind, np.sqrt(split))
    log_odds = -np.minimum(EVIDENCE * behind, log_ndtr(z) - log_ndtr(-z))
    out = behind > ((votes != votes[leader]) & unknown).sum(axis=1)
    return Contest(votes, np.where(out, -np.inf, log_odds), EVIDENCE)


def standings(contest: Contest, names: list, labels: int) -> pd.DataFrame:
    """`estimate` stays blank: it would be read as an accuracy, which chosen items cannot give."""
    chance = softmax(contest.log_odds)
    order = np.argsort(-chance, kind="stable")
    columns = {"figure": "best", "of": [names[row] for row in order], "labels": labels}
    table = pd.DataFrame(columns).reindex(columns=COLUMNS).assign(group=None, chance_best=chance[order])
    first, second = table.of[:2]
    table.attrs["form"] = ".1%"
    table.attrs["summary"] = (
        f"After {counted(labels, 'true value')}, {first} is the likeliest to be the most accurate "
        f"({table.chance_best[0]:.0%}), and then {second} ({table.chance_best[1]:.0%}). "
        "These chances are a model's belief, not a sample's interval. They are not accuracies: for those, draw a "
        "sample for the figure 'accuracy'."
    )
    return table


def forecast(contest: Contest, proposal: Proposal) -> Forecast:
    """Over answers simulated from the posterior: the chance that the leader is not the best, and the nats gained."""
    rng, log_odds = np.random.default_rng(0), np.tile(contest.log_odds, (_SIMULATIONS, 1))

    def doubt() -> float:
        return float(1 - softmax(log_odds, axis=1).max(axis=1).mean())

    errors, gains = [doubt()], []
    for item in proposal.sequence:
        classes = np.unique(contest.votes[:, item])
        said: Floats = 1.0 * (contest.votes[:, item] == classes[:, None])
        mass = softmax(log_odds, axis=1) @ said.T
        odds = 1 + np.expm1(EVIDENCE) * mass
        moved = np.exp(EVIDENCE) * EVIDENCE * mass - odds * np.log(odds)
        gains.append(np.mean(moved.sum(axis=1) / odds.sum(axis=1)) * (len(classes) > 1))
        log_odds += EVIDENCE * said[np.argmax(np.log(odds) + rng.gumbel(size=odds.shape), axis=1)]
        errors.append(doubt())
    waiting = len(proposal.design.pending)
    gain = np.array(gains[waiting:])
    return Forecast(gain, np.zeros_like(gain), np.minimum.accumulate(errors)[waiting:], "estimate")
