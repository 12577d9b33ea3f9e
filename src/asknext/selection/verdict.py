"""What a backtest found at one budget, in plain words and in one unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from asknext.plots import descriptions
from asknext.plots.shapes import Curves
from asknext.problem.outcomes import Words
from asknext.support.arrays import Floats
from asknext.support.display import amount
from asknext.support.errors import counted

DEFAULT_PICKER = "asknext"
"""What people are told made the picks, unless they named a criterion."""
# Mean margins within this ratio count as alike, and coverage must not be this many standard errors below its level.
_ALIKE, _LEVEL, _LUCK = 1.05, 0.9, 2
# A gap counts if its p-value is below this. So luck is called better less often than this, and likewise worse.
_SIGNIFICANCE = 0.05
_ROUNDING = 1e-9


class Verdict(NamedTuple):
    """`finding` is the comparison with random picks, and `evidence` its figures. `record` is what the picks did."""

    finding: str
    evidence: str
    record: str

    @property
    def favours_random(self) -> bool:
        return self.finding.startswith(("Worse", "Narrower"))

    @property
    def lacks_repeats(self) -> bool:
        return self.finding.startswith("Too few")

    def __str__(self) -> str:
        return " ".join(filter(None, [self.finding and f"{self.finding}.", self.record, self.evidence]))


class Comparison(NamedTuple):
    """Each criterion's rows at the same budgets, the tested one first. A budget counts picks unless it is `by_cost`."""

    budgets: Floats
    by_cost: bool
    tables: dict[str, pd.DataFrame]
    verdicts: list[Verdict]

    @property
    def scores(self) -> dict[str, pd.DataFrame]:
        """A figure's error is its margin here, as its forecast is."""
        return {
            name: rows.assign(error=rows.width / 2) if "width" in rows else rows for name, rows in self.tables.items()
        }

    def unnamed(self) -> "Comparison":
        """For a reader who did not choose the tested criterion, and would not know its name."""
        (_, own), *rivals = self.tables.items()
        return self._replace(tables={DEFAULT_PICKER: own, **dict(rivals)})

    def picture(self, words: Words) -> Curves:
        return descriptions.replay(self.scores, self.budgets, self.by_cost, words)


def _places(error: float, rivals: Sequence[float]) -> tuple[int, int]:
    """The error's rank among the rivals', from the best and from the worst. A tie, or no error, counts against it."""
    gap, rounding = np.asarray(rivals) - error, _ROUNDING * error
    return 1 + int((~(gap > rounding)).sum()), 1 + int((~(gap < -rounding)).sum())


def is_hopeless(error: float, rivals: Sequence[float], most: int) -> bool:
    """Whether there will be no clear difference, however the rest of `most` rivals do."""
    return min(_places(error, rivals)) / (most + 1) >= _SIGNIFICANCE


def of_picks(
    row: pd.Series, random: pd.Series, rivals: Sequence[float], first: pd.Series, words: Words, furthest: float
) -> Verdict:
    """A Monte Carlo test: picks that are no better than the random `rivals` are as likely to take any rank among them.

    `first` and `row` are a criterion's, with no pick and now. Random picks were followed up to `furthest`.
    """
    start, end, forecast, usual, spread = (
        amount(each, words.form) for each in (first.error, row.error, row.forecast, random.error, random.error_sd)
    )
    if np.isnan(row.error):
        return Verdict("", "", f"With {counted(round(row.picks), 'true value')}, nothing could be estimated.")
    moved = "stayed at" if start == end else f"{'fell' if row.error < first.error else 'rose'} from {start} to"
    change = "was" if np.isnan(first.error) or not row.picks else moved
    picked = f"{counted(round(row.picks), 'true value')} picked by {row.criterion}" if row.picks else "no true value"
    foreseen = "" if np.isnan(row.forecast) else f"; the forecast was {forecast}"
    record = f"With {picked}, the {words.noun} {change} {end}{foreseen}."
    if row.criterion == "random" or not row.picks or np.isnan(random.error):
        return Verdict("", "", record)
    evidence = f"Random picks with the same budget left {usual}, give or take {spread}"
    behind = row.error > random.error
    place, plans = _places(row.error, rivals)[int(behind)], len(rivals) + 1
    if abs(row.forecast - random.forecast) < _ROUNDING * random.forecast:
        idle = "The model forecasts the same for both, so it had no ground to prefer these picks."
        return Verdict("No clear difference from random picks", f"{evidence}. {idle}", record)
    if end == usual:
        return Verdict("No clear difference from random picks", f"{evidence}.", record)
    if place == 1 and 1 / plans >= _SIGNIFICANCE:
        advice = (
            f"A verdict takes {1 / _SIGNIFICANCE:.0f} random plans, and there were {len(rivals)}; raise the repeats."
        )
        return Verdict("Too few random plans to tell", f"{evidence}. {advice}", record)
    luck = f"Luck alone would do as {'badly' if behind else 'well'} about {max(place / plans, 0.01):.0%} of the time."
    if place / plans >= _SIGNIFICANCE:
        return Verdict("No clear difference from random picks", f"{evidence}. {luck}", record)
    if behind:
        return Verdict("Worse than random picks", f"{evidence}. {luck}", record)
    if row.random_equivalent >= row.picks + 1:
        needed = "at least " * bool(row.random_equivalent >= furthest) + f"{row.random_equivalent:,.0f}"
        evidence += f"; on average it took {needed} random picks to do as well"
    return Verdict("Better than random picks", f"{evidence}. {luck}", record)


