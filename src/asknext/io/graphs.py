"""Edge lists, GraphML, GML, Matrix Market, and tables of features."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import scipy.io

from asknext.data.naming import find_column
from asknext.data.network import SOURCES, TARGETS, WEIGHTS, Network, as_network
from asknext.io.cells import looks_numeric
from asknext.io.files import FileError, parsing, read_text
from asknext.io.grids import TEXT, delimiter_of, text_grid
from asknext.io.matrices import require_room
from asknext.io.tables import Table, read_table, under_header
from asknext.support.errors import listing, warn

_NAMES = (*SOURCES, *TARGETS, *WEIGHTS)


def read_network(path: Path) -> Network:
    suffix = path.suffix.lower()
    if suffix in (".graphml", ".xml", ".gml"):
        with parsing(path, "GML" if suffix == ".gml" else "GraphML"):
            return _named(_gml(path) if suffix == ".gml" else _graphml(path))
    if suffix == ".mtx":
        with parsing(path, "Matrix Market"):
            require_room(*scipy.io.mminfo(path)[:3:2])
            return as_network(scipy.io.mmread(path, spmatrix=False))
    table = _edge_table(path)
    with table.blame():
        return as_network(table.frame)


def _graphml(path: Path) -> Any:
    import networkx
    from defusedxml import ElementTree

    # NetworkX would expand entities, so it only sees what the safe parser has accepted.
    return networkx.parse_graphml(
        ElementTree.tostring(ElementTree.parse(path).getroot(), "unicode"), force_multigraph=True
    )


def _gml(path: Path) -> Any:
    import networkx

    # Real files repeat edges without declaring it.
    text = re.sub(r"\bmultigraph\s+[01]\b", "", read_text(path))
    return networkx.parse_gml(re.sub(r"(?m)^\s*graph\s*\[", r"\g<0> multigraph 1 ", text, count=1), label="id")


def _named(graph: Any) -> Network:
    """Nodes go by their name or label if all have a different one, and otherwise by their id."""
    names = {node: str(node) for node in graph}
    for attribute in ("label", "name"):
        given = {node: str(name) for node, name in graph.nodes(data=attribute) if name is not None}
        names = given if len(set(given.values())) == len(names) else names
    rows = [(names[a], names[b], data.get(find_column(data, WEIGHTS), 1.0)) for a, b, data in graph.edges(data=True)]
    alone = [(name, None, 1.0) for name in names.values()]
    network = as_network(pd.DataFrame([*rows, *alone], columns=["source", "target", "weight"]))
    return network.described_by({names[node]: attributes for node, attributes in graph.nodes(data=True)})


def _edge_table(path: Path) -> Table:
    if path.suffix.lower() in (".xlsx", ".xlsm", ".parquet", ".pq", ".json"):
        table = read_table(path, _NAMES)
    else:
        text = re.sub(r"(?m)^(?:#(?=\s|#|$)|%).*", "", read_text(path))
        if (delimiter := delimiter_of(text)) not in text[:100_000]:
            delimiter = " "
        table = under_header(path, text_grid(path, text, delimiter), _NAMES)
    if len(table.columns) < 2:
        raise FileError(path, "an edge list needs two columns, for the two ends of each edge")
    source, target, weight = table.find(*SOURCES), table.find(*TARGETS), table.find(*WEIGHTS)
    if source is None or target is None:
        if table.header_row is not None and _starts_with_an_edge(table):
            table = table.headless(["source", "target", "weight", *range(3, len(table.columns))][: len(table.columns)])
            weight = table.find("weight")
        table.distinct_columns()
        source, target = table.columns[:2]
    columns = {"source": table.text(source), "target": table.text(target)}
    if weight is not None and weight not in (source, target):
        columns["weight"] = table.numbers(weight)
    elif spare := [name for name in table.columns if name and name not in (source, target)]:
        warn(f"{path}: ignored the columns {listing(spare)}; name a column 'weight' to use it as the edges' weights")
    return replace(table, frame=pd.DataFrame(columns))


def _starts_with_an_edge(table: Table) -> bool:
    first, ends = pd.Series(table.columns, dtype=TEXT), table.frame.iloc[:, :2]
    numeric = looks_numeric(first)
    if any(
        not is_number and looks_numeric(table.frame.iloc[:50, c]).all()
        for c, is_number in enumerate(numeric)
        if len(ends)
    ):
        return False
    if not numeric.any() and len(ends) and not ends.isin(first[:2].tolist()).any(axis=None):
        warn(f"{table.path}: took {listing(first[:2])} for an edge; if that line is a header, make it source,target")
    return True
