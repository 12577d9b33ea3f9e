"""Files as people save them, and as they get them wrong."""

import io
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from oracles import grid, numeric_crowd

from asknext.io import write
from asknext.io.tables import read_table

TABLE, TRUTH = numeric_crowd(np.random.default_rng(0), 8, 4, 3)
CLEAN = TABLE.to_csv(index=False)
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")
PREDICT = "predict ratings --draws 20"
COVARIANCE = "a,b,c\n2,1,0\n1,2,1\n0,1,2\n"


def binary(save):
    save(buffer := io.BytesIO())
    return buffer.getvalue()


def wide():
    return TABLE.pivot(index="item", columns="worker", values="answer").assign(idle=np.nan).reset_index()


SAVED = {
    "semicolons and decimal commas": ("a.csv", EUROPEAN),
    "tabs": ("a.tsv", TABLE.to_csv(index=False, sep="\t")),
    "UTF-16 with tabs": ("a.txt", TABLE.to_csv(index=False, sep="\t", decimal=",").encode("utf-16")),
    "quoted decimal commas": ("a.csv", TABLE.to_csv(index=False, decimal=",")),
    "old Mac line ends": ("a.csv", CLEAN.replace("\n", "\r")),
    "spaces": ("a.csv", CLEAN.replace(",", " , ")),
    "a title with commas": ("a.csv", "Estimates, round 1, final\n\n" + CLEAN),
    "Excel's hint": ("a.csv", "sep=;\n" + EUROPEAN),
    "an index and trailing commas": ("a.csv", TABLE.to_csv().replace("\n", ",,\n")),
    "Crowd-Kit's names": ("a.csv", CLEAN.replace("item,worker,answer", "task,worker,label")),
    "shuffled": ("a.csv", TABLE.sample(frac=1, random_state=0)[["answer", "item", "worker"]]),
    "all at once": ("a.csv", "\ufeffSurvey;;\r\n;;\r\n" + EUROPEAN.replace("item", "ITEM").replace("\n", "\r\n;;\r\n")),
    "workbook": ("a.xlsx", binary(lambda f: TABLE.to_excel(f, index=False, startrow=2, startcol=1, engine="openpyxl"))),
    "Parquet": ("a.parquet", binary(TABLE.to_parquet)),
    "wide": ("a.csv --wide", wide()),
    "wide and European": ("a.csv --wide", "Survey\n" + wide().to_csv(index=False, sep=";", decimal=",", na_rep="NA")),
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_give_the_clean_result(run, form):
    arguments, content = SAVED[form]
    found = run(f"{PREDICT} {arguments}", **{arguments.split()[0].replace(".", "_"): content}).table
    pd.testing.assert_frame_equal(found, run(f"{PREDICT} clean.csv", clean_csv=CLEAN).table)


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["1,234.5", "7"], ",", [1234.5, 7]),
        (["1.234,5", "1.234"], ";", [1234.5, 1234]),
        (["1,234", "2"], ";", [1.234, 2]),
        (["1 234,5", "−2"], "\t", [1234.5, -2]),
        (["1.25", "1.234"], ";", [1.25, 1.234]),
        (["1,5E-03", "+2"], ";", [0.0015, 2]),
    ],
)
def test_numbers_as_typed(tmp_path, cells, delimiter, expected):
    (path := tmp_path / "a.csv").write_text(f"i{delimiter}x\n" + "".join(f'a{delimiter}"{cell}"\n' for cell in cells))
    assert read_table(path).numbers("x").tolist() == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("item,worker,answer\na,u,1\n\nb,u,many\n", ["line 4", "'many'", "'answer'"]),
        ('item,worker,answer\n"a\nb",u,1\nb,u,inf\n', ["line 4", "'inf'"]),
        ("item,worker,answer\na,u,1e999\n", ["line 2", "finite"]),
        ('item,worker,answer\na,u,"1,234"\n', ["line 2", "thousands"]),
        ("item;worker;answer\na;u;1,5\nb;u;2,5\nc;u;1.5\n", ["line 4", "decimal mark"]),
        ("item,worker,answer\na,u,1\nb,u,2,5\n", ["line 3", "more cells"]),
        ("item,worker,answer\na,u,1,5\nb,u,2,5\n", ["line 2", "more cells"]),
        ('item,worker,answer\na,u,1\n"b,u,2\n', ["line 3", "quotation"]),
        ("item,worker,answer\n,u,1\n", ["line 2", "blank"]),
        ("item,worker,guess\na,u,1\n", ["--answer-column", "'guess'"]),
        ("item,worker,answer,answer\na,u,1,2\n", ["2 columns"]),
        ("item,worker,answer\n", ["no answers"]),
        ("", ["empty"]),
        ("item,worker,answer\né,u,1\n".encode("cp1252"), ["line 2", "UTF-8"]),
    ],
)
def test_bad_tables_name_the_file_line_and_cause(run, content, words):
    message = run(f"{PREDICT} a.csv", a_csv=content).error
    assert all(word in message for word in ["a.csv", *words]), message


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "parquet"])
def test_identifiers_survive_a_round_trip(run, suffix):
    names = ["007", "7", "1e3", "NA", "2024-01-02", "=1+1", "<b>é", "[red]x", "-5", "@home"]
    answers = pd.DataFrame({"item": names * 2, "worker": ["u"] * 10 + ["v"] * 10, "answer": np.arange(20) % 7})
    assert run(f"select ratings a.csv --draws 20 -k 10 -o plan.{suffix}", a_csv=answers).status == 0
    plan = read_table(Path(f"plan.{suffix}")).frame
    assert sorted(plan.item) == sorted(names)
    write.write_table(plan.assign(value=range(10)), Path(f"known.{suffix}"))
    assert run(f"{PREDICT} a.csv --known known.{suffix} -o out.parquet").status == 0
    assert pd.read_parquet("out.parquet").set_index("item").estimate[plan.item].tolist() == list(range(10))
    if suffix == "xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook("plan.xlsx").active["B"]} == {"s"}
    if suffix == "csv":
        assert ",'=1+1," in Path("plan.csv").read_text()


