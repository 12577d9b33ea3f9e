"""Parquet files and datasets: partitions in the names of folders, parts in their own order, and stored indexes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asknext.io.files import parsing
from asknext.io.formats import PARQUET, form_of
from asknext.support.errors import FileError, listing, note
from asknext.support.runtime import require_memory

_DROPPED = "{}: left out its unnamed index of whole numbers, and rows count from 0; name it to keep it"
_OPAQUE = "{}: left out the columns {}, which hold bytes"
_UNNAMED = re.compile(r"__index_level_\d+__|__null_dask_index__")


def files_in(folder: Path, forms: tuple[str, ...]) -> list[Path]:
    """In natural order, so that part.2 precedes part.10. Names that start with . or _ are bookkeeping."""
    inside = [each for each in folder.rglob("*") if each.is_file()]
    shown = [each for each in inside if not any(part[0] in "._" for part in each.relative_to(folder).parts)]
    files = [each for each in shown if form_of(each) in forms]
    if not files:
        raise FileError(folder, f"this folder holds no file that ends in {' or '.join(forms)}")
    if others := sorted({*shown, *(each for each in inside if form_of(each) in forms)} - {*files}):
        note(f"{folder}: left out {listing((each.relative_to(folder) for each in others), 3)}")
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(30), str(path)))


def whole(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """The table, and the columns that were its index."""
    with parsing(path, "Parquet"):
        data = _dataset(files_in(path, PARQUET) if path.is_dir() else [path], path)
        require_memory(16 * data.count_rows() * len(data.schema), "this table", "split it")
        table = data.to_table()
        if opaque := [name for name in table.column_names if _is_opaque(table[name])]:
            note(_OPAQUE.format(path, listing(opaque)))
        return _as_frame(table.drop_columns(opaque), data.schema, path, len(table))


def without_bytes(batch: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Without the columns that `whole` leaves out."""
    binary = (name for name, cells in batch.items() if pd.api.types.infer_dtype(cells) == "bytes")
    if opaque := [name for name in binary if _is_opaque(pa.array(batch[name], pa.large_binary()))]:
        note(_OPAQUE.format(path, listing(opaque)))
    return batch.drop(columns=opaque)


def _is_opaque(cells: pa.ChunkedArray) -> bool:
    """Some writers store text as bytes, too."""
    if cells.type not in (pa.binary(), pa.large_binary()):
        return False
    try:
        cells.cast(pa.large_string())
    except pa.ArrowInvalid:
        return True
    return False


def in_batches(path: Path, root: Path, rows: int) -> Iterator[tuple[pd.DataFrame, list[str]]]:
    """One file of the dataset at `root`, with memory that does not grow with it."""
    import pyarrow.dataset as ds
    import pyarrow.parquet as pq

    with parsing(path, "Parquet"), pq.ParquetFile(path, buffer_size=1 << 20) as file:
        partition = ds.get_partition_keys(next(_dataset([path], root).get_fragments()).partition_expression)
        first = 0
        for batch in file.iter_batches(rows):
            frame, index = _as_frame(
                pa.Table.from_batches([batch]), file.schema_arrow, root, file.metadata.num_rows, first
            )
            frame.index = pd.RangeIndex(first, first := first + len(frame))
            # A partition labels its rows, and is no more a measurement than an index is.
            yield frame.assign(**partition), [*index, *partition]


def _dataset(files: list[Path], root: Path) -> Any:
    import pyarrow.dataset as ds

    files[0].stat()
    base = {"partitioning": "hive", "partition_base_dir": str(root)} if root.is_dir() else {}
    data = ds.dataset(list(map(str, files)), format="parquet", **base)
    schemas = [data.schema, *(each.physical_schema for each in data.get_fragments())]
    return data.replace_schema(pa.unify_schemas(schemas, promote_options="permissive")) if len(files) > 1 else data


def _plain(kind: pa.DataType, cells: pa.ChunkedArray) -> pa.DataType:
    """A decimal is a number, unless it is whole and so long that it must be a code."""
    if not pa.types.is_decimal(kind):
        return kind
    return pa.float64() if kind.scale else pa.int64() if (pc.max(pc.abs(cells)).as_py() or 0) < 2**63 else pa.string()


def _as_frame(
    table: pa.Table, schema: pa.Schema, source: Path, size: int, first: int = 0
) -> tuple[pd.DataFrame, list[str]]:
    """The `table` starts at row `first` of so many."""
    stored, index = (schema.pandas_metadata or {}).get("index_columns", []), []
    table = table.cast(pa.schema(each.with_type(_plain(each.type, table[n])) for n, each in enumerate(table.schema)))
    frame = table.to_pandas(ignore_metadata=True)
    for name in table.column_names:
        # As floats, whole numbers with gaps would lose digits, and be spelt 7.0.
        if table[name].null_count and (pa.types.is_integer(table[name].type) or pa.types.is_boolean(table[name].type)):
            frame[name] = pd.array(table[name].to_pylist())
    for each in stored:
        if isinstance(each, dict):
            if each["name"] and len(span := range(each["start"], each["stop"], each["step"])) == size:
                frame.insert(0, each["name"], span[first : first + len(frame)])
                index.append(each["name"])
            elif (each["start"], each["step"]) != (0, 1) and not source.is_dir():
                note(_DROPPED.format(source))
        elif _UNNAMED.fullmatch(each) and frame[each].dtype.kind == "i":
            if (frame.pop(each).to_numpy() != range(first, first + len(frame))).any() and not source.is_dir():
                note(_DROPPED.format(source))
        else:
            name = "index" if _UNNAMED.fullmatch(each) and "index" not in frame else each
            frame.insert(len(index), name, frame.pop(each))
            index.append(name)
    return frame, index
