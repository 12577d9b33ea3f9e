"""`predict --new`. This process reads and writes the rows in order, and a cluster's workers only predict them."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.cli import headings
from asknext.cli.job import Job, shown_names
from asknext.cli.outputs import deliver_chunks
from asknext.cli.terminal import progress_bars, say
from asknext.data.features import FeatureTable, wanted_by
from asknext.data.items import shown_columns
from asknext.inference.novelty import UNFAMILIAR
from asknext.io.new_rows import NewBlock, NewRows, read_new_rows
from asknext.io.streams import check_room
from asknext.models.features import later
from asknext.models.features.model import Features, predictor_of
from asknext.problem.matching import VALUE_NAMES
from asknext.support.errors import InputError, counted
from asknext.support.remarks import Once
from asknext.support.runtime import progress
from asknext.support.tasks import in_order


def predict_new(job: Job, model: Features, path: Path, show: str | None, client: Any) -> None:
    if not (len(model.known) or model.predicts_unaided):
        raise InputError("features alone say nothing of the true values; give some with --known")
    with progress_bars():
        rows = read_new_rows(path, job.codes, model.inputs, shown_names(show) or (), later.CHUNK)
        if job.output:
            check_room(job.output, rows.size)
        predictor, counts = predictor_of(model), Counter[str]()
    tables = Once(rows.size > later.CHUNK).over(_estimates(predictor, rows, show, client, counts))
    deliver_chunks(tables, job.output, headings.of_predictions)
    size, strange = counts["rows"], counts["unfamiliar"]
    say(
        f"Predicted {counted(size, 'new row')}. Unfamiliar: {strange:,} ({strange / size:.1%}), where about "
        f"{UNFAMILIAR:.1%} are among rows like the table's own."
    )
    say("No true value has tested these rows; `estimate` speaks of the table's own.")


def _estimates(
    predictor: later.RowPredictor, rows: NewRows, show: str | None, client: Any, counts: Counter[str]
) -> Iterator[pd.DataFrame]:
    waiting = deque[pd.DataFrame]()

    def tasks() -> Iterator[tuple[FeatureTable]]:
        for number, (chunk, details) in enumerate(_chunks(predictor, rows.blocks, show)):
            if client and not number:
                # Some of the fit is put off until it is needed, and each worker would do that for itself.
                predictor(chunk)
            waiting.append(details)
            yield (chunk,)

    with rows.blame():
        found = in_order(client, predictor, tasks(), bulky=True)
        for table in progress(found, "Predicting the new rows", -(-rows.size // later.CHUNK)):
            table = table.drop(columns="known").reset_index()
            counts.update(rows=len(table), unfamiliar=int(table.unfamiliar.sum()))
            own = shown_columns(waiting.popleft(), None, [*table, *VALUE_NAMES])
            yield pd.concat([table[["item"]], own, table.iloc[:, 1:]], axis=1)


def _chunks(
    predictor: later.RowPredictor, blocks: Iterable[NewBlock], show: str | None
) -> Iterator[tuple[FeatureTable, pd.DataFrame]]:
    """Each with the columns that are to be shown beside it."""
    done = 0
    for table, own in blocks:
        rows, details = predictor.rows_of(table), pd.DataFrame()
        if show:
            catalogue = FeatureTable.of(table, (), wanted_by(predictor.needed)).catalogue()
            details = shown_columns(catalogue.details(np.arange(len(rows.items))[own]), shown_names(show), ())
        rows = later.rows_at(rows, own)
        if isinstance(rows.items, pd.RangeIndex):
            rows = rows._replace(items=pd.RangeIndex(done, done := done + len(rows.items)))
        for some in later.chunks_of(rows):
            yield later.rows_at(rows, some), details.iloc[some].reset_index(drop=True)
