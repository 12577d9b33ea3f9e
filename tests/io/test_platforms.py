"""Each platform's export of the same answers gives the plain table's result."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asknext import AsknextWarning, InputError, Labels, read_answers

ITEM, WORKER = np.divmod(np.arange(24), 3)
CAT = (ITEM % 2 == 0) ^ (np.arange(24) % 7 == 3)
PLAIN = pd.DataFrame({"item": ITEM, "worker": [f"w{n}" for n in WORKER], "answer": np.where(CAT, "cat", "dog")})
TURK = pd.DataFrame({"HITId": ITEM, "WorkerId": PLAIN.worker, "AssignmentStatus": "Approved"})
SHORT = pd.DataFrame({"annotation_id": range(24), "annotator": PLAIN.worker, "id": ITEM, "question": "Cat?"})


def studio(kind, value, **more):
    def annotation(row):
        result = {"from_name": "pet", "type": kind, "value": value(row.answer), **more}
        return {"completed_by": row.worker, "result": [{"type": "relation"}, result]}

    tasks = PLAIN.groupby("item")
    return json.dumps(
        [{"id": 50 + n, "data": {"n": n}, "annotations": list(map(annotation, rows.itertuples()))} for n, rows in tasks]
    )


def form(answer):
    return json.dumps([{"pet": {"cat": answer == "cat", "dog": answer == "dog"}, "comment": "fine"}])


EXPORTS = {
    "radio buttons": (TURK.assign(**{"Answer.cat.on": CAT, "Answer.dog.on": ~CAT}), "cat"),
    "a lone box": (TURK.assign(**{"Answer.is_cat.on": CAT}), "true"),
    "a form's JSON": (TURK.assign(**{"Answer.taskAnswers": PLAIN.answer.map(form)}), "cat"),
    "pipes": (TURK.assign(**{"Answer.pet": np.where(CAT, np.where(WORKER, "a|b", "b|a"), "c")}), "a+b"),
    "short": (SHORT.assign(answer="A reply", pet=PLAIN.answer), "cat"),
    "short taxonomy": (SHORT.assign(pet=[json.dumps([{"taxonomy": [["A", a]]}]) for a in PLAIN.answer]), "A > cat"),
    "short ratings": (SHORT.assign(rating=[json.dumps([{"rating": 1 + 4 * int(cat)}]) for cat in CAT]), "5"),
    "intervals": (PLAIN.assign(answer=np.where(CAT, "[0, 10]", "[10, 20]")), "[0, 10]"),
    "a bar in a name": (TURK.assign(**{"Answer.pet": np.where(CAT, "a|b", "c")}), "a|b"),
    "short with notes": (SHORT.assign(sentiment=PLAIN.answer, notes=PLAIN.worker), "cat"),
    "lists": (PLAIN.assign(answer=[str([each]) for each in PLAIN.answer]), "cat"),
    "taxonomy": (studio("taxonomy", lambda answer: {"taxonomy": [["A", answer]]}), "A > cat"),
    "pairs": (studio("pairwise", lambda answer: {"selected": {"cat": "left", "dog": "right"}[answer]}), "left"),
}


@pytest.mark.filterwarnings("ignore:with no true label")
@pytest.mark.parametrize("export", EXPORTS)
def test_exports(run, export):
    content, cat = EXPORTS[export]
    expected = run("predict labels plain.csv", plain_csv=PLAIN).table
    name, options = ("e.json", "--item-column n") if isinstance(content, str) else ("e.csv", "")
    done = run(f"predict labels {name} {options}", **{name.replace(".", "_"): content})
    assert done.table.item.equals(expected.item)
    assert done.table[f"p_{cat}"].to_numpy() == pytest.approx(expected.p_cat.to_numpy())
    assert "Read 8 items and 3 workers" in done.err
    frames = [read_answers(name, item="n" if options else None)[0], *([] if options else [pd.read_csv(name)])]
    for frame in frames:
        assert Labels(frame).predict()[f"p_{cat}"].to_numpy() == pytest.approx(expected.p_cat.to_numpy())


def test_a_unanimous_question_in_a_short_export_is_named(run):
    done = run("predict labels e.csv", e_csv=SHORT.assign(pet=PLAIN.answer, indoors="yes"))
    assert "took 'question', 'indoors' for the tasks' data" in done.err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (studio("choices", lambda answer: {"rle": [1], "format": "rle", "choices": [answer]}), "'rle'"),
        (studio("choices", lambda answer: {"choices": [answer]}, item_index=0), "each item in a task's list"),
        (
            PLAIN.assign(answer='{"label": "cat", "score": 1}').to_json(orient="records"),
            "row 1: column 'answer' holds a record",
        ),
    ],
    ids=["regions", "lists of items", "records"],
)
def test_structures_that_are_not_one_answer(run, content, cause):
    assert cause in run("predict labels e.json", e_json=content).error


def test_a_file_for_each_annotator_and_a_row_of_lists(run):
    expected = run("predict labels plain.csv", plain_csv=PLAIN).out
    for name, rows in PLAIN.groupby("worker"):
        rows[["item", "answer"]].set_axis(["photo", "pet"], axis=1).to_csv(f"{name}.csv", index=False)
        rows.assign(worker="admin").to_excel(f"{name}.xlsx", index=False)
    for suffix in "csv", "xlsx":
        assert run(f"predict labels w0.{suffix} w1.{suffix} w2.{suffix}").out == expected
    for name, rows in PLAIN.groupby("worker"):
        rows[["answer", "item"]].to_csv(f"{name}.txt", index=False, header=False)
        rows.assign(image=[f"{name} photo {n}" for n in range(8)]).to_json(f"{name}.json", orient="records")
    assert run("predict labels w0.txt w1.txt w2.txt").out == expected
    assert "have other 'image'" in run("predict labels w0.json w1.json").err
    assert "w1.csv, line 3" in run("predict labels w0.csv w1.csv", w1_csv="item,answer\n1,cat\n,dog\n").error
    PLAIN.groupby("item").agg(list).reset_index().to_parquet("lists.parquet")
    assert run("predict labels lists.parquet").out == expected


def test_rejected_work_and_gold_in_python(tmp_path):
    export = PLAIN.set_axis(["INPUT:url", "ASSIGNMENT:worker_id", "OUTPUT:pet"], axis=1)
    export["ASSIGNMENT:status"] = np.where(WORKER == 0, "REJECTED", "APPROVED")
    with pytest.warns(AsknextWarning, match="left out 8 assignments"):
        assert Labels(export).workers.tolist() == ["w1", "w2"]
    export[WORKER > 0].assign(**{"GOLDEN:pet": pd.Series({4: "dog"})}).to_csv(tmp_path / "t.tsv", sep="\t", index=False)
    with pytest.warns(AsknextWarning, match="gold answers"):
        assert read_answers(tmp_path / "t.tsv")[1].to_dict("records") == [{"item": "1", "value": "dog"}]
    Path(tmp_path / "odd.csv").write_text("item,who,label\n1,a,b\n")
    with pytest.raises(InputError, match="as worker="):
        read_answers(tmp_path / "odd.csv")


def test_wide_tables(run):
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(30, 3)), columns=list("abc"))
    expected = run("predict labels w.csv --wide", w_csv=table.reset_index(names="item")).out
    assert run("predict labels w.csv --wide", w_csv=table).out == expected
    done = run("predict labels w.csv --wide", w_csv=table.assign(split=["train", "test"] * 15, gold=1))
    assert (done.out, "'split', 'gold' is not taken" in done.err) == (expected, True)
    assert "kind predictions" in run("predict labels w.csv --wide", w_csv=table.assign(c=np.arange(30) / 31)).error
