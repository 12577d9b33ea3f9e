"""`predict --new` on long inputs: in parts, in chunks and on a cluster."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toy_encoder import messages

from asknext.io import chunks, new_rows, parts, streams, telling_rows
from asknext.io.write import write_table
from asknext.models.features import later

SIZE = 300
COMMAND = "predict features pool.csv --known known.csv --numeric"


def table(size, seed):
    rng = np.random.default_rng(seed)
    columns = {
        "id": [f"{number:04}" for number in range(size)],
        "a": rng.integers(10, 99, size).astype(str),
        "b": rng.normal(size=size).round(3).astype(str),
        "code": rng.choice(["007", "7", "x"], size),
        "vector": [json.dumps(each) for each in rng.normal(size=(size, 3)).round(2).tolist()],
        "remark": rng.choice(['two\nlines, "quoted"', "=1+1", "1.50"], size),
    }
    return pd.DataFrame(columns, dtype=object)


POOL, NEW = table(60, 0).drop(columns="remark"), table(SIZE, 1)
# Far from the first rows, each of these would make a chunk look unlike the whole.
NEW.loc[100:199, "code"], NEW.loc[100:219, ["b", "vector"]], NEW.loc[:250, "remark"] = "007", None, None
NEW.loc[160, "a"], NEW.loc[230, "b"], NEW.loc[270, "remark"] = "12.5", "-999", "é"


@pytest.fixture
def predict(run, monkeypatch):
    monkeypatch.setattr(later, "CHUNK", 50)
    known = POOL[["id"]].assign(value=POOL.a.astype(float) / 20 + (POOL.code == "007") - 3)[:12]
    return lambda words, **files: run(f"{COMMAND} {words}", **{"pool_csv": POOL, "known_csv": known} | files)


@pytest.fixture
def stream(monkeypatch):
    """From the call on, a few hundred rows are a long table."""

    def start():
        for module, limits in {
            chunks: {"_WHOLE_BYTES": 0, "_PIECE_CHARACTERS": 3000},
            parts: {"_CHUNK_ROWS": 70},
            new_rows: {"_HELD_ROWS": 0, "_MOST_STEPS": 1, "FIRST_ROWS": 30},
            telling_rows: {"FIRST_ROWS": 30, "_FIRST_CELLS": 20},
        }.items():
            for name, limit in limits.items():
                monkeypatch.setattr(module, name, limit)

    return start


def in_parts(frame, suffix="csv", cuts=(0, 3, 100, 100, 200, 201, SIZE)):
    Path("new").mkdir()
    for number, part in enumerate((frame[start:stop] for start, stop in pairwise(cuts)), 7):
        path = f"new/part-{number}.{suffix}"
        part.to_csv(path, index=False) if suffix == "csv" else part.to_parquet(path, index=False)


def test_the_result_does_not_depend_on_the_cuts(predict, stream):
    whole = predict("--new new.csv --show all", new_csv=NEW)
    assert whole.table["item"].tolist() == NEW.id.tolist() and "took -999 for a gap, 1 time" in whole.err
    in_parts(NEW)
    for name, text in {"_SUCCESS": "", ".part-1.csv": "a\n1\n", "part-0.csv": "", "part-99.csv": "\n"}.items():
        Path("new", name).write_text(text)
    assert predict("--new new --show all").out == whole.out
    stream()
    for source in "new", "new.csv":
        found = predict(f"--new {source} --show all")
        assert found.out == whole.out
        assert found.err.count("took -999") == 1 and "Predicted 300 new rows" in found.err


def test_parquet_parts_may_differ_in_their_types(predict, stream):
    frame = NEW.assign(a=np.arange(SIZE), b=NEW.b.astype(float), vector=NEW.vector.map(json.loads, "ignore"))
    frame = frame.assign(big=pd.array([None, *range(2**60, 2**60 + SIZE - 1)], "Int64"), blob=b"\xff")
    frame.to_parquet("new.parquet")
    in_parts(frame, "parquet")
    frame[200:201].astype({"a": "int32", "b": object}).rename(columns=str.upper).to_parquet("new/part-11.parquet")
    assert not predict("--new new.parquet --show all -o whole.parquet").status
    stream()
    assert "left out the columns 'blob'" in predict("--new new --show all -o parts.parquet").err
    pd.testing.assert_frame_equal(found := pd.read_parquet("parts.parquet"), pd.read_parquet("whole.parquet"))
    assert found.big.iloc[-1] == 2**60 + SIZE - 2


@pytest.mark.parametrize(
    ("heading", "late", "said"),
    [
        ("doc_id", "0120", "'0120' in column 'doc_id' is listed twice"),
        ("doc_id", None, "'doc_id' is blank in at least 1 row"),
        ("name", "no name, but a sentence that is far too long for one", ""),
    ],
)
def test_a_late_fault_in_the_names_numbers_every_row(predict, stream, heading, late, said):
    in_parts(NEW.assign(id=NEW.id.mask(NEW.index == 240, late)).rename(columns={"id": heading}))
    stream()
    found = predict("--new new")
    assert found.table["item"].tolist() == list(map(str, range(SIZE)))
    assert not said or found.err.count(said) == 1


def test_units_and_totals_are_those_of_the_whole_file(predict, stream):
    units, total = pd.DataFrame({"a": ["kg"], "b": "m"}), pd.DataFrame({"id": ["Total"], "a": "9", "b": "9"})
    text = pd.concat([units, NEW, total])[list(NEW)].to_csv(index=False, sep=";").replace(";", "; ")
    stream()
    found = predict("--new new.csv", new_csv=f"sep=;\nA title\n{text}".encode("utf-16"))
    assert found.table["item"].tolist() == NEW.id.tolist()
    assert found.err.count("left out") == 3 and f"line {text.count(chr(10)) + 2}: left out as a summary" in found.err


def test_a_semicolon_in_a_part_of_texts_is_no_delimiter(run):
    texts, truth = messages(60)
    in_parts(pd.DataFrame({"text": ["a plain one", "another", "rain; wind", "snow"]}), cuts=(0, 2, 4))
    files = {"pool_csv": texts[["text"]], "known_csv": pd.DataFrame({"item": range(20), "value": list(truth[:20])})}
    found = run("predict features pool.csv --known known.csv --encoder words --new new --show text", **files)
    assert found.table.text[2] == "rain; wind"


def test_a_fault_names_its_part_and_leaves_the_old_output(predict, stream):
    stream()
    in_parts(NEW.assign(remark="x", vector=NEW.vector.mask(NEW.index == 290, "[1.5, 2]")))
    found = predict("--new new -o out.csv", out_csv="earlier")
    assert "new, part-12.csv, line 91: '[1.5, 2]' in column 'vector' is not 3 long" in found.error
    assert Path("out.csv").read_text() == "earlier" and not list(Path().glob(".asknext*"))
    for name in "b", "id", "remark":
        NEW[3:100].drop(columns=name).to_csv("new/part-8.csv", index=False)
        assert f"part-8.csv: this part has no column {name!r}" in predict("--new new --show remark").error


def test_an_output_among_the_parts_is_not_one(predict):
    in_parts(NEW[:5], cuts=(0, 5))
    for _ in range(2):
        assert "Predicted 5 new rows" in predict("--new new --show all -o new/out.csv").err
    assert "left out 'out.csv', which holds estimates" in predict("--new new").err
    assert "this is an input" in predict("--new new -o new/part-7.csv").error


def test_refusals_come_before_the_work(predict, monkeypatch):
    monkeypatch.setattr(streams, "_WORKSHEET_ROWS", 99)
    assert "holds 99 rows, and not 300" in predict("--new new.csv -o out.xlsx", new_csv=NEW).error
    assert "new.csv: there are no new rows" in predict("--new new.csv", new_csv=NEW[:0]).error
    assert "name them with --new" in predict("--jobs 2").error


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "parquet", "xlsx"])
def test_chunks_are_written_as_the_whole_table_is(tmp_path, suffix):
    frame = pd.DataFrame({"n": [1.5, 2, None], "text": ["a", "=b", "é"], "tags": [None, [], ["x", "y"]]})
    write_table(frame, whole := tmp_path / f"whole.{suffix}")
    streams.write_chunks((frame[at : at + 1] for at in range(3)), cut := tmp_path / f"cut.{suffix}")
    if read := {"parquet": pd.read_parquet, "xlsx": pd.read_excel}.get(suffix):
        pd.testing.assert_frame_equal(read(cut), read(whole))
    else:
        assert cut.read_bytes() == whole.read_bytes()


def test_a_cluster_gives_the_same_table_warnings_and_errors(predict, stream, client):
    stream()
    in_parts(NEW.assign(a=NEW.a.mask(NEW.index > 120, "0")))
    positive = POOL[["id"]].assign(value=POOL.a.astype(float) - 9)[:12]
    here, there = "--new new --formula a", f"--scheduler {client.scheduler.address}"
    alone = predict(here, known_csv=positive)
    assert predict(f"{here} {there}", known_csv=positive) == alone
    assert len(alone.table) == SIZE and alone.err.count("would be negative") == 1
    NEW[201:].assign(code=NEW.code.mask(NEW.index == 202, "new")).to_csv("new/part-12.csv", index=False)
    found = predict(f"{here}+code {there} -o out.csv")
    assert "new, part-12.csv, line 3: 'new' in column 'code' is not one of the levels" in found.error


def test_a_manifest_beside_parquet_parts_is_no_part(predict):
    Path("parts").mkdir()
    NEW.to_parquet("parts/a.parquet")
    Path("parts/manifest.csv").write_text("file,rows\na.parquet,300\n")
    done = predict("--new parts")
    assert (len(done.table), "left out 'manifest.csv'" in done.err) == (SIZE, True), done.err


def test_large_whole_numbers_survive_a_later_change_of_another_type(tmp_path):
    big = pd.array([2**60 + 1, None], "Int64")
    frames = [pd.DataFrame({"big": big, "tags": tags}) for tags in ([None, None], [["a"], ["b"]])]
    streams.write_chunks(frames, tmp_path / "out.parquet")
    found = pd.read_parquet(tmp_path / "out.parquet")
    assert (found.big.dropna().tolist(), list(found.tags[3])) == ([2**60 + 1] * 2, ["b"])
