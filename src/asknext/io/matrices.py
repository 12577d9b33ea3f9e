"""Square matrices from Matrix Market, NumPy and table files."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy
import scipy.sparse as sp

from asknext.io.files import parsing, read_bytes
from asknext.io.formats import form_of
from asknext.io.tables import Table, read_table
from asknext.support.errors import FileError, InputError, listing
from asknext.support.runtime import require_memory

_BYTES_PER_ROW, _BYTES_PER_ENTRY = 400, 48
MATRICES = (".mtx", ".mm", ".npy", ".npz")


def read_matrix(path: Path, *, patterns: bool = False) -> Any:
    """An array, a sparse array, or a DataFrame if the file names its rows. Unnamed rows count from 0."""
    if (form := form_of(path)) in (".mtx", ".mm"):
        with parsing(path, "Matrix Market"):
            return _matrix_market(path, patterns)
    if form == ".npy":
        with parsing(path, "a NumPy array"):
            mapped = np.load(path, mmap_mode="r")
            require_room(0, mapped.size)
            return np.array(mapped)
    if form == ".npz":
        with parsing(path, "a NumPy archive"):
            return _archive(path)
    return from_table(read_table(path))


def _matrix_market(path: Path, patterns: bool) -> Any:
    """SciPy stops reading a number at the first odd character, without a word, so those are dealt with first."""
    data = read_bytes(path)
    rows, _, entries, _, field, _ = scipy.io.mminfo(io.BytesIO(data))
    require_room(rows, entries)
    if field == "pattern" and not patterns:
        raise InputError("this file holds a pattern and no values; for a network, use the kind graph")
    if field == "complex":
        raise InputError("its entries are complex, and only real ones are read")
    start = re.search(rb"(?m)^[ \t]*\d", data).start()  # type: ignore[union-attr]
    allowed = b"0123456789+- \t\r\n.eEdD"
    shapes = data[start:].translate(bytes.maketrans(b"123456789+", b"000000000-"))
    stray = data[start:].translate(None, allowed)[:1]
    if (at := data.index(stray, start) if stray else start + shapes.find(b"0-") + 1) > start:
        line = data.count(b"\n", 0, at) + 1
        raise FileError(path, f"{chr(data[at])!r} has no place in a number", f"line {line}")
    head = re.sub(rb"(?i)\binteger\b", b"real", data[:start], count=1)
    # Fortran writes D for E.
    return scipy.io.mmread(io.BytesIO(head + data[start:].translate(bytes.maketrans(b"dD", b"ee"))), spmatrix=False)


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


def from_table(table: Table) -> Any:
    """The shape tells the layout, since names can look like numbers."""
    rows, columns = table.frame.shape
    if table.header_row is not None and columns == rows + 1 and table.numeric_headings.all():
        return table.headless(range(columns)).matrix(range(columns))
    if table.header_row is not None and columns == rows + 2 and table.numeric_headings[1:].all():
        table = table.headless(range(columns))
        return pd.DataFrame(table.matrix(range(1, columns)), names := table.text(0).to_list(), names)
    if columns not in (rows, rows + 1):
        raise FileError(
            table.path, f"the matrix must be square, but it has {rows} rows of {columns} cells under its first"
        )
    table.distinct_columns()
    names = table.columns[-rows:]
    index = names if columns == rows else pd.Index(table.text(table.columns[0]).to_list())
    if odd := set(index) ^ set(names):
        raise FileError(table.path, f"the rows and the columns have different names: {listing(odd, 4)}")
    return pd.DataFrame(table.matrix(names), index, names)
