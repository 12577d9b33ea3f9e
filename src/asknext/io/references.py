"""RIS, which reference managers export. A decision is a keyword, which they show as a tag."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from asknext.io.files import parsing, read_text, replacing
from asknext.io.grids import TEXT
from asknext.support.errors import FileError, about, counted, warn

READ = ("title", "abstract")
"""The columns that say what a paper is about. The others are only shown."""

_MARK = "asknext: "
# Databases differ in the tags that they use, so each column takes the first of these that a record has.
_FIELDS = {
    "title": ("title", "primary_title"),
    "abstract": ("abstract", "notes_abstract"),
    "authors": ("authors", "first_authors"),
    "year": ("year", "publication_year"),
    "journal": ("journal_name", "alternate_title3", "secondary_title", "alternate_title2"),
    "doi": ("doi",),
    "id": ("id",),
}


def read_references(path: Path) -> pd.DataFrame:
    """A row for each record. Decisions, if there are any, are in the column `value`."""
    import rispy

    text = _text(path)
    with parsing(path, "RIS"):
        records = rispy.loads(text, enforce_list_tags=False)
    # The parser drops an unfinished record, and takes the one after it for its rest.
    if (begun := len(re.findall("(?m)^TY  -", text))) != len(records) or not records:
        raise FileError(path, f"{counted(begun, 'record')} begin with 'TY  -', and {len(records):,} end with 'ER  -'")
    table = pd.DataFrame([{name: _field(each, tags) for name, tags in _FIELDS.items()} for each in records], dtype=TEXT)
    table["year"], table["value"] = table.year.str[:4], pd.Series(map(_decision, records), dtype=TEXT)
    if table.abstract.isna().all():
        warn(f"{path}: no record has an abstract, so there are only titles to go by; export the abstracts too")
    # Exports that were joined number their records alike.
    return table.drop(columns=["id"] * (table.id.nunique() < len(table))).dropna(axis=1, how="all")


def write_decisions(source: Path, decisions: Sequence[object], path: Path) -> None:
    """The records as they are, each with its decision unless that is None."""
    pending = iter(decisions)

    def marked(record: re.Match[str]) -> str:
        decision, lines = next(pending), re.sub(rf"(?m)^(KW  - )?{_MARK}.*\n", "", record[0])
        return lines if decision is None else f"{lines}KW  - {_MARK}{' '.join(str(decision).split())}\n"

    text = re.sub(r"(?ms)^TY  -.*?(?=^ER  -)", marked, _text(source))
    with about(path), replacing(path, precious=True) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\r\n")


def _text(path: Path) -> str:
    """Each of several exports that were joined may have brought its byte-order mark."""
    return re.sub("\r\n?", "\n", read_text(path)).replace("\ufeff", "")


def _field(record: dict[str, Any], tags: Sequence[str]) -> str | None:
    found = next(filter(None, map(record.get, tags)), "")
    return ("; ".join(filter(None, found)) if isinstance(found, list) else found).strip() or None


def _decision(record: dict[str, Any]) -> str | None:
    return next((each.removeprefix(_MARK) for each in record.get("keywords", ()) if each.startswith(_MARK)), None)
