"""Files that hold an expert's work are never lost."""

import warnings
from collections.abc import Collection, Hashable
from pathlib import Path

from asknext.io.known import VALUE_NAMES, read_sheet
from asknext.problem.picks import PROVENANCE
from asknext.support.errors import AsknextWarning, InputError


def is_blank_sheet(path: Path) -> bool:
    table = read_sheet(path)
    return (value := table.find("value")) is not None and bool(table.frame[value].isna().all())


def may_hold_work(path: Path, written: Collection[Hashable]) -> bool:
    """Whether the file has values, or is a plan with a column that is not among those `written` by us.

    A file that cannot be read whole may hold anything.
    """
    if not path.is_file() or not path.stat().st_size:
        return False
    try:
        with warnings.catch_warnings(action="error", category=AsknextWarning):
            table = read_sheet(path)
            value, is_plan = table.find(*VALUE_NAMES), table.find("reason", "rank") is not None
    except (InputError, AsknextWarning):
        return True
    filled = table.columns[table.frame.notna().any().to_numpy()]
    added = set(filled) - {*map(str, written), *PROVENANCE}
    return value in filled or (bool(added) and (is_plan or len(table.columns) == 2))
