"""Rows of a pool, and the rows of a table to label."""

import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_worker
from sklearn.mixture import GaussianMixture

from asknext import AsknextWarning, Clusters, InputError, select, select_rows
from asknext.io import chunks, pools
from asknext.mixtures import fit_mixture
from asknext.rows import selection

CENTRES = np.array([[0, 0], [4, 0], [0, 5]])
RNG = np.random.default_rng(0)
GROUP = RNG.choice(3, 3000, p=[0.5, 0.3, 0.2])
POOL = pd.DataFrame(CENTRES[GROUP] + RNG.normal(size=(3000, 2)), columns=["x", "y"]).round(4)


def test_a_fit_to_herded_rows_is_nearly_the_fit_to_the_pool():
    def likelihood(rows):
        return GaussianMixture(3, covariance_type="diag", means_init=CENTRES, tol=1e-7).fit(POOL.iloc[rows]).score(POOL)

    chosen, best = select_rows(POOL, 100), likelihood(slice(None))
    assert (len(chosen.mixture.weights), len(set(chosen.rows))) == (3, 100)
    at_random = np.mean([best - likelihood(slice(start, start + 100)) for start in range(0, 500, 100)])
    assert best - likelihood(chosen.rows) < 0.05 * at_random


def test_awkward_columns_are_handled_and_carried_through(run):
    table = POOL[:400].assign(
        id=np.arange(400), same=7, flag=GROUP[:400] % 2, code=[f"0{n}" for n in range(400)], row="=a"
    )
    table.loc[::7, "x"] = np.nan
    done = run("rows p.csv -k 30 --components 2-3 -o out.parquet", p_csv=table)
    found = pd.read_parquet("out.parquet")
    assert "Columns: 'x', 'y', 'flag'." in done.err
    assert list(found.columns) == ["rank", "row", "x", "y", "id", "same", "flag", "code", "pool_row"]
    assert found.code.tolist() == table.code[found.row].tolist()
    assert "line 3: 'many'" in run("rows p.csv -k 1", p_csv="x,y\n1,2\n3,many\n4,5\n6,1\n").error
    assert "the columns are" in run("rows p.csv -k 1 --columns z").error


def test_limits():
    assert not select_rows(POOL, 0).rows
    with pytest.warns(AsknextWarning, match="only 6 rows"):
        assert sorted(select_rows(np.repeat([[0.0], [1.0]], 3, axis=0), 9).rows) == list(range(6))
    with pytest.raises(InputError, match="only with"):
        select_rows(POOL, 5, pilot=3)


@pytest.mark.parametrize("criterion", ["disagreement", "batch-disagreement", "entropy-fall"])
def test_the_closed_loop_reports_each_round_and_warns(run, criterion):
    command = f"rows p.csv -k 50 --criterion {criterion} --pilot 30 --batch 12 --components 2-4 --sweeps 100"
    done = run(f"{command} --stop-entropy 0", p_csv=POOL)
    assert done.table.row.nunique() == 50
    assert [line.split()[0] for line in done.err.splitlines() if "rows: entropy" in line] == ["30", "42", "50"]
    assert "not a fair sample" in done.err
    assert len(run(f"{command} --stop-entropy 5").table) == 30


@pytest.fixture
def streaming(monkeypatch):
    monkeypatch.setattr(pools, "CHUNK_ROWS", 700)
    monkeypatch.setattr(chunks, "_WHOLE_BYTES", 0)
    monkeypatch.setattr(chunks, "_PIECE_CHARACTERS", 9999)
    monkeypatch.setattr(selection, "_CANDIDATES", 1000)
    monkeypatch.setattr(selection, "_FITTED", 800)


def test_streamed_files_give_the_rows_of_the_frame(tmp_path, streaming):
    POOL.to_parquet(tmp_path / "p.parquet")
    (tmp_path / "p.csv").write_text("\ufeffTitle\n" + POOL.to_csv(sep=";", decimal=",", index=False))
    POOL.to_csv(tmp_path / "bare.csv", index=False, header=False)
    expected = select_rows(POOL, 60, components=3).rows
    for name in "p.parquet", "p.csv", "bare.csv":
        assert select_rows(tmp_path / name, 60, components=3).rows == expected
    assert POOL.iloc[expected].mean().to_numpy() == pytest.approx(POOL.mean().to_numpy(), abs=0.05)