@pytest.mark.parametrize(
    "known", ["a,4\n", "site;reading\na;4,0\n", "value,item\n4,a\n", ",0\na,4\n", "Gold\n\nItem,Note,Value\na,,4\n"]
)
def test_known_values_in_any_layout(run, known):
    table = run("predict covariance c.csv --known k.csv", c_csv=COVARIANCE, k_csv=known).table
    assert table.estimate.tolist() == pytest.approx([4, 2, 0])


@pytest.mark.parametrize(
    ("option", "content", "words"),
    [
        ("known", "item,value\na,1\nB,2\n", ["line 3", "'B'", "nearest is 'b'"]),
        ("known", "z,1\n", ["line 1", "'z'"]),
        ("known", "item,value\na,1\na,2\n", ["line 3", "'a'", "two different"]),
        ("known", "rank,item,gain\n1,a,2\n", ["column named 'value'"]),
        ("items", "item,cost\na,1\nb,-2\n", ["line 3", "-2", "'cost'"]),
        ("items", "item,weight\na,-1\n", ["line 2", "'weight'"]),
        ("items", "item,allowed\na,perhaps\n", ["line 2", "'perhaps'"]),
        ("items", "item,allowed,required\nb,1,0\na,no,yes\n", ["line 3", "required but"]),
        ("items", "item,cost\na,1\na,2\n", ["line 3", "twice"]),
        ("mean", "item,value\na,1\n", ["no finite value for item 'b'"]),
    ],
)
def test_bad_side_tables(run, option, content, words):
    message = run(f"select covariance c.csv -k 1 --{option} s.csv", c_csv=COVARIANCE, s_csv=content).error
    assert all(word in message for word in ["s.csv", *words]), message


