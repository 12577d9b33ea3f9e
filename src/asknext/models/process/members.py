"""Which unread items are likeliest to be in one class."""

import numpy as np

from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.ranking import examples, ranked
from asknext.inference.prospects import Prospects
from asknext.models.process.space import Space
from asknext.problem.known import Known
from asknext.support.arrays import Mask


def prospects_in(space: Space, known: Known, member: Mask, phrase: str) -> Prospects:
    """Until a member is known, the `phrase` that describes them is all that there is to go by."""
    answered = known.mask(space.size) | member
    if member.any():
        index = examples(member, answered, space.seed)
        scores = ranked(space.resemblances(index, member[index]), index, member)
    else:
        scores = space.likeness_to(phrase)
    # Members that the user brought as examples say nothing of how common they are.
    brought = answered & ~np.isin(np.arange(space.size), known.picks.item[known.picks.round > 0])
    tests = np.flatnonzero(answered if (brought & ~member).any() else answered & ~brought)
    prior = Prospects(scores, np.array(constants.RARITY), np.diag(constants.RARITY_SD) ** 2)
    return prior.given(tests, member[tests])