def test_too_few_rows_to_herd_cover_the_table_and_promise_no_fit():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(6), [150, 100, 50, 20, 20, 20])
    table = 3 * rng.normal(size=(6, 20))[group] + rng.normal(size=(360, 20))
    with pytest.warns(AsknextWarning, match="these 9 are spread over"):
        chosen = select_rows(table, 9)
    assert (chosen.criterion, set(group[chosen.rows])) == ("covering", set(range(6)))
    assert "fit" not in chosen.summary()
    assert select_rows(table, 9, criterion="covering").rows == chosen.rows


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning", "ignore:Port 8787")
def test_a_cluster_gives_the_same_rows(run, tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "_FITTED", 800)
    (tmp_path / "pool").mkdir()
    for number in range(3):
        POOL[1000 * number : 1000 * (number + 1)].to_parquet(tmp_path / "pool" / f"{number}.parquet")
    command = "rows pool -k 40 --components 3"
    alone = run(command).table
    assert alone[["x", "y"]].to_numpy() == pytest.approx(POOL.iloc[alone.row].to_numpy())
    assert run(f"{command} --jobs 2").table.equals(alone)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster, Client(cluster) as client:
        assert run(f"{command} --scheduler {cluster.scheduler_address}").table.equals(alone)
        (tmp_path / "pool" / "3.parquet").write_text("broken")
        with pytest.raises(InputError, match=r"3\.parquet"):
            select_rows(tmp_path / "pool", 5, client=client)


def _with_worker(partition):
    return partition.assign(worker=f"at {get_worker().name}")


def test_each_partition_is_a_task_for_the_workers(monkeypatch, client):
    monkeypatch.setattr(selection, "_CANDIDATES", 1000)
    monkeypatch.setattr(selection, "_FITTED", 800)
    frame = dd.from_pandas(POOL.assign(n=np.arange(3000.0) + 0.5), npartitions=8).query("n > 500")[["x", "y"]]
    expected = select_rows(POOL[500:], 40, components=3).rows
    assert select_rows(frame, 40, components=3).rows == expected
    # Outside a worker, this frame cannot be computed.
    placed = frame.map_partitions(_with_worker, meta=POOL[:0].assign(worker=""))
    chosen = select_rows(placed, 40, components=3, client=client)
    assert chosen.rows == expected
    assert chosen.to_frame().worker.nunique() == 2
    assert select_rows(client.persist(frame), 40, components=3).rows == expected


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert '".[dask]"' in run("rows p.csv -k 1 --jobs 2", p_csv=POOL).error


@pytest.mark.filterwarnings("ignore:until labels")
def test_labels_name_the_clusters_and_a_class_may_span_several():
    truth, model = pd.Series(np.array(["a", "b", "b"])[GROUP[:600]]), Clusters(POOL[:600])
    picks = select(model, 3).items
    assert sorted(GROUP[picks]) == [0, 1, 2]
    table = model.condition(truth[picks]).predict()
    assert (table.estimate == truth).mean() > 0.96
    assert 0.8 < table.probability.mean() < 0.98


@pytest.mark.parametrize("components", [np.int64(2), np.array([2])])
def test_numpys_integers_count_components(components):
    points = np.r_[0:10, 50:60][:, None] + np.random.default_rng(0).random((20, 1))
    assert Clusters(points, components=components).condition({0: "a", 19: "b"}).predict().estimate[
        [5, 15]
    ].tolist() == ["a", "b"]
    assert len(select_rows(points, 10, components=components).mixture.weights) == 2
    assert len(fit_mixture(points, components).weights) == 2
    with pytest.raises(InputError, match="whole number"):
        Clusters(points, components=2.5)


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl", "frame"])
def test_vectors_in_cells_are_their_columns(run, monkeypatch, form):
    monkeypatch.setattr(pools, "CHUNK_ROWS", 200)
    # Vectors are held in single precision. The last chunk has none.
    plain = (POOL[:600] * 64).round().div(64).assign(z=RNG.normal(size=600).round(3))[["z", "x", "y"]]
    plain.loc[400:, ["x", "y"]] = np.nan
    table = plain[["z"]].assign(place=pd.Series(plain[["x", "y"]][:400].to_numpy().tolist()), text="a")
    table.to_csv("p.csv", index=False), table.to_parquet("p.parquet")
    table.to_json("p.jsonl", orient="records", lines=True)
    found = select_rows(table if form == "frame" else f"p.{form}", 30, components=2)
    assert list(found.rows) == list(select_rows(plain, 30, components=2).rows)
    assert found.columns == ["z", "place[0]", "place[1]"]
    assert list(found.to_frame()) == ["rank", "row", "z", "place", "text"]


def test_vectors_alone_and_faulty_ones(run, monkeypatch):
    table = pd.DataFrame({"n": range(300), "place": POOL[:300].to_numpy().tolist()})
    command = "rows p.csv -k 20 --components 2"
    for options in "", " --columns place":
        assert "Columns: 'place[0]', 'place[1]'." in run(command + options, p_csv=table).err
    cut = table.assign(place=table.place.mask(table.n == 5, "[0.5, ..., 1.5]"))
    assert "line 7: '[0.5, ..., 1.5]' in column 'place' was cut short" in run(command, p_csv=cut).error
    monkeypatch.setattr(pools, "CHUNK_ROWS", 200)
    with pytest.raises(InputError, match="not a vector 2 long"):
        select_rows(table.assign(place=[*table.place[:200], *[[0.5, 1.5, 2.5]] * 100]), 20)
