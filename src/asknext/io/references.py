"""RIS, which reference managers export. A decision is a keyword, which they show as a tag."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.items import Items
from asknext.data.naming import find_column
from asknext.io.files import parsing, read_text, replacing
from asknext.io.grids import TEXT
from asknext.problem.matching import LITERAL, MATCHED
from asknext.support.errors import FileError, InputError, about, counted, note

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
    # Exports that were joined number their records alike.
    return table.drop(columns=["id"] * (table.id.nunique() < len(table))).dropna(axis=1, how="all")


def decisions_on(records: pd.DataFrame, items: Items, members_of: object = None) -> pd.DataFrame:
    """The `item` and `value` of each decision, by its record. If there is none, all may be `members_of` one class.

    Another export has other numbers, so its records are known by their DOI, or else their title.
    """
    pool = items.details(np.arange(len(items.names)))
    if items.naming and items.naming.key is not None:
        pool[items.naming.key] = items.names
    ours, theirs = ({name: _keys(table, name) for name in ("doi", "title")} for table in (pool, records))
    same = len(pool) == len(records) and ours["title"].equals(theirs["title"])
    if "value" not in records:
        if members_of is None or same:
            raise InputError(f"no record has a decision, which is a keyword such as '{_MARK}include'")
        note(f"no record has a decision, so all {len(records):,} are taken to be {str(members_of)!r}")
        records = records.assign(value=members_of)
    found = {}
    for at, value in records["value"].dropna().items():
        matches = (np.flatnonzero(ours[name] == key) for name, keys in theirs.items() if (key := keys[at]))
        if not len(positions := [at] if same else next((list(each) for each in matches if len(each)), [])):
            raise InputError("no item has this record's DOI or title; add it to the table, or take it out", row=at)
        found[at] = list(items.names[positions]), value
    return (
        pd.DataFrame.from_dict(found, "index", columns=["item", "value"])
        .explode("item")
        .assign(**{MATCHED: True, LITERAL: True})
    )


def _keys(table: pd.DataFrame, column: str) -> pd.Series:
    cells = table.get(find_column(table.columns, [column]), pd.Series("", table.index))
    return pd.Series(
        [
            re.sub(r"^https?://(dx\.)?doi\.org/|\W", "", str(cell).casefold())
            for cell in cells.astype(object).fillna("")
        ],
        dtype=object,
    )


def write_decisions(source: Path, decisions: Sequence[object], path: Path) -> None:
    """The records as they are, each with its decision. For None, any earlier one stays."""
    pending = iter(decisions)

    def marked(record: re.Match[str]) -> str:
        if (decision := next(pending)) is None:
            return record[0]
        lines = re.sub(rf"(?m)^(KW  - )?{_MARK}.*\n", "", record[0])
        return f"{lines}KW  - {_MARK}{' '.join(str(decision).split())}\n"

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
