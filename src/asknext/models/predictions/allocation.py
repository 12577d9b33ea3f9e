"""Which items a figure's sample favours, and whether a sheet's chances could have come from this table."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, permutations

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Allocation
from asknext.inference.survey.sample import Frame, edited, equal_frames, odd_chances
from asknext.models.predictions.figures import FIGURES, OF_A_CLASS, Figure
from asknext.models.predictions.table import Judges
from asknext.problem.picks import Picks, Reason
from asknext.support.arrays import Floats, ratio
from asknext.support.errors import InputError

# Of columns, classes or pairs that are tried when a sheet was drawn for another figure.
_MOST_TRIED = 8


def sizes_and_guess(figure: Figure, judges: Judges) -> tuple[Floats, Floats, bool]:
    """Each item's size, the order to spread the draws along, and whether one question had the whole say.

    Half of the chance follows the doubt, as Neyman's allocation would. The other half is spread evenly over the items
    that matter, in case the judges are wrong about where the doubt lies.
    """
    size = judges.votes.shape[1]
    matters, doubt, order, surest, count = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size), 0
    for count, (question, _) in enumerate(figure.questions(judges, judges.classes), 1):
        terms, guess = question.ratio, question.guess
        above, below = terms.totals(guess)
        slope = ratio(terms.slope(float(ratio(above, below).clip(0.1, 0.9))), below)
        matters += slope**2
        doubt += slope**2 * (guess * (1 - guess) if question.bounded else 1)
        order = np.where((guess > surest) | (count == 1), guess + 2 * (count - 1), order)
        surest = np.maximum(surest, guess)
    flat, doubtful = np.sqrt(matters), np.sqrt(doubt)
    return ratio(flat, flat.mean()) + ratio(doubtful, doubtful.mean()), order, count == 1


def frames(items: pd.Index, figure: Figure, judges: Judges, own: Frame, trust: bool, draws: Picks) -> Iterator[Frame]:
    """`own.cover` holds this figure's sizes. Chances that this table cannot give are an error, unless trusted."""
    if (draws.reason == Reason.AUDIT).all():
        yield from equal_frames(items, draws)
        return
    lots, found = pd.factorize(draws.lot)[0], False

    def odd(sizes: Floats) -> np.ndarray:
        total, cost = (np.bincount(lots, each)[lots] for each in (sizes[draws.item], draws.cost))
        return min((odd_chances(draws.chance, Allocation.priced(total, price)) for price in (None, cost)), key=np.sum)

    others = (Frame(sizes_and_guess(other, judges)[0]) for other in _relatives(figure, judges))
    for designs in [own], others:
        for sizes, stratified in designs:
            if not odd(sizes).any():
                found = True
                yield Frame(1.0 * (sizes > 0), stratified)
    if trust:
        yield Frame(np.ones(len(items)))
    if found or trust:
        return
    if (misfits := odd(own.cover)).mean() <= 0.1 or misfits.sum() == 1:
        raise InputError(edited(items, draws, misfits))
    raise InputError(
        f"the chances of round {draws.round[0]} are not those that this table gives, so the sheet is from another "
        "table or was edited. If it was drawn from these same items with other columns or options, trust its chances "
        "(--trust-chances, or trust_chances=True)"
    )


def _relatives(figure: Figure, judges: Judges) -> Iterator[Figure]:
    """The figures that a sheet is likely to have been drawn for, if not for this one."""
    voters = list(dict.fromkeys([*figure.of, *range(len(judges.voters))]))[:_MOST_TRIED]
    classes = range(len(judges.classes)) if len(judges.classes) <= _MOST_TRIED else ()
    changed = [figure]
    for of in voters:
        changed += [Figure(name, (of,), figure.positive, figure.probability) for name in ("accuracy", figure.name)]
    for positive in figure.positive, (), *((code,) for code in classes):
        for name in "accuracy", *OF_A_CLASS:
            changed.append(Figure(name, tuple(voters[: FIGURES[name]]), positive, figure.probability))
    changed += [Figure("difference", pair) for pair in islice(permutations(voters[:4], 2), 2 * _MOST_TRIED)]
    probabilities = dict.fromkeys([figure.probability, None, *judges.fractions[:1]])
    for other in dict.fromkeys(replace(each, probability=row) for row in probabilities for each in changed):
        complete = len(other.of) == FIGURES[other.name] and (other.probability is None or other.of or other.positive)
        too_many = other.name in OF_A_CLASS and not other.positive and not classes
        if complete and not too_many and other != figure and figure.name != "mean":
            yield other
