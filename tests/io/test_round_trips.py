"""A table written in any supported way reads back the same."""

import json
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io

from asknext.io.graphs import read_graph
from asknext.io.tables import read_table
from asknext.io.write import WRITERS, write_table

NAMES = [
    "007",
    "NA",
    "1e5",
    "=1+1",
    "a,b",
    "a;b",
    'say "hi"',
    "two\nlines",
    "é",
    "日本",
    "2024-01-02",
    "-3",
    "#x",
    "a|b",
]


def random_table(rng):
    rows = int(rng.integers(3, len(NAMES)))
    numbers = (rng.normal(size=(rows, 2)) * 10.0 ** rng.integers(-3, 7, (rows, 2))).round(5)
    numbers[1:][rng.random((rows - 1, 2)) < 0.2] = np.nan
    return pd.DataFrame({"item": rng.permutation(NAMES)[:rows], "a": numbers[:, 0], "b": numbers[:, 1]})


def packed(table, path):
    with pa.output_stream(path) as stream:
        stream.write(table.to_csv(index=False).encode())


def in_parts(table, path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for row in range(len(table)):
        table[row : row + 1].to_parquet(path / f"part.{row}.parquet", index=False)


def titled(table, path):
    path.write_text("Survey of 2024\r\n\r\n" + table.to_csv(sep=";", decimal=",", index=False), "utf-16", newline="")


WAYS = {f"ours{suffix}": write_table for suffix in WRITERS}
WAYS |= {f"t.csv{suffix}": packed for suffix in (".gz", ".bz2", ".zst", ".lz4")}
WAYS |= {
    "parts.parquet": in_parts,
    "titled.csv": titled,
    "t.txt": lambda table, path: table.to_csv(path, sep="|", index=False, na_rep="NA"),
    "t.tsv": lambda table, path: table.to_csv(path, sep="\t", decimal=",", index=False, encoding="utf-8-sig"),
    "t.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "lines.json": lambda table, path: table.to_json(path, orient="records", lines=True, force_ascii=False),
    "indexed.parquet": lambda table, path: table.set_index("item").to_parquet(path),
    "decimal.parquet": lambda table, path: table.assign(
        a=table.a.map(lambda number: Decimal(f"{number:.5f}"), na_action="ignore")
    ).to_parquet(path),
}


@pytest.mark.parametrize("way", WAYS)
def test_tables(way, tmp_path):
    for seed in range(12):
        table, path = random_table(np.random.default_rng(seed)), tmp_path / f"{seed}{way}"
        WAYS[way](table, path)
        found = read_table(path)
        assert (list(found.columns), found.text("item").tolist()) == (["item", "a", "b"], table.item.tolist()), seed
        assert found.matrix(["a", "b"]) == pytest.approx(table[["a", "b"]].to_numpy(), rel=1e-9, nan_ok=True), seed


GRAPHS = {
    "g.graphml": nx.write_graphml,
    "g.graphml.gz": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "g.gml": nx.write_gml,
    "g.net": nx.write_pajek,
    "g.txt": nx.write_edgelist,
    "g.txt.gz": nx.write_weighted_edgelist,
    "g.json": lambda graph, path: path.write_text(json.dumps(nx.node_link_data(graph, edges="links"))),
    "indexed.csv": lambda graph, path: nx.to_pandas_edgelist(graph, "u", "v").to_csv(path),
    "matrix.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "bare.csv": lambda graph, path: np.savetxt(path, nx.to_numpy_array(graph, sorted(graph)), delimiter=","),
    "g.mtx": lambda graph, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(graph, sorted(graph))),
    "g.adjlist": nx.write_adjlist,
}


@pytest.mark.parametrize("way", GRAPHS)
def test_graphs(way, tmp_path):
    for seed in range(6):
        graph, rng = nx.connected_watts_strogatz_graph(5 + seed, 3, 0.5, seed=seed), np.random.default_rng(seed)
        for *_, data in graph.edges(data=True):
            data["weight"] = 1.0 if "adjlist" in way else float(rng.choice([1e-5, 0.25, 3]))
        GRAPHS[way](graph, path := tmp_path / f"{seed}{way}")
        (nodes, adjacency, _), _ = read_graph(path)
        assert adjacency.toarray() == pytest.approx(nx.to_numpy_array(graph, list(map(int, nodes)))), seed
