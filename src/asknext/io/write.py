"""Writing result tables and sheets, whole or not at all. A file that holds an expert's work is never lost."""

import json
import re
import warnings
from collections.abc import Callable, Collection, Hashable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.places import Places
from asknext.io import tasks
from asknext.io.cells import defused
from asknext.io.files import replacing
from asknext.io.known import read_sheet
from asknext.problem.matching import VALUE_NAMES
from asknext.problem.outcomes import Prompt
from asknext.problem.picks import DRAWN, PROVENANCE
from asknext.support.errors import AsknextWarning, InputError, about, listing, warn

_RESULTS = re.compile(
    r"rank|item|cost|spent|(own_)?gain|error(_\w+)?|forecast(_type)?|estimate|sd|low|high|known|probability|p_.+|source"
    r"|figure|of|group|labels|worth|to_halve|chance_best|criterion|picks|random_equivalent|width|coverage"
)


def as_csv(frame: pd.DataFrame, delimiter: str = ",") -> str:
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "iufbM":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(defused))
    return str(safe.rename(columns=defused).to_csv(sep=delimiter, index=False, lineterminator="\n"))


def _delimited(frame: pd.DataFrame, path: Path, delimiter: str = ",") -> None:
    text = as_csv(frame, delimiter)
    # Without the mark, Excel garbles every accent.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def _finite(frame: pd.DataFrame) -> pd.DataFrame:
    """JSON and worksheets have no infinity."""
    return frame.replace([np.inf, -np.inf], np.nan)


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return frame.astype(object).where(_finite(frame).notna(), None).to_dict("records")


def _json(frame: pd.DataFrame, path: Path) -> None:
    path.write_text(json.dumps(_records(frame), indent=1, ensure_ascii=False, default=str) + "\n", encoding="utf-8")


def _workbook(frame: pd.DataFrame, path: Path) -> None:
    from asknext.io.workbook import write_plain

    write_plain(_finite(frame), path)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    ".csv": _delimited,
    ".tsv": partial(_delimited, delimiter="\t"),
    ".json": _json,
    ".xlsx": _workbook,
    ".parquet": lambda frame, path: frame.to_parquet(path, index=False),
}


def write_table(frame: pd.DataFrame, path: Path) -> None:
    with about(path), replacing(path, keep=may_hold_work(path, frame.columns)) as scratch:
        WRITERS[path.suffix.lower()](frame, scratch)


def write_map(frame: pd.DataFrame, places: Places, path: Path) -> None:
    with about(path), replacing(path, keep=may_hold_work(path, [*frame.columns, "lon", "lat"])) as scratch:
        scratch.write_text(_feature_collection(frame, places), encoding="utf-8")


def _feature_collection(table: pd.DataFrame, places: Places) -> str:
    """GeoJSON points (RFC 7946). `places` has a point for each row. A row with none has no geometry."""
    points = places.points[:, :3].copy()
    if places.geographic:
        points[:, 0] -= 360 * (points[:, 0] > 180)
    else:
        warn(
            f"a map will read {listing(places.axes[:2])} as degrees, as GeoJSON requires, unless told their projection"
        )
    features = (
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": point} if located else None, "properties": own}
        for point, located, own in zip(points.tolist(), places.located, _records(table), strict=True)
    )
    lines = ",\n".join(json.dumps(feature, ensure_ascii=False, default=str) for feature in features)
    return f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n'


def config_path(sheet: Path) -> Path:
    return sheet.with_suffix(".config.xml")


def write_sheet(sheet: pd.DataFrame, question: Prompt, path: Path, seed: int) -> None:
    """A workbook and Label Studio's tasks are for the expert's eyes, and hide which rows are the audit."""
    suffix = path.suffix.lower()
    if suffix not in (".xlsx", ".json"):
        return write_table(sheet, path)
    sheet = audit_hidden(sheet, seed)
    with about(path), replacing(path, keep=suffix == ".xlsx" and may_hold_work(path, sheet.columns)) as scratch:
        if suffix == ".xlsx":
            from asknext.io import workbook

            return workbook.write_sheet(sheet, question, scratch)
        scratch.write_text(tasks.tasks(sheet), encoding="utf-8")
        with replacing(config_path(path), keep=True) as beside:
            beside.write_text(tasks.config(sheet, question), encoding="utf-8")
    return None


def audit_hidden(sheet: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Chosen and drawn rows are shuffled together as two halves of a deck are: each keeps its own order."""
    lot, rng = pd.factorize(sheet.get("drawn_with", sheet["item"]))[0], np.random.default_rng([seed, 4])
    drawn, places = sheet["reason"].isin(DRAWN).groupby(lot).any().to_numpy(), rng.random(lot.max(initial=-1) + 1)
    for half in drawn, ~drawn:
        places[half] = np.sort(places[half])
    return sheet.iloc[np.argsort(places[lot], kind="stable")]


def is_blank_sheet(path: Path) -> bool:
    table = read_sheet(path)
    return (value := table.find("value")) is not None and bool(table.frame[value].isna().all())


def may_hold_work(path: Path, written: Collection[Hashable]) -> bool:
    """Whether the file has values, or a column that is neither ours nor about to be `written` again.

    A file that cannot be read whole may hold anything.
    """
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        with warnings.catch_warnings(action="error", category=AsknextWarning):
            table = read_sheet(path)
            value = table.find(*VALUE_NAMES)
    except (InputError, AsknextWarning):
        return True
    # A lone pair is an item and its value, with no header.
    filled = table.columns[table.frame.notna().any().to_numpy() | (table.frame.shape == (0, 2))]
    added = set(filled) - {*map(str, written), *PROVENANCE}
    return value in filled or not all(map(_RESULTS.fullmatch, added))