def test_blank_values_are_pending_and_noise_comes_from_the_items(run):
    files = {"c_csv": COVARIANCE, "k_csv": "item,value\nb,\na,3\n", "i_csv": "item,noise\na,1\n"}
    assert run("select covariance c.csv -k 1 --known k.csv", **files).table.item.tolist() == ["c"]
    table = run("predict covariance c.csv --known k.csv --items i.csv").table
    assert (table.estimate.tolist(), table.known.tolist()) == (pytest.approx([2, 1, 0]), [True, False, False])


MATRIX = grid(3)
FRAME = pd.DataFrame(MATRIX.toarray())
MATRICES = {
    "m_mtx": binary(lambda f: scipy.io.mmwrite(f, MATRIX, symmetry="symmetric")),
    "dense_mtx": binary(lambda f: scipy.io.mmwrite(f, MATRIX.toarray())),
    "m_npy": binary(lambda f: np.save(f, MATRIX.toarray())),
    "m_npz": binary(lambda f: sp.save_npz(f, MATRIX)),
    "dense_npz": binary(lambda f: np.savez(f, MATRIX.toarray())),
    "bare_csv": FRAME.to_csv(index=False, header=False),
    "headed_csv": FRAME.to_csv(index=False, sep=";", decimal=","),
    "indexed_csv": FRAME.to_csv(header=False),
    "labelled_csv": FRAME[::-1].to_csv(),
}


@pytest.mark.parametrize("name", MATRICES)
def test_matrix_formats(run, name):
    table = run(f"predict precision {name.replace('_', '.')}", **{name: MATRICES[name]}).table
    assert table.item.tolist() == list("012345678")
    assert table.sd.to_numpy() ** 2 == pytest.approx(np.linalg.inv(MATRIX.toarray()).diagonal())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("m_csv", "1,-1\n-1,1\n", "singular"),
        ("m_csv", "1,2\n2,1\n", "indefinite"),
        ("m_csv", "1,0.5\n0,1\n", "asymmetric"),
        ("m_mtx", "%%MatrixMarket matrix coordinate real general\n1000000000 1000000000 1\n1 1 1\n", "GB"),
        ("m_mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 x\n", "line 3"),
        ("m_npy", binary(lambda f: np.save(f, np.array([{}]))), "cannot be read"),
        ("m_xlsx", "not a workbook", "cannot be read"),
    ],
)
def test_bad_matrices(run, name, content, cause):
    message = run(f"select precision {name.replace('_', '.')} -k 1", **{name: content}).error
    assert cause in message
    assert name.replace("_", ".") in message


def test_outputs_never_destroy_inputs(run):
    assert "is an input" in run("select covariance c.csv -k 1 -o ./c.csv", c_csv=COVARIANCE).error
    assert "No such file" in run("select covariance absent.csv -k 1").error
    assert "must end in" in run("select covariance c.csv -k 1 -o plan.doc").error
    assert Path("c.csv").read_text() == COVARIANCE


@pytest.mark.parametrize(("accident", "status"), [(OSError(28, os.strerror(28)), 2), (KeyboardInterrupt(), 130)])
def test_a_failed_write_leaves_the_old_file(run, monkeypatch, accident, status):
    def half_write(frame, path):
        path.write_text("half")
        raise accident

    monkeypatch.setitem(write.WRITERS, ".csv", half_write)
    assert run("select covariance c.csv -k 1 -o plan.csv", c_csv=COVARIANCE, plan_csv="old").status == status
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"c.csv": COVARIANCE, "plan.csv": "old"}


def test_worker_stats_are_written(run):
    run(f"{PREDICT} a.csv --worker-stats w.csv", a_csv=CLEAN)
    assert pd.read_csv("w.csv").set_index("worker").answers.to_dict() == TABLE.worker.value_counts().to_dict()


def test_a_criterion_that_does_not_exist_lists_those_that_do(run):
    assert "'cramer-rao'" in run("select covariance c.csv -k 1 --criterion best", c_csv=COVARIANCE).error
