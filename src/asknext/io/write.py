"""Writing result tables and sheets, whole or not at all. A file that holds an expert's work is never lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from asknext.data.places import Places
from asknext.io import tasks
from asknext.io.cells import defused
from asknext.io.files import replacing
from asknext.io.json_text import as_json, as_records, single_value
from asknext.io.known import read_sheet
from asknext.problem.outcomes import Prompt
from asknext.problem.picks import DRAWN
from asknext.support.errors import about, listing, warn


def as_csv(frame: pd.DataFrame, delimiter: str = ",", *, header: bool = True) -> str:
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "iufbM":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(single_value).map(defused))
    return str(safe.rename(columns=defused).to_csv(sep=delimiter, header=header, index=False, lineterminator="\n"))


def _delimited(frame: pd.DataFrame, path: Path, delimiter: str = ",") -> None:
    text = as_csv(frame, delimiter)
    # Without the mark, Excel garbles every accent.
    path.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")


def _json(frame: pd.DataFrame, path: Path) -> None:
    path.write_text(as_json(as_records(frame), indent=1) + "\n", encoding="utf-8")


def _workbook(frame: pd.DataFrame, path: Path) -> None:
    from asknext.io.workbook import write_plain

    write_plain(frame, path)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    ".csv": _delimited,
    ".tsv": partial(_delimited, delimiter="\t"),
    ".json": _json,
    ".xlsx": _workbook,
    ".parquet": lambda frame, path: frame.to_parquet(path, index=False),
}


def write_table(frame: pd.DataFrame, path: Path) -> None:
    answered = "value" in frame and frame["value"].notna().any(axis=None)
    with about(path), replacing(path, precious=answered) as scratch:
        WRITERS[path.suffix.lower()](frame, scratch)


def write_map(frame: pd.DataFrame, places: Places, path: Path) -> None:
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
        for point, located, own in zip(points.tolist(), places.located, as_records(frame), strict=True)
    )
    lines = ",\n".join(map(as_json, features))
    with about(path), replacing(path) as scratch:
        scratch.write_text(f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n', encoding="utf-8")


def config_path(sheet: Path) -> Path:
    return sheet.with_suffix(".config.xml")


def write_sheet(sheet: pd.DataFrame, question: Prompt, path: Path, seed: int) -> None:
    """A workbook and Label Studio's tasks are for the expert's eyes, and hide which rows are the audit."""
    suffix = path.suffix.lower()
    if suffix not in (".xlsx", ".json"):
        return write_table(sheet, path)
    sheet = audit_hidden(sheet, seed)
    with about(path), replacing(path) as scratch:
        if suffix == ".xlsx":
            from asknext.io import workbook

            return workbook.write_sheet(sheet, question, scratch)
        scratch.write_text(tasks.tasks(sheet), encoding="utf-8")
        with replacing(config_path(path)) as beside:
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