def of_search(row: pd.Series, random: pd.Series, rivals: Sequence[float], words: Words) -> Verdict:
    """The same test, of a goal's score."""
    form, picks = words.form, counted(round(row.picks), "true value")
    if np.isnan(row.error) or not row.picks:
        return Verdict("", "", f"With {picks}, there is nothing to score.")
    foreseen = "" if np.isnan(row.forecast) else f"; the forecast was {amount(row.forecast, form)}"
    record = f"With {picks}, the {words.noun} was {amount(row.error, form)}{foreseen}."
    if np.isnan(random.error):
        return Verdict("", "", record)
    usual, spread = (amount(each, ",.1f" if words.counts else form) for each in (random.error, random.error_sd))
    evidence, ahead = (
        f"In random order it was {usual}, give or take {spread}.",
        (row.error > random.error) == words.rises,
    )
    beyond = (np.asarray(rivals) - row.error) * np.sign(row.error - random.error)
    luck = (1 + np.count_nonzero(~(beyond < 0))) / (1 + len(rivals))
    if luck >= _SIGNIFICANCE and luck == 1 / (1 + len(rivals)):
        return Verdict(
            "Too few random orders to tell", f"{evidence} Raise the repeats to {1 / _SIGNIFICANCE:.0f}.", record
        )
    if luck >= _SIGNIFICANCE:
        return Verdict("No clear difference from random order", evidence, record)
    evidence += f" Luck alone would do as {'well' if ahead else 'badly'} about {max(luck, 0.01):.0%} of the time."
    return Verdict(f"{'Better' if ahead else 'Worse'} than random order", evidence, record)


def of_sample(row: pd.Series, random: pd.Series, words: Words, repeats: int) -> Verdict:
    margin, usual = (amount(each.width / 2, words.form) for each in (row, random))
    record = (
        f"With {counted(round(row.picks), 'pick')}, the {words.noun} was {margin} on "
        f"average, and the 90% interval held the real figure in {row.coverage:.0%} of {repeats:,} replays."
    )
    if row.criterion == "random" or not (row.width > 0 and random.width > 0):
        return Verdict("", "", record)
    evidence, narrower = f"Random labels alone gave a margin of {usual}", random.width / row.width
    # Welch's test, with the fewest degrees of freedom that it can have.
    t = abs(random.width - row.width) / np.maximum(np.hypot(row.width_se, random.width_se), _ROUNDING * row.width)
    if 1 / _ALIKE <= narrower <= _ALIKE or not stdtr(repeats - 1, -t) < _SIGNIFICANCE:
        return Verdict("No clear difference from random labels", f"{evidence}.", record)
    if narrower < 1:
        return Verdict("Worse than random labels", f"{evidence}.", record)
    if row.coverage < _LEVEL - _LUCK * np.sqrt(_LEVEL * (1 - _LEVEL) / repeats):
        return Verdict("Narrower than with random labels, but too often wrong", f"{evidence}.", record)
    evidence += f", so it takes about {narrower**2:.1f} times as many of them to be as sure."
    return Verdict("Better than random labels", evidence, record)
