"""The table of estimates."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from asknext.inference.survey.intervals import Domain, Evidence, Interval
from asknext.inference.survey.question import SHARE, Question
from asknext.inference.survey.rounds import Lost
from asknext.inference.survey.sample import Sample
from asknext.inference.survey.summary import RANDOM_GAPS, WITHIN_REACH, Summary
from asknext.support.arrays import Floats, Ints, Partition
from asknext.support.errors import InputError, counted, warn

COLUMNS = ["figure", "of", "group", *Interval._fields]
# With fewer lots, the measured coverage says little.
FEW_LOTS = 10


class Groups(NamedTuple):
    """Each item's number among `names`. With no names there is one group, which gets no row."""

    of_item: Ints
    names: list[Hashable]

    @classmethod
    def none(cls, size: int) -> "Groups":
        return cls(np.zeros(size, int), [])


def check_level(level: float) -> None:
    if not 0.5 <= level < 1:
        raise InputError(f"the level must be at least 0.5 and below 1, such as 0.95, not {level}")


def estimates(asked: Iterable[tuple[Question, Floats]], sample: Sample, groups: Groups, level: float) -> pd.DataFrame:
    """Each question comes with its t at the items that have a value."""
    rows: list[tuple[Any, ...]] = []
    for question, told in asked:
        evidence = Evidence.of(question, sample, told, groups.of_item)
        if not rows:
            span = question.span
            _warn_of_limits(evidence)
        rows += [(question.figure, question.of, name, *found) for name, found in _intervals(evidence, groups, level)]
    table = pd.DataFrame(rows, columns=COLUMNS, dtype=object).astype(Interval.__annotations__)
    form = _form(limited(table).iloc[0], span == SHARE and rows[0][0] != "mean")
    table.attrs.update(summary=Summary.of(limited(table)).sentences(level, form), form=form)
    return table


def limited(table: pd.DataFrame) -> pd.DataFrame:
    """Without a row that allows some items any number at all. Another follows it."""
    return table[~np.isinf(table.high)]


def _intervals(evidence: Evidence, groups: Groups, level: float) -> Iterator[tuple[Hashable, Interval]]:
    short, gaps, bounded = evidence.falls_short, evidence.has_gaps, evidence.question.bounded
    everything, answered = Domain.everything(evidence), groups.of_item[evidence.sample.item]
    yield None, everything.whole(level) if short or gaps else everything.within_reach(level)
    if gaps and (bounded or not short):
        yield RANDOM_GAPS, everything.whole(level, random_gaps=True) if short else everything.within_reach(level)
    if short:
        yield WITHIN_REACH, everything.within_reach(level)
    if not groups.names:
        return
    members = Partition(groups.of_item, len(groups.names))
    for number, name in enumerate(groups.names):
        domain = Domain(evidence, members[number], answered == number)
        yield name, domain.whole(level) if (short or gaps) and bounded else domain.within_reach(level)


def _warn_of_limits(evidence: Evidence) -> None:
    sample, drawn = evidence.sample, evidence.sample.lot >= 0
    if evidence.has_gaps:
        warn(
            f"{' and '.join(_gaps(sample.lost))}; the interval allows any value for them, and the estimate's next row "
            "takes them to be like the rest"
        )
    if evidence.falls_short:
        beyond, untold = round((1 - evidence.reach).sum()), int(evidence.untold.sum())
        causes = [f"{counted(beyond, 'item')} could not be drawn"] * bool(beyond)
        causes += [f"the expert could not tell {counted(untold, 'item')}"] * bool(untold)
        effect = f"the interval allows any value for such items, and the row {WITHIN_REACH!r} leaves them out"
        warn(f"{' and '.join(causes)}; {effect}")
    if not (evidence.unasked & (evidence.reach > 0) & evidence.question.ratio.matters).any():
        return
    if (lots := sample.lot.max() + 1) < FEW_LOTS:
        warn(f"the interval rests on only {counted(lots, 'draw')}; get at least {FEW_LOTS} before trusting it")
    elif not evidence.question.bounded and not np.ptp(evidence.plausible[drawn]):
        warn("every sampled value is the same, so the interval cannot allow for a rare one that differs")


def _gaps(lost: Lost) -> Iterator[str]:
    named, drawn = lost.item >= 0, lost.draws > 0
    if blank := len(np.unique(lost.item[named])):
        yield f"the expert passed over {counted(blank, 'sampled row')}"
    if deleted := round(lost.draws[~named].sum()):
        yield f"the sheet has lost {counted(deleted, 'sampled row')}"
    if unnamed := int(np.ceil(lost.weight[~named & ~drawn].sum())):
        yield (
            f"the sheets do not account for about {counted(unnamed, 'item')} (give every earlier sheet whole, and the "
            "table of items that the plan had)"
        )


def _form(row: pd.Series, percent: bool) -> str:
    """Two digits of the interval's width."""
    width = np.nan_to_num(row.high - row.low if row.high > row.low else abs(row.estimate) / 10) or 1
    width = min(width, np.nan_to_num(abs(row.estimate)) or width) if row.figure == "rmse" else width
    digits = max(int(1 - np.floor(np.log10(width * (100 if percent else 1)))), int(percent))
    return f"z.{digits}{'%' if percent else 'f'}"
