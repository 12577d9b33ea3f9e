"""Samples that are too small to be called a measurement."""

import numpy as np

from asknext.inference.survey.table import FEW_LOTS
from asknext.problem.known import Known
from asknext.problem.picks import Picks
from asknext.support.errors import counted


def draws_in(picks: Picks) -> int:
    """A group that was drawn whole counts once."""
    return len(np.unique(picks.lot[picks.sampled]))


def took_all(picks: Picks) -> bool:
    """Whether the last draw left nothing to chance, so that few values are all there are."""
    drawn = picks[picks.sampled]
    return bool(len(drawn) and (drawn.chance[drawn.round == drawn.round.max()] >= 1).all())


def too_few(draws: int) -> str:
    """What that many draws, over all rounds, can and cannot give. Nothing is said of none, or of enough.

    >>> too_few(3)
    '3 random draws in all can reveal a gross fault, but cannot measure the result: that takes at least 10'
    """
    if not 0 < draws < FEW_LOTS:
        return ""
    return (
        f"{counted(draws, 'random draw')} in all can reveal a gross fault, but cannot measure the result: "
        f"that takes at least {FEW_LOTS}"
    )


def too_few_known(known: Known, size: int) -> str:
    """Of the draws that have been answered, among `size` items."""
    if len(known) == size or (took_all(known.picks) and not len(known.pending)):
        return ""
    return too_few(draws_in(known.picks[~np.isin(known.picks.item, known.pending)]))
