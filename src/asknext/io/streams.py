"""Writing a table that comes in chunks, whole or not at all. The file holds what `write_table` would give."""

import codecs
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from asknext.io.files import replacing
from asknext.io.json_text import as_json, as_records
from asknext.io.write import WRITERS, as_csv
from asknext.support.errors import FileError, about

# Excel's own limit, less the header.
_WORKSHEET_ROWS = 1_048_575


def check_room(path: Path, rows: int) -> None:
    """Before the work that gives the rows."""
    if path.suffix.lower() == ".xlsx" and rows > _WORKSHEET_ROWS:
        raise FileError(path, f"a worksheet holds {_WORKSHEET_ROWS:,} rows, and not {rows:,}; write .csv or .parquet")


def write_chunks(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """There is one chunk at least. Only a workbook is held in memory."""
    with replacing(path) as scratch:
        if (suffix := path.suffix.lower()) in _STREAMS:
            return _STREAMS[suffix](chunks, scratch)
        whole = pd.concat(chunks)
        with about(path):
            WRITERS[suffix](whole, scratch)
    return None


def csv_chunks(chunks: Iterable[pd.DataFrame], delimiter: str = ",") -> Iterator[bytes]:
    return (as_csv(chunk, delimiter, header=not number).encode() for number, chunk in enumerate(chunks))


def _delimited(chunks: Iterable[pd.DataFrame], path: Path, delimiter: str = ",") -> None:
    is_ascii = True
    with path.open("wb") as file:
        for data in csv_chunks(chunks, delimiter):
            is_ascii &= data.isascii()
            file.write(data)
    # Without the mark, Excel garbles every accent. The first may be in the last row.
    if not is_ascii:
        with _moved(path).open("rb") as unmarked, path.open("wb") as file:
            file.write(codecs.BOM_UTF8)
            shutil.copyfileobj(unmarked, file)


def _json(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, chunk in enumerate(chunks):
            file.write(("," if number else "[") + as_json(as_records(chunk), indent=1)[1:-2])
        file.write("\n]\n")


def _parquet(chunks: Iterable[pd.DataFrame], path: Path) -> None:
    """A type may show only in a later chunk, as a list's does after blanks. What came before is then recast."""
    import pyarrow.parquet as pq

    with ExitStack() as stack:
        writer = None
        for table in (pa.Table.from_pandas(chunk, preserve_index=False) for chunk in chunks):
            if writer is None:
                writer = stack.enter_context(pq.ParquetWriter(path, table.schema))
            elif (
                schema := pa.unify_schemas([writer.schema, table.schema], promote_options="permissive")
            ) != writer.schema:
                writer.close()
                with pq.ParquetFile(_moved(path)) as before:
                    writer = stack.enter_context(pq.ParquetWriter(path, _described(schema, writer.schema)))
                    for group in range(before.num_row_groups):
                        writer.write_table(before.read_row_group(group).cast(writer.schema))
            writer.write_table(table.cast(writer.schema))


def _described(schema: pa.Schema, before: pa.Schema) -> pa.Schema:
    """With pandas' notes on the columns that kept their type. Whole numbers with gaps need them."""
    notes, changed = before.pandas_metadata, {new.name for new in schema if new not in before}
    notes["columns"] = [column for column in notes["columns"] if column["name"] not in changed]
    return schema.with_metadata({"pandas": json.dumps(notes)})


def _moved(path: Path) -> Path:
    """Within the scratch folder, which will be removed."""
    return path.replace(path.with_name(f"{path.name}.before"))


_STREAMS: dict[str, Callable[[Iterable[pd.DataFrame], Path], None]] = {
    ".csv": _delimited,
    ".tsv": partial(_delimited, delimiter="\t"),
    ".json": _json,
    ".parquet": _parquet,
}
