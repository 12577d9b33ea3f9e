"""The pages about a network of sensors: what closing each site costs, and readings that were rebuilt."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from rich.cells import cell_len

from asknext.contracts.capabilities import Scene
from asknext.contracts.models import Model
from asknext.plots.descriptions import MOST_DOTS
from asknext.plots.shapes import Stacks
from asknext.problem.design import described
from asknext.report import charts, maps
from asknext.report.charts import MOST_BARS
from asknext.report.drawing import SHADES, Axis, PageFigure, Shading, names_at, path
from asknext.report.markup import element
from asknext.report.page import NEXT, SURE, Answer, Page
from asknext.report.tables import MOST_ROWS, Column, PageTable, how_many, telling_columns
from asknext.selection.pictures import places_for
from asknext.selection.plan import Plan
from asknext.support.arrays import Floats, ratio, spread_over
from asknext.support.display import amount, formatted, shortened, to_width
from asknext.support.errors import counted

_MOST_TIMES, _MOST_SITES, _SITES_IN_A_PICTURE, _ROW = 120, 200, 50, 15
_NAME_WIDTHS = 14, 28


def of_site_errors(
    model: Model,
    terms: pd.DataFrame | None,
    table: pd.DataFrame,
    plan: Plan | None,
    answer: str,
    unit: str,
    assumptions: str,
) -> Page:
    """With a `plan`, the sites that it does not keep are to be closed."""
    sites, closed = _sites(model), table if plan is None else table[~table.kept]
    names, total = sites[closed["item"]].unique(), counted(sites.nunique(), "site")
    if plan is None:
        findings = [Answer("What do I get?", f"The cost of closing each of {total}", answer)]
        step = Answer(NEXT, "Choose the sites to close together", "Run the same command with --close N.")
    else:
        listed = ", ".join(shortened(names[:6], 40)) + f" and {len(names) - 6:,} more" * (len(names) > 6)
        findings = [
            Answer("What do I get?", f"{len(names):,} of {total} to close", f"{listed}." * bool(len(names))),
            Answer("What does it cost?", f"A typical error of {amount(plan.error_after)} at those sites", answer),
        ]
        step = Answer(NEXT, "Rebuild the closed sites from the rest", "Give new readings to predict, with --readings.")
    worst, shown = closed.head(MOST_BARS), pd.concat([closed, table.drop(closed.index)]).head(MOST_ROWS)
    note = f"The {len(worst)} costliest of {len(closed):,}. The whole bar is the miss if there were no sensor at all."
    parts = {"Typical miss": worst.error, "What the other sites explain": worst.spread - worst.error}
    figures = [
        charts.bars(Stacks("What is lost at each site", note, list(worst["item"]), parts, formatted(worst.error)))
    ]
    if (places := places_for(model, terms)) and model.catalogue.families is None:
        by_item = table.set_index("item").loc[model.items]
        note = f"Each site is shaded by its typical miss if closed, in {unit}."
        ringed = ~by_item.kept.to_numpy() & bool(plan)
        plane = maps.Map(Scene.of_places(places), model.items, np.flatnonzero(ringed)[:MOST_DOTS])
        figures.insert(0, maps.of_values("The network", note, plane, by_item.error.to_numpy(), ringed, "To close"))
    columns = [
        *_site_columns(model, terms, pd.Index(shown["item"])),
        *[Column("Decision", np.where(shown.kept, "keep", "close").tolist(), "text")] * (plan is not None),
        Column("Miss if closed", formatted(shown.error), "main", "How far its estimate typically lies from the truth."),
        Column("Own spread", formatted(shown.spread), meaning="That miss if there were no sensor anywhere."),
    ]
    sureness = Answer(SURE, "It is an estimate", "It holds while the sites go on moving together as they have.")
    listing = PageTable("The sites, costliest first", how_many(len(shown), len(table), "rows"), columns)
    return Page("What closing sites costs", findings, sureness, figures, listing, assumptions, next_step=step)


def of_readings(
    model: Model, terms: pd.DataFrame | None, table: pd.DataFrame, measured: pd.Index, assumptions: str
) -> Page:
    sites, readings, times = _sites(model), table[model.items], _times(table.index)
    given = sites.astype(str).isin(measured.astype(str)).to_numpy()
    headline = f"{counted(sites.nunique(), 'site')} at {counted(len(times), 'time')}"
    period = f"From {times[0]} to {times[-1]}" if len(times) > 1 else f"At {times[0]}"
    rebuilt = sites.nunique() - len(measured)
    detail = f"{period}. Sites that reported: {len(measured):,}. Sites rebuilt from them: {rebuilt:,}."
    shown = readings.iloc[:, :MOST_ROWS]
    by_site = np.c_[shown.iloc[-1], shown.mean(), shown.min(), shown.max()]
    # Three digits of each site's own range, or every barometer would read 1013.
    cells = list(zip(*(to_width(each, np.ptp(each) / 10) for each in by_site), strict=True))
    columns = [
        *_site_columns(model, terms, shown.columns),
        Column("Source", np.where(given[:MOST_ROWS], "measured", "rebuilt").tolist(), "text", "Gaps are rebuilt too."),
        Column("Latest", cells[0], "main", f"At {times[-1]}."),
        *(Column(name, each) for name, each in zip(("Mean", "Lowest", "Highest"), cells[1:], strict=True)),
    ]
    sureness = Answer(SURE, "A rebuilt reading is an estimate", "Add --sd to get each one's typical miss.")
    if (misses := table.reindex(columns=[f"{item}_sd" for item in model.items])).notna().any(axis=None):
        typical = pd.Series(np.sqrt((misses**2).mean()).to_numpy()[:MOST_ROWS])
        columns.append(Column("Typical miss", formatted(typical), meaning="Of one reading, by the model's account."))
        sureness = sureness._replace(detail="The table gives each site's typical miss.")
    step = Answer(NEXT, "Save every reading", "The command's own output has a row for each time. Give -o F to keep it.")
    figures = list(_heat(readings, times, shared=model.catalogue.families is None))
    listing = PageTable("The sites", how_many(shown.shape[1], readings.shape[1], "rows"), columns)
    findings = [Answer("What do I get?", headline, detail)]
    return Page("The rebuilt readings", findings, sureness, figures, listing, assumptions, next_step=step)


def _sites(model: Model) -> pd.Series:
    """By item. A site has an item for each of its quantities."""
    return pd.Series(model.catalogue.family_names, model.items)


def _site_columns(model: Model, terms: pd.DataFrame | None, items: pd.Index) -> list[Column]:
    """With their names, but not their coordinates: these tables have numbers enough."""
    details = described(model.catalogue, terms).details(model.items.get_indexer(items))
    return [
        Column("Site", formatted(items.to_series()), "name"),
        *telling_columns(details.select_dtypes(exclude="number")),
    ]


def _times(index: pd.Index) -> list[str]:
    return [" ".join(map(str, each)) for each in index] if index.nlevels > 1 else list(index.astype(str))


def _heat(readings: pd.DataFrame, times: list[str], shared: bool) -> Iterator[PageFigure]:
    """Unless their unit is `shared`, each row is shaded on its own scale."""
    bins = np.arange(len(times)) * min(len(times), _MOST_TIMES) // len(times)
    means = readings.iloc[:, :_MOST_SITES].groupby(bins).mean().to_numpy(float).T
    lows = means.min(axis=1, keepdims=True)
    shading = Shading.of(values := means if shared else ratio(means - lows, np.ptp(means, axis=1, keepdims=True)))
    note = f" Each cell is the mean of about {len(times) / _MOST_TIMES:.2g} times." * (len(times) > _MOST_TIMES)
    note += " Each row has its own scale, from 0 at its lowest to 1 at its highest." * (not shared)
    for start in range(0, len(values), _SITES_IN_A_PICTURE):
        block = values[start : start + _SITES_IN_A_PICTURE]
        title = f"Rows {start + 1} to {start + len(block)} of {readings.shape[1]:,}"
        names = list(readings.columns[start : start + len(block)])
        title = "Every site over time" if len(block) == readings.shape[1] else title
        yield _strips(title, f"A row for each site, shaded by its reading.{note}", names, block, shading, times)


def _strips(
    title: str, note: str, names: list[object], values: Floats, shading: Shading, times: list[str]
) -> PageFigure:
    (rows, width), levels = values.shape, shading(values)
    across, down, marks = Axis(0, width), Axis(0, rows), []
    for level in range(SHADES):
        # A run of one shade along a row is one box.
        row, ends = (each.reshape(-1, 2) for each in np.nonzero(np.diff(levels == level, prepend=False, append=False)))
        boxes = zip(across(ends[:, [0, 1, 1, 0]]), down(row[:, :1] + [0, 0, 1, 1]), strict=True)
        marks.append(path(boxes, f"cell s{level}"))
    marks += names_at(names, 0, _ROW * np.arange(rows) + 12, _NAME_WIDTHS, dx=-6, text_anchor="end")
    ticks = spread_over(len(times), 3)
    for tick, label in zip(ticks, shortened([times[tick] for tick in ticks], 19), strict=True):
        look = "start" if tick == 0 else "end" if tick == ticks[-1] else "middle wide"
        # Two long times do not fit side by side on a phone.
        x, dy = f"{100 * tick / max(ticks[-1], 1):.1f}%", 32 if look == "end" and len(label) > 10 else 16
        marks.append(element("text", label, class_=f"tick {look}", x=x, y="100%", dy=dy))
    longest = max(map(cell_len, shortened(names, _NAME_WIDTHS[1])))
    style = f"--margin:min({longest + 1}ch,var(--names));height:{_ROW * rows}px;margin-bottom:2.4rem"
    return PageFigure(title, note, marks, style, shading.legend())
