"""What a file holds, by its name; and the names of formats that a reader does not take."""

import re
from pathlib import Path

COMPRESSIONS = (".gz", ".bz2", ".zst", ".lz4")
PARQUET, WORKBOOKS, JSON = (".parquet", ".pq"), (".xlsx", ".xlsm"), (".json", ".jsonl", ".ndjson", ".geojson")
RIS = ".ris"

_NAMES = {
    "an old or foreign spreadsheet": ".xls .xlsb .ods .numbers",
    "an archive": ".zip .tar .tgz .7z .rar .xz",
    "an Inspect log, which `inspect log convert --to json` makes readable": ".eval",
    "a NumPy array": ".npy .npz",
    "a pickle": ".pkl .pickle .joblib .pt .pth",
    "R data": ".rds .rda .rdata",
    "SPSS, Stata or SAS data": ".sav .dta .sas7bdat .xpt",
    "a MATLAB file": ".mat",
    "an Arrow, ORC or Avro file": ".feather .arrow .orc .avro",
    "netCDF or HDF5": ".nc .nc4 .h5 .hdf5 .h5ad",
    "a GIS file": ".shp .gpkg .kml .tif .tiff .grib .grib2 .grb",
    "a database": ".sqlite .sqlite3 .db .duckdb .mdb .accdb",
    "a document": ".pdf .doc .docx .html .htm",
    "a bibliography in another format than RIS": ".bib .nbib .enw .enl .ciw",
    "YAML": ".yaml .yml",
    "a Graphviz graph": ".dot .gv",
    "a DIMACS graph": ".col .clq .gr",
    "a graph in a format that is not read": ".g6 .s6 .gdf .dl .tgf .ncol .lgl .leda .metis",
}
_STARTS = {
    "a zip archive or a workbook": rb"PK\x03\x04",
    "gzip": rb"\x1f\x8b",
    "Parquet": rb"PAR1[\x00-\x1f]",
    "netCDF or HDF5": rb"\x89HDF|CDF[\x01\x02\x05]",
    "an old Excel workbook": rb"\xd0\xcf\x11\xe0",
    "a NumPy array": rb"\x93NUMPY",
    "a PDF": rb"%PDF-",
}
_TEXTS = {
    "JSON": r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*\{)',
    "XML or HTML": r"(?i)\s*<(\?xml|!doctype|html|table)\b",
    "RIS (.ris)": r"(?s).{0,500}?(?m:^TY  - )",
    "ARFF": r"(?i)(%.*\n|\s)*@relation\s",
    "Matrix Market": r"%%MatrixMarket",
    "a Pajek graph": r"(?i)\s*\*(vertices|network)\s",
    "a DIMACS graph": r"(c\b.*\n)*p (edge|col|sp) \d+ \d+",
    "a Graphviz graph": r"\s*(strict\s+)?(di)?graph\b[^,\n]*\{",
    "a pointer to a file in Git LFS": r"version https://git-lfs",
}


def form_of(path: Path) -> str:
    """The extension, under any compression's.

    >>> form_of(Path("edges.CSV.gz"))
    '.csv'
    """
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def foreign_name(path: Path) -> str | None:
    return next((name for name, endings in _NAMES.items() if form_of(path) in endings.split()), None)


def binary_format(start: bytes) -> str | None:
    return next((name for name, mark in _STARTS.items() if re.match(mark, start)), None)


def other_than_table(text: str) -> str | None:
    return next((name for name, mark in _TEXTS.items() if re.match(mark, text[:10_000])), None)
