"""Files that hold an expert's work are never lost."""

import re
import warnings
from collections.abc import Collection, Hashable
from pathlib import Path

from asknext.io.known import read_sheet
from asknext.problem.matching import VALUE_NAMES
from asknext.problem.picks import PROVENANCE
from asknext.support.errors import AsknextWarning, InputError

_RESULTS = re.compile(
    r"rank|item|cost|spent|(own_)?gain|error(_\w+)?|forecast(_type)?|estimate|sd|low|high|known|probability|p_.+|source"
    r"|figure|of|group|labels|worth|to_halve|chance_best|criterion|picks|random_equivalent|width|coverage"
)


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
