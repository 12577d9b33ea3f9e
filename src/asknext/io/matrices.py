"""Square matrices from Matrix Market, NumPy and table files."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

from asknext.io.cells import looks_numeric
from asknext.io.files import FileError, parsing
from asknext.io.grids import TEXT
from asknext.io.tables import Table, read_table
from asknext.support.errors import InputError, listing
from asknext.support.runtime import require_memory

_BYTES_PER_ROW, _BYTES_PER_ENTRY = 400, 48


def read_matrix(path: Path) -> Any:
    """An array, a sparse array, or a DataFrame if the file names its rows. Unnamed rows count from 0."""
    name = path.name.lower()
    if name.endswith((".mtx", ".mtx.gz", ".mm")):
        with parsing(path, "Matrix Market"):
            path.stat()
            rows, _, entries, _, field, _ = scipy.io.mminfo(path)
            require_room(rows, entries)
            if field == "pattern":
                raise InputError("this file holds a pattern and no values; for a network, use the kind graph")
            return scipy.io.mmread(path, spmatrix=False)
    if name.endswith(".npy"):
        with parsing(path, "a NumPy array"):
            mapped = np.load(path, mmap_mode="r")
            require_room(0, mapped.size)
            return np.array(mapped)
    if name.endswith(".npz"):
        with parsing(path, "a NumPy archive"):
            return _archive(path)
    return _from_table(read_table(path))


def require_room(rows: int, entries: int) -> None:
    purpose = f"a matrix of {entries:,} entries" + (f" in {rows:,} rows" if rows else "")
    require_memory(_BYTES_PER_ROW * rows + _BYTES_PER_ENTRY * entries, purpose, "check its header, or use a part of it")


def _archive(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        require_room(0, sum(member.file_size for member in archive.infolist()) // 8)
    with np.load(path) as arrays:
        if "format" in arrays and "shape" in arrays:
            require_room(int(max(arrays["shape"])), 0)
            matrix = sp.load_npz(path)
            if hasattr(matrix, "check_format"):
                matrix.check_format(full_check=True)
            return matrix
        if len(arrays.files) != 1:
            raise InputError(f"it holds the arrays {listing(arrays.files)}; save only the matrix")
        return arrays[arrays.files[0]]


def _from_table(table: Table) -> Any:
    """The shape tells the layout, since names can look like numbers."""
    rows, columns = table.frame.shape
    numeric_header = looks_numeric(pd.Series(table.columns, dtype=TEXT))
    if table.header_row is not None and columns == rows + 1 and numeric_header.all():
        return table.headless(range(columns)).matrix(range(columns))
    if table.header_row is not None and columns == rows + 2 and numeric_header[1:].all():
        table = table.headless(range(columns))
        return pd.DataFrame(table.matrix(range(1, columns)), names := table.text(0).to_list(), names)
    if columns not in (rows, rows + 1):
        raise FileError(
            table.path, f"the matrix must be square, but it has {rows} rows of {columns} cells under its first"
        )
    table.distinct_columns()
    names = table.columns[-rows:]
    index = names if columns == rows else pd.Index(table.text(table.columns[0]).to_list())
    if set(index) != set(names):
        raise FileError(
            table.path, f"the rows and the columns have different names: {listing(set(index) ^ set(names), 4)}"
        )
    return pd.DataFrame(table.matrix(names), index, names)
