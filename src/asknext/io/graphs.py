"""Graphs from edge lists, adjacency matrices and the formats of graph tools."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from asknext.data.naming import find_column
from asknext.data.network import SOURCES, TARGETS, WEIGHTS, Network, as_network, is_adjacency
from asknext.io.cells import looks_numeric
from asknext.io.files import parsing, read_text
from asknext.io.formats import JSON, PARQUET, WORKBOOKS, form_of
from asknext.io.grids import delimiter_of, text_grid
from asknext.io.matrices import MATRICES, from_table, read_matrix
from asknext.io.tables import Table, read_json, read_table, under_header
from asknext.support.errors import FileError, InputError, about, listing, note, warn

_NAMES = (*SOURCES, *TARGETS, *WEIGHTS)
_TOOLS = (".graphml", ".xml", ".gexf", ".gml", ".net", ".paj", ".adjlist")


def read_graph(path: Path) -> tuple[Network, str]:
    """The network, and what it was read as."""
    if (form := form_of(path)) in MATRICES:
        with about(path):
            return as_network(read_matrix(path, patterns=True)), "an adjacency matrix"
    if form in _TOOLS or (form == ".json" and isinstance(data := read_json(path), dict) and "nodes" in data):
        from asknext.io.graph_formats import READERS, node_link

        name, read = READERS.get(form, ("node-link JSON", lambda _: node_link(data)))
        with parsing(path, name):
            return _named(read(path)), name
    table = _table(path)
    with table.blame():
        if (matrix := _as_matrix(table)) is not None:
            return as_network(matrix), "an adjacency matrix"
        edges, columns = _edges(table)
    with edges.blame():
        return as_network(edges.frame), columns


def _named(graph: Any) -> Network:
    """Nodes go by their name or label if all have a different one, and otherwise by their id."""
    names = {node: str(node) for node in graph}
    for attribute in ("label", "name"):
        given = {node: str(name) for node, name in graph.nodes(data=attribute) if name is not None}
        names = given if len(set(given.values())) == len(names) else names
    rows = [(names[a], names[b], data.get(find_column(data, WEIGHTS), 1.0)) for a, b, data in graph.edges(data=True)]
    keys = {key for *_, data in graph.edges(data=True) for key in data if key != find_column(data, WEIGHTS)}
    if spare := keys - {"id"}:
        note(f"left out the edges' {listing(sorted(map(str, spare)))}; only one named 'weight' is used")
    alone = [(name, None, 1.0) for name in names.values()]
    network = as_network(pd.DataFrame([*rows, *alone], columns=["source", "target", "weight"]))
    return network.described_by({names[node]: attributes for node, attributes in graph.nodes(data=True)})


def _table(path: Path) -> Table:
    if form_of(path) in (*WORKBOOKS, *PARQUET, *JSON) or path.is_dir():
        return read_table(path, _NAMES)
    text = read_text(path)
    if text.startswith("%%MatrixMarket"):
        raise FileError(path, "this is Matrix Market; end its name in .mtx")
    text = re.sub(r"(?m)\A(%.*\n)+|^[#%](?=\s|[#%]|$).*", lambda remarks: "\n" * remarks[0].count("\n"), text)
    if re.search(r"(?m)[ \t,]\{(\}|'.*\})\r?$", text[:10_000]):
        text = re.sub(r"(?m)\{(|'.*)\}(?=\r?$)", _weight_in, text)
    if (delimiter := delimiter_of(text)) not in text[:100_000]:
        delimiter = " "
    if delimiter == "\t":
        # Even SNAP's files have the odd line with a space for its tab.
        text = re.sub(r"(?m)^\d+ +\d+( +[\d.]+)?(?= *\r?$)", lambda line: "\t".join(line[0].split()), text)
    grid = text_grid(path, text, delimiter)
    if delimiter == " " and len(set(grid.cells.count(axis=1)) - {1}) > 2:
        raise FileError(path, "its lines differ in length; if it is an adjacency list, end its name in .adjlist")
    return under_header(path, grid, _NAMES)


def _weight_in(attributes: re.Match[str]) -> str:
    """NetworkX ends each line with the edge's attributes."""
    if others := set(re.findall(r"'([^']*)':", attributes[1])) - {"weight"}:
        note(f"left out the edges' {listing(sorted(others))}; only one named 'weight' is used")
    return found[1] if (found := re.search(r"'weight': (?:np\.\w+\()?([^,)]+)", attributes[1])) else "1"


def _as_matrix(table: Table) -> Any:
    rows, columns = table.frame.shape
    if columns < 3 or not 0 <= columns - rows <= 2 or None not in (table.find(*SOURCES), table.find(*TARGETS)):
        return None
    try:
        matrix = from_table(table)
    except InputError:
        return None
    # A header that is not repeated down the side may be that of a short edge list.
    labelled = isinstance(matrix, pd.DataFrame) and columns == rows + 1 and not table.numeric_headings[0]
    return matrix if labelled or is_adjacency(np.asarray(matrix)) else None


def _edges(table: Table) -> tuple[Table, str]:
    first = table.columns[0]
    ends = [name for name in table.columns if find_column([name], WEIGHTS) is None]
    stored = first in ("", "Unnamed: 0", *table.labels) and len(ends) > 2 and not find_column([first], _NAMES)
    if headed := stored and table.frame.iloc[:, 0].is_unique:
        table = replace(table, frame=table.frame.iloc[:, 1:])
    if len(table.columns) < 2:
        raise FileError(table.path, "an edge list needs two columns, for the two ends of each edge")
    source, target, weight = table.find(*SOURCES), table.find(*TARGETS), table.find(*WEIGHTS)
    if source is None or target is None:
        if not headed and table.header_row is not None and _starts_with_an_edge(table):
            names = ["source", "target", "weight", *range(4, len(table.columns) + 1)]
            table = table.headless(names[: len(table.columns)])
            if (weight := table.find("weight")) and (table.frame.weight.isna() & table.frame.target.notna()).any():
                warn(
                    f"{table.path}: only some lines have a third cell, which is taken as a weight; if it is a second "
                    "neighbour, end the file's name in .adjlist"
                )
        table.distinct_columns()
        source, target = table.columns[:2]
    columns, used = {"source": table.text(source), "target": table.text(target)}, [source, target]
    if weight is not None and weight not in used:
        columns["weight"], used = table.numbers(weight), [*used, weight]
    alone = columns["source"][columns["target"].isna()].dropna()
    if len(odd := alone[alone.str.contains(r"\S[\s,;|]+\S")]):
        warn(f"{table.path}, {table.place(int(odd.index[0]))}: {odd.iloc[0]!r} is taken as one node with no edge")
    if spare := [name for name in table.columns if name and name not in used]:
        if "weight" in columns:
            note(f"{table.path}: left out the columns {listing(spare)}")
        else:
            warn(f"{table.path}: ignored the columns {listing(spare)}; only one named 'weight' is used")
    return replace(table, frame=pd.DataFrame(columns)), f"the columns {listing(used)}"


def _starts_with_an_edge(table: Table) -> bool:
    first, ends, numeric = table.columns, table.frame.iloc[:, :2], table.numeric_headings
    if len(ends) and any(looks_numeric(cells).all() for _, cells in table.frame.iloc[:50, ~numeric].items()):
        return False
    if not numeric.any() and len(ends) and not ends.isin(first[:2].tolist()).any(axis=None):
        warn(f"{table.path}: took {listing(first[:2])} for an edge; if that line is a header, make it source,target")
    return True
