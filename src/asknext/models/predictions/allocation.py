"""Which items a figure's sample favours, and which it cannot reach."""

from collections.abc import Iterator
from itertools import chain, combinations

import numpy as np

from asknext.data.classes import MOST_CLASSES, class_key
from asknext.data.fingerprints import tag
from asknext.models.predictions.figures import Asked, Figure
from asknext.models.predictions.judges import Judges
from asknext.problem.draws import RULE_BITS, SPREAD_BITS
from asknext.support.arrays import Floats, Mask, ratio


def sizes_and_guess(questions: Iterator[Asked]) -> tuple[Floats, Floats, bool]:
    """Each item's size, the order to spread the draws along, and whether one question had the whole say.

    Half of the chance follows the doubt, as Neyman's allocation would. The other half is spread evenly over the items
    that matter, in case the judges are wrong about where the doubt lies.
    """
    matters = doubt = order = surest = np.zeros(1)
    for count, (question, _) in enumerate(questions, 1):
        terms, guess = question.ratio, question.guess
        above, below = terms.totals(guess)
        slope = ratio(terms.slope(float(ratio(above, below).clip(0.1, 0.9))), below)
        matters = matters + slope**2
        doubt = doubt + slope**2 * (guess * (1 - guess) if question.bounded else 1)
        order = np.where((guess > surest) | (count == 1), guess + 2 * (count - 1), order)
        surest = np.maximum(surest, guess)
    flat, doubtful = np.sqrt(matters), np.sqrt(doubt)
    return ratio(flat, flat.mean()) + ratio(doubtful, doubtful.mean()), order, count == 1


def rule_of(figure: Figure, judges: Judges) -> int:
    """The tag of what decides which items matter. It goes by names, so it outlasts other options and new columns."""
    positive = (figure.positive or figure.yes(judges)) if figure.name == "precision" else ()
    names = [judges.voters[row] for row in figure.of], [class_key(judges.classes[code]) for code in positive]
    return tag(RULE_BITS, figure.name, *(name for some in names for name in sorted(map(str, some))))


def spread_of(figure: Figure, judges: Judges) -> int:
    """The tag of the guesses that a draw for this figure is spread over."""
    columns = *judges.voters, *judges.scorers
    return tag(SPREAD_BITS, rule_of(figure, judges), figure.positive, figure.probability, *columns)


def reach_of(rule: int, own: Figure, judges: Judges) -> Mask | None:
    """The items that a draw with that rule could reach, or None if it is about columns or classes that are not here."""
    voters, classes = range(len(judges.voters)), range(min(len(judges.classes), MOST_CLASSES))
    figures = chain(
        [own],
        (Figure(name, (row,)) for row in voters for name in ("accuracy", "precision")),
        (Figure("precision", (row,), some) for row in voters for some in (own.positive, *zip(classes))),
        (Figure("difference", pair) for pair in combinations(voters, 2)),
    )
    found = next((each for each in figures if rule_of(each, judges) == rule), None)
    return None if found is None else sizes_and_guess(found.questions(judges, judges.classes))[0] > 0
