"""The page of `select`."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from asknext.inference.survey.scant import draws_in, too_few, took_all
from asknext.io import workbook
from asknext.io.write import audit_hidden
from asknext.plots.descriptions import range_name
from asknext.problem.outcomes import Words
from asknext.problem.picks import Reason
from asknext.problem.slips import CANNOT_TELL
from asknext.problem.stamps import STAMP
from asknext.report.budgets import Budgets
from asknext.report.contents import plan_figures
from asknext.report.markup import Stepped
from asknext.report.page import LEADS, NEXT, SURE, Answer, Download, Page, download, error_in_words, explained
from asknext.report.tables import Column, PageTable, amounts, spans, telling_columns
from asknext.selection.plan import Plan
from asknext.support.display import COST, amount, at_least, formatted, shortened, verbatim
from asknext.support.errors import counted

_NAMED, _COMPARED = 3, 30
_BASES = {
    "exact": ("Exact, if the model is right", "It is the error to expect on average. Your own may be higher or lower."),
    "bound": ("A ceiling, if the model is right", "On average the error should be no higher than this."),
    "estimate": ("It is an estimate", "It comes from a model of your data, and is only as good as that model."),
}
_UNTESTED, _BY_RANGE = "No true value has tested it yet", "Until some have, go by the range and not by the best guess."
_NO_PICK = "Either the target is already met, or no item is left to ask about, or the budget buys none."


class Handover(NamedTuple):
    """The sheet's own columns, the seed of its order, its name, and the command that takes it back.

    If it `streams`, that command takes the picked sites' readings instead.
    """

    show: Sequence[Hashable] | None
    seed: int
    name: str
    command: str
    streams: bool


def of_plan(plan: Plan, handover: Handover, assumptions: str) -> Page:
    budgets, title = Budgets(plan), "Which true values to get"
    if not len(plan):
        nothing = Answer("What do I get?", "Nothing", plan.summary())
        table = PageTable("The picks", "There are none.", [])
        sureness, retry = Answer(SURE, "There is nothing to forecast"), "There is nothing to send"
        step = None if budgets.pictures.words.counts else Answer(NEXT, retry, _NO_PICK)
        return Page(title, [nothing], sureness, [], table, assumptions, next_step=step)
    words, priced, rows = budgets.pictures.words, budgets.priced, plan.sheet(handover.show)
    stops = [
        counted(rank, "pick") + f", costing {amount(spent, COST)}" * priced
        for rank, spent in zip(budgets.ranks, budgets.after("spent", 0), strict=True)
    ]
    return Page(
        title,
        [_gets(budgets), _buys(budgets, words)],
        _sureness(budgets),
        list(plan_figures.of(budgets)),
        _table(budgets, words, rows.sort_index()),
        assumptions,
        stops,
        _next_step(budgets, sheet := _sheet(budgets, rows, handover), handover),
        handover.command,
        sheet,
    )


def _gets(budgets: Budgets) -> Answer:
    table, size = budgets.table, len(budgets.pictures.model.items)
    names, required = shortened(table["item"][:_COMPARED], 40)[:_NAMED], int((table.reason == Reason.REQUIRED).sum())
    earlier, picks = draws_in(budgets.pictures.model.known.picks), budgets.pictures.proposal.picks
    before = f"with {earlier:,} from earlier rounds, " * bool(earlier)

    def sentences(rank: int, count: int, spent: float, audited: int) -> Iterator[str]:
        drawn = table["rank"][:count][picks.sampled[:count]].nunique() if budgets.is_sample else audited
        scant = too_few(earlier + drawn) if drawn and not (count == len(table) and took_all(picks)) else ""
        rest = f" and {count - _NAMED:,} more" if count > _NAMED else ""
        yield f"{', '.join(names[:count])}{rest}, out of {counted(size, 'item')}." if count else "Move the slider."
        if count > rank:
            yield f"They are bought in {counted(rank, 'group')}."
        if budgets.priced and count:
            yield f"The cost is {amount(spent, COST)}."
        if audited:
            use = "is a start" if scant else "lets you measure the result afterwards"
            yield f"An audit of {audited:,}, drawn at random, {before}{use}."
        if count > required and budgets.is_sample:
            yield "They are drawn at random, with chances that suit your question."
        if scant:
            yield f"{scant}."
        if count < required:
            yield f"That leaves out {counted(required - count, 'required item')}."

    stops = zip(budgets.ranks, budgets.counts, budgets.after("spent", 0), budgets.audited, strict=True)
    headlines = [counted(count, "true value") for count in budgets.counts]
    return Answer("What do I get?", headlines, [" ".join(sentences(*stop)) for stop in stops])


def _buys(budgets: Budgets, words: Words) -> Answer:
    plan, shown = budgets.plan, partial(amount, form=words.form)
    before, basis = plan.error_before, plan.forecast_type
    lead, errors = LEADS[basis], budgets.after("error_after", before)
    rivals = "Random picks of the same cost" if budgets.priced and budgets.pictures.by_cost else "As many random picks"

    def headline(count: int, *figures: float) -> str:
        return error_in_words(words, basis, "should be" if count else "is now", *figures)

    def sentences(count: int, error: float, random: float) -> Iterator[str]:
        yield budgets.pictures.reason if words.counts else words.meaning if words.score else explained(words)
        if count and np.isfinite(before) and not words.counts:
            yield f"Without the picks it would be {lead}{shown(before)}."
        if count and words.money:
            yield f"So knowing these values is worth {shown(before - error)}."
        if count and np.isfinite(random):
            yield f"{rivals} would {'give' if words.score else 'leave'} {lead}{shown(random)}."
        if count == len(plan) and plan.share_of_best is not None:
            yield f"The picks gain {at_least(plan.share_of_best)} of what the best possible set would."

    ends = zip(budgets.counts, errors, *budgets.ranges, strict=True)
    others = zip(budgets.counts, errors, budgets.pictures.random.error.to_numpy()[budgets.counts], strict=True)
    return Answer("What does it buy?", [headline(*e) for e in ends], [" ".join(sentences(*e)) for e in others])


def _sureness(budgets: Budgets) -> Answer:
    ranged, basis = budgets.has_range, budgets.plan.forecast_type
    if budgets.pictures.is_prior and ranged:
        low, high = (amounts(pd.Series(end), budgets.pictures.words.form) for end in budgets.ranges)
        return Answer(SURE, _UNTESTED, [_BY_RANGE * (start != end) for start, end in zip(low, high, strict=True)])
    headline, detail = _BASES[basis]
    return Answer(SURE, headline, detail + " That model gives no range." * (basis == "estimate" and not ranged))


def _next_step(budgets: Budgets, sheet: Download | None, handover: Handover) -> Answer:
    if handover.streams:
        steps = "The download lists them. Save their readings as readings.csv, laid out like the history, and run:"
        return Answer(NEXT, "Keep sensors at these sites", steps)
    steps = f"The expert fills in the column 'value', with '{CANNOT_TELL}' where need be."
    if sheet is None:
        return Answer(NEXT, "Write the expert's sheet with --sheet", f"{steps} Then give it to --known, as in:")
    sampled, whole = budgets.is_sample, budgets.counts[-1]
    part = "The first rows of a sample are a smaller sample. "
    details = [
        f"{part * bool(sampled and count < whole)}{steps} Save the file beside your data as {handover.name}, and run:"
        for count in budgets.counts
    ]
    return Answer(NEXT, "Send the sheet to your expert", details)


def _sheet(budgets: Budgets, rows: pd.DataFrame, handover: Handover) -> Download | None:
    sheet, audit = audit_hidden(rows, handover.seed), None
    if budgets.audited.any():
        audit = {name: sheet.columns.get_loc(name) for name in ("reason", "chance")}
        heads, tails = budgets.stamps()
        audit |= {"stamp": sheet.columns.get_loc(STAMP), "heads": heads, "tails": [tails[row] for row in sheet.index]}
        audit |= {"until": budgets.audit_until[sheet.index].tolist(), "chances": budgets.audit_chances}
    write = partial(workbook.write_sheet, sheet, budgets.pictures.model.outcome.question)
    return download(handover.name, write, budgets.since[sheet.index], audit)


def _table(budgets: Budgets, words: Words, sheet: pd.DataFrame) -> PageTable:
    table, whole = budgets.table, len(budgets.table)
    details = sheet.loc[:, :"value"].iloc[:, 1:-1]
    columns = [Column("Pick", formatted(table["rank"]), "rank"), Column("Item", verbatim(table["item"]), "name")]
    columns += telling_columns(details)
    if table.reason.nunique() > 1 or budgets.audited.any():
        meaning = "A chosen item teaches the most. One that is sampled, or in the audit, was drawn at random."
        columns.append(Column("Why", _reasons(budgets), "text", meaning))
    if budgets.priced:
        columns += [Column("Cost", amounts(table.cost, COST)), Column("Spent so far", amounts(table.spent, COST))]
    left = f"The forecast of {words.subject}, once this pick and all before it are in."
    heading = f"{words.short.capitalize()} {'by then' if words.score else 'left'}"
    columns.append(Column(heading, amounts(table.error_after, words.form), "main", left))
    if budgets.has_range:
        ends = (amounts(table[end], words.form) for end in ("error_low", "error_high"))
        columns.append(Column(range_name(words), spans(*ends), "number", "Where the real one should lie."))
    counts = [
        f"All {counted(whole, 'row')} of the plan." if count == whole else f"The first {count:,} of {whole:,} rows."
        for count in budgets.counts
    ]
    return PageTable("The picks, in order", counts, columns, budgets.since)


def _reasons(budgets: Budgets) -> list[Stepped]:
    """A drawn item counts as chosen once the budget is so large that it would have been chosen anyway."""
    stops = range(len(budgets.ranks))
    return [
        [Reason.AUDIT.value if stop <= until else reason for stop in stops] if since <= until < stops[-1] else reason
        for reason, since, until in zip(budgets.table.reason, budgets.since, budgets.audit_until, strict=True)
    ]
