"""The pictures on the page of `select`. Each follows the slider."""

from collections.abc import Iterator

import numpy as np

from asknext.contracts.capabilities import HasWorkers
from asknext.plots import descriptions
from asknext.report import charts, maps
from asknext.report.budgets import Budgets
from asknext.report.drawing import PageFigure


def of(budgets: Budgets) -> Iterator[PageFigure]:
    pictures, table, before = budgets.pictures, budgets.table, budgets.plan.error_before
    if table.error_after.notna().any():
        yield charts.curves(pictures.forecast(table, before), budgets.counts)
    if "picks" in pictures.kinds and (plane := pictures.plane):
        judged = np.isfinite(budgets.after("error_after", before))
        yield maps.plane(plane, table["rank"].to_numpy(), budgets.since, budgets.counts, judged)
    if "gains" in pictures.kinds and table.gain.sum() > 0:
        yield charts.bars(descriptions.gains(table, pictures.words), budgets.since)
    if "workers" in pictures.kinds and isinstance(pictures.model, HasWorkers):
        yield charts.scatter(descriptions.workers(pictures.model.worker_stats()))
