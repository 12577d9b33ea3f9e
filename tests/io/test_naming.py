"""What rows are called, and which of them a known value is about. All tables are simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asknext import AsknextWarning, Clusters, Features, InputError, Labels, Predictions, backtest, select
from asknext.problem.known import as_table

N = 24
RNG = np.random.default_rng(0)
TRUTH = np.where(np.arange(N) % 2, "odd", "even")
POINTS = pd.DataFrame({"a": RNG.normal(size=N) + 6 * (np.arange(N) % 2), "b": RNG.normal(size=N)}).round(2)
# Every one of these is also the position of another row.
IDS = (np.arange(N) + 7) % N
ROWS = [2, 5, 8, 11]
KINDS = {
    "features": "features t.csv",
    "features of named columns": "features t.csv --columns a,b",
    "clusters": "clusters t.csv --components 2",
    "clusters of named columns": "clusters t.csv --components 2 --columns a,b",
    "predictions": "predictions t.csv --figure accuracy --of model",
}
BUILDERS = {
    "features": Features,
    "clusters": lambda table: Clusters(table, components=2),
    "predictions": lambda table: Predictions(table, "accuracy", of="model"),
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
every_model = pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)


def table(**first):
    return pd.concat([pd.DataFrame(first), POINTS], axis=1).assign(model=TRUTH)


def known(**columns):
    return pd.DataFrame({name: np.asarray(cells)[ROWS] for name, cells in columns.items()}).assign(value=TRUTH[ROWS])


def told(done):
    return np.flatnonzero(done.table.known).tolist()


def export(tasks, answers):
    def annotation(worker, answer):
        result = {"from_name": "value", "type": "choices", "value": {"choices": [answer]}}
        return {"completed_by": worker, "result": [result]}

    return json.dumps(
        [
            {"id": number + 1, "data": data, "annotations": [annotation(*each) for each in enumerate(said)]}
            for number, (data, said) in enumerate(zip(tasks, answers, strict=True))
        ]
    )


@every_kind
def test_every_command_names_the_rows_alike_and_as_typed(run, kind):
    names = ["007", "NA", "1e3", "2024-01-02", *(f"{each:04}" for each in IDS[4:])]
    values = known(question_id=names, remark=["fine"] * N)
    done = run(f"predict {kind} --known k.csv", t_csv=table(question_id=names), k_csv=values)
    assert (done.table.item.tolist(), told(done)) == (names, ROWS)


@every_kind
def test_an_identifier_overrules_positions_in_a_file(run, kind):
    values = known(item=np.arange(N)[::-1], doc_id=IDS)
    done = run(f"predict {kind} --known k.csv", t_csv=table(doc_id=IDS), k_csv=values)
    assert (done.table.item.tolist(), told(done)) == (list(map(str, IDS)), ROWS)


@every_model
def test_every_model_names_the_rows_alike(build):
    model = build(table(doc_id=IDS))
    assert model.items.tolist() == IDS.tolist()
    by_id = known(doc_id=IDS).set_index("doc_id")
    forms = by_id.reset_index(), by_id.value, by_id.assign(note="x"), known(item=np.arange(N)[::-1], DocId=IDS)
    for values in (*forms, known(position=np.arange(N)), pd.Series(TRUTH, model.items).iloc[ROWS]):
        assert model.condition(values).known.index.tolist() == ROWS


@every_model
def test_only_rows_without_names_have_a_range(build):
    counted = table(doc_id=np.arange(N))
    assert isinstance(build(table()).items, pd.RangeIndex)
    for named in counted, counted.set_index("doc_id"), table()[1:]:
        assert not isinstance(build(named).items, pd.RangeIndex)


@every_kind
@pytest.mark.parametrize("first", [{}, {"item": np.arange(N)}])
def test_only_files_without_names_have_a_range(run, kind, first, monkeypatch):
    seen = []
    monkeypatch.setattr("asknext.cli.job.Job.check_places", lambda _, model: seen.append(model.items))
    run(f"select {kind} -k 0", t_csv=table(**first))
    assert isinstance(seen[0], pd.RangeIndex) == (not first)


@pytest.mark.parametrize(
    ("first", "key"),
    [
        ({"name": [f"n{n}" for n in IDS], "doc_id": IDS, "id": IDS + 1}, "id"),
        ({"Unnamed: 0": np.arange(N), "doc_id": IDS}, "doc_id"),
        ({"file": [f"{'folder/' * 8}{n}.png" for n in IDS]}, "file"),
        ({"text": [f"message {n}" for n in IDS]}, None),
        ({"day": pd.date_range("2024-01-01", periods=N).astype(str)}, None),
        ({"price": [f"${n}.50" for n in IDS]}, None),
        ({"refractive_idx": IDS / 7}, None),
        ({"store_id": IDS % 3}, None),
    ],
)
def test_which_column_names_the_rows(first, key):
    found = Predictions(table(**first), "accuracy", of="model").items
    assert found.tolist() == list(first.get(key, range(N)))


def test_predictions_that_all_differ_are_no_names(run):
    answers = pd.DataFrame({"said": ["Paris", "Rome", "Oslo"], "confidence": [0.9, 0.5, 0.7]})
    assert Predictions(answers, "accuracy", of="said").items.tolist() == [0, 1, 2]
    assert set(run("select predictions t.csv --figure accuracy --of said -k 3", t_csv=answers).table.item) == set("012")


@pytest.mark.parametrize("names", [IDS, [f"see ticket {n}" for n in IDS]])
def test_a_shared_column_matches_under_any_heading(run, names):
    files = {"t_csv": table().assign(ticket=names), "k_csv": known(ticket=names)}
    for kind in KINDS["features of named columns"], KINDS["predictions"]:
        assert told(run(f"predict {kind} --known k.csv", **files)) == ROWS


def test_a_crowd_is_matched_by_its_own_heading(run):
    answers = pd.DataFrame({"ticket": np.tile(IDS + 1, 2), "worker": np.repeat(["p", "q"], N), "answer": [*TRUTH] * 2})
    files = {"t_csv": answers, "k_csv": known(item=np.arange(N), ticket=IDS + 1)}
    done = run("predict labels t.csv --item-column ticket --known k.csv", **files)
    assert done.table.query("known").item.tolist() == list(map(str, IDS[ROWS] + 1))
    model = Labels(answers.rename(columns={"ticket": "task_id"})).condition(known(task_id=IDS + 1, id=np.arange(N)))
    assert model.items[model.known.index].tolist() == (IDS[ROWS] + 1).tolist()


def test_values_do_not_go_by_position_against_the_evidence(run):
    command = f"predict {KINDS['predictions']} --known k.csv"
    assert "the table has no such column" in run(command, t_csv=table(), k_csv=known(doc_id=IDS)).error
    assert (
        "line 2: there is no doc_id '109'" in run(command, t_csv=table(doc_id=IDS), k_csv=known(doc_id=IDS + 100)).error
    )
    assert "in several rows" in run(command, t_csv=table(site=IDS % 4), k_csv=known(site=IDS % 4)).error


def test_two_identifiers_that_disagree():
    model = Features(table(id=IDS + 100, doc_id=IDS))
    with pytest.raises(InputError, match="item '109' and 'doc_id' '4' are different rows"):
        model.condition(known(item=IDS + 100, doc_id=IDS[::-1]))


def test_a_stored_index_of_the_values_is_no_identifier(run):
    files = {"t_csv": table().to_csv(), "k_csv": known(item=np.arange(N)).to_csv()}
    assert told(run("predict features t.csv --known k.csv", **files)) == ROWS


@pytest.mark.parametrize("key", ["id", "doc_id"])
def test_a_task_s_own_id_wins_over_its_number(run, key):
    tasks = export([{key: int(each)} for each in IDS[ROWS]], TRUTH[ROWS, None])
    assert told(run("predict features t.csv --known k.json", t_csv=table(**{key: IDS}), k_json=tasks)) == ROWS
    assert run("predict features t.csv --known k.json", t_csv=table()).status == 2


def test_a_short_export_has_lost_the_task_s_id(run):
    texts = [f"message {n}" for n in range(N)]
    short = known(id=np.arange(N), annotation_id=np.arange(N), annotator=[1] * N, text=texts)
    command = "predict features t.csv --known k.csv"
    assert told(run(command, t_csv=table(id=IDS, text=texts), k_csv=short)) == ROWS
    assert "no column is named" in run(command, k_csv=short.drop(columns="text")).error


def test_a_crowd_s_tasks_go_by_their_own_ids(run):
    crowd = export([{"id": int(each)} for each in IDS], np.c_[TRUTH, TRUTH])
    numbers = np.arange(N) + 1
    for values in known(id=IDS), known(item=numbers).assign(reason="chosen"):
        found = run("predict labels t.json --known k.csv", t_json=crowd, k_csv=values).table
        assert found.query("known").item.tolist() == list(map(str, IDS[ROWS]))


TWICE = table(doc_id=np.arange(N) % (N // 2), filter=np.repeat(["strict", "loose"], N // 2))


def test_an_identifier_once_for_each_filter(run):
    done = run(f"select {KINDS['predictions']} -k 4 --sheet s.csv", t_csv=TWICE)
    assert "each of the 12 values in column 'doc_id' is in 2 rows, one for each 'filter'" in done.err
    assert "Predictions: 'model', 'a', 'b'." in done.err
    assert {"doc_id", "filter"} <= set(pd.read_csv("s.csv").columns)
    command = f"predict {KINDS['predictions']} --known k.csv"
    assert told(run(command, k_csv=TWICE.loc[[3, 16], ["doc_id", "filter"]].assign(value="odd"))) == [3, 16]
    assert "'doc_id' '2' is in several rows" in run(command, k_csv=known(doc_id=TWICE.doc_id)).error
    assert "cannot tell whether" in run(command, k_csv=known(item=TWICE.doc_id)).error


def test_an_id_that_repeats(run):
    epochs, command = TWICE.rename(columns={"doc_id": "id"}), f"select {KINDS['predictions']} -k 4"
    assert "line 14: each of the 12 values in column 'id'" in run(command, t_csv=epochs).error
    done = run(command, t_csv=epochs.assign(sample_id=[f"s{n}" for n in range(N)]))
    assert ("column 'id' is in 2 rows" in done.err, done.table.item.str.startswith("s").all()) == (True, True)


STORED = Path(__file__).parent / "unstamped"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("predictions", "predictions"),
        ("clusters", "clusters"),
        ("clusters-columns", "clusters of named columns"),
        ("features", "features"),
        ("python", "features"),
    ],
)
def test_files_without_stamps_land_on_their_rows(run, name, kind):
    """They were written by e8523e7. The value of each row says whether its position is odd."""
    files = {"t_csv": (STORED / "table.csv").read_text(), "k_csv": (STORED / f"{name}.csv").read_text()}
    found = run(f"predict {KINDS[kind]} --known k.csv", **files).table.query("known")
    assert found.estimate.tolist() == TRUTH[found.index].tolist()
    assert len(found) == 8


@every_kind
def test_a_new_plan_goes_by_the_identifier(run, kind):
    plan = run(f"select {kind} -k 6", t_csv=table(doc_id=IDS)).table
    filled = plan.assign(value=pd.Series(TRUTH, IDS.astype(str))[plan.item].array)
    for values in filled, filled[["item", "value", "asknext_stamp"]]:
        done = run(f"predict {kind} --known k.csv", t_csv=table(doc_id=IDS)[::-1], k_csv=values)
        assert (set(done.table.query("known").item), "taken as" in done.err) == (set(plan.item), False)


def test_each_row_of_joined_sheets_is_read_by_its_own_stamp():
    model = Predictions(table(doc_id=IDS), "accuracy", of="model")
    old, new = known(item=np.arange(N))[:2].assign(reason="chosen"), known(item=IDS)[2:].assign(asknext_stamp="w")
    assert as_table(new, model.catalogue).item.tolist() == IDS[ROWS[2:]].tolist()
    with pytest.warns(AsknextWarning, match="taken as positions"):
        found = as_table(pd.concat([old, new]), model.catalogue)
    assert as_table(found, model.catalogue).item.tolist() == IDS[ROWS].tolist()


def test_a_sheet_s_own_columns_say_how_it_counts():
    model = Features(table(doc_id=IDS))
    for item in IDS, np.arange(N):
        assert model.condition(known(item=item, a=POINTS.a).assign(reason="chosen")).known.index.tolist() == ROWS


def test_a_further_run_stays_one():
    model = Features(table(doc_id=IDS), formula="a", numeric=True, replicates=2)
    sheet = pd.DataFrame({"item": ["2", "2 #2"], "doc_id": IDS[2], "value": [1.0, 2.0]})
    assert model.condition(sheet).known.index.tolist() == [2, N + 2]


@every_model
def test_values_by_position_never_move_in_silence(build):
    by_position, model = pd.Series(TRUTH)[ROWS], build(table(doc_id=IDS))
    for values in by_position, known(item=np.arange(N)):
        with pytest.raises(InputError, match="cannot tell whether the items are the table's 'doc_id' or positions"):
            model.condition(values)
    with pytest.warns(AsknextWarning, match="are taken as the table's 'doc_id'"):
        assert model.condition(dict(zip(IDS[ROWS], TRUTH[ROWS], strict=True))).known.index.tolist() == ROWS
    with pytest.warns(AsknextWarning, match="taken as positions"):
        assert build(table(doc_id=IDS + 100)).condition(by_position).known.index.tolist() == ROWS


def test_picks_that_could_be_taken_for_positions():
    with pytest.warns(AsknextWarning, match="the picks are values of 'doc_id'"):
        select(BUILDERS["predictions"](table(doc_id=IDS)), 8)
    for quiet in table(doc_id=IDS).set_index("doc_id"), table(id=IDS), table(doc_id=IDS + 100):
        select(BUILDERS["predictions"](quiet), 8)


@pytest.mark.filterwarnings("ignore:until labels", "ignore:the picks are")
def test_the_table_of_items_is_matched_alike(run):
    required = np.isin(np.arange(N), ROWS)
    terms = pd.DataFrame({"doc_id": IDS, "required": required})[::-1]
    done = run("select features t.csv --items i.csv -k 4", t_csv=table(doc_id=IDS), i_csv=terms)
    assert set(done.table.item) == set(map(str, IDS[ROWS]))
    assert "no such column" in run("select features t.csv --items i.csv -k 4", t_csv=table()).error
    for items in terms.assign(doc_id=terms.doc_id + 1).reset_index(drop=True), pd.DataFrame({"required": required}):
        assert set(select(Features(table(doc_id=IDS + 1)), 4, items=items).items) == set(IDS[ROWS] + 1)


@pytest.mark.filterwarnings("ignore:until labels")
@pytest.mark.parametrize("kind", ["features", "predictions"])
def test_a_backtest_keeps_to_the_names(kind):
    truth = pd.DataFrame({"doc_id": IDS, "value": TRUTH})
    named = backtest(BUILDERS[kind](table(doc_id=IDS)), truth, 6, repeats=2)
    counted = backtest(BUILDERS[kind](table()), pd.Series(TRUTH), 6, repeats=2)
    pd.testing.assert_frame_equal(named.to_frame(), counted.to_frame())
