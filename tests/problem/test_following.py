"""Values land on the rows that they were made for, or are refused. All tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from oracles import random_covariance

import asknext
from asknext import Clusters, Features, GaussianField, Graph, InputError, Predictions, select

pytestmark = pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
STAMP = "asknext_stamp"


def day(seed, size=60):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"a": rng.normal(size=size).round(3) + 4 * (np.arange(size) % 2), "b": rng.normal(size=size)})
    return table.assign(text=[f"ticket {number}" for number in rng.permutation(10**5)[:size]])


KINDS = {
    "predictions": lambda table: Predictions(table, "share", positive="x"),
    "features": Features,
    "clusters": Clusters,
}
MONDAY = day(0)
NAMED = MONDAY.set_axis([f"t{number}" for number in range(60)])


def filled(model, table, show=()):
    sheet = select(model, 10).sheet(show)
    return sheet.assign(value=np.where(table.a[sheet.item] > 2, "x", "y"))


def known_texts(model, table):
    return set(table.text.iloc[model.known.index])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("change", ["sorted", "cut", "prepended"])
def test_values_follow_rows_that_go_by_position(kind, change):
    sheet = filled(KINDS[kind](MONDAY), MONDAY)
    spare = MONDAY.index.difference(sheet.item)[:20]
    parts = {"sorted": [MONDAY.sort_values("b")], "cut": [MONDAY.drop(spare)], "prepended": [day(1), MONDAY]}[change]
    table = pd.concat(parts, ignore_index=True)
    model = KINDS[kind](table).condition(sheet)
    assert known_texts(model, table) == set(MONDAY.text[sheet.item])
    assert (
        model.outcome.spelt(model.known.value).tolist() == np.where(table.a[model.known.index] > 2, "x", "y").tolist()
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "index", [MONDAY.index, pd.Index([*range(1, 61)]), NAMED.index], ids=["none", "count", "names"]
)
def test_another_days_table_is_refused_with_or_without_stamps(kind, index):
    monday, tuesday = MONDAY.set_axis(index), KINDS[kind](day(1).set_axis(index))
    with pytest.raises(InputError, match="its rows are not the same"):
        tuesday.condition(filled(KINDS[kind](monday), monday))
    with pytest.raises(InputError, match="column 'text' differs from the table's in 10 rows"):
        tuesday.condition(filled(KINDS[kind](monday), monday, ["text"]).drop(columns=STAMP))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("index", [pd.Index([*range(60)]), NAMED.index], ids=["count", "names"])
def test_named_rows_may_gain_a_column_and_have_a_cell_corrected(kind, index):
    table = MONDAY.set_axis(index)
    sheet = filled(KINDS[kind](table), table)
    table = table.assign(c=table.a * 2).sort_values("b")
    table.loc[sheet.item[0], ["text", "b"]] = "corrected", 0.5
    model = KINDS[kind](table).condition(sheet)
    assert set(model.items[model.known.index]) == set(sheet.item)


def test_rows_that_look_alike_are_not_guessed_at():
    table = pd.DataFrame({"m": np.random.default_rng(0).integers(2, size=500)})
    sheet = select(Predictions(table, "accuracy", of="m"), 3).sheet().assign(value=1)
    for other, change in (table[1:], "it had 500 rows, and has 499"), (table.sort_values("m"), "in another order"):
        with pytest.raises(InputError, match=change):
            Predictions(other.reset_index(drop=True), "accuracy", of="m").condition(sheet)


def test_a_table_that_has_lost_the_column_needs_another_to_vouch_for_it():
    sheet = filled(Features(MONDAY), MONDAY, ["b"])
    other = Features(MONDAY.drop(columns="text"))
    assert len(other.condition(sheet).known) == len(other.condition(sheet[["item", "value"]]).known) == 10
    with pytest.raises(InputError, match="lacks a column"):
        other.condition(sheet.drop(columns="b"))


def test_without_stamps_a_shift_of_a_few_rows_shows_and_an_edit_does_no_harm():
    values = pd.DataFrame({"item": range(0, 58, 2), "text": MONDAY.text[:58:2].to_numpy(), "value": "x"})
    edited = values.assign(text=values.text.str.upper().mask(values.index == 3, "spam, I think"))
    assert len(Features(MONDAY).condition(edited).known) == 29
    with pytest.raises(InputError, match="as for item '56'"):
        Features(MONDAY.drop(55).reset_index(drop=True)).condition(values)


def test_stamps_that_were_damaged_or_left_behind_by_a_sort_are_refused():
    sheet = filled(model := Features(MONDAY), MONDAY)
    with pytest.raises(InputError, match="only some of the sheet's columns sorted"):
        model.condition(sheet.assign(**{STAMP: sheet[STAMP].to_numpy()[::-1]}))
    with pytest.raises(InputError, match="is damaged"):
        model.condition(sheet.assign(**{STAMP: sheet[STAMP].str[:-1]}))


def test_a_matrix_without_names_may_be_reordered_or_amended_but_not_replaced():
    rng = np.random.default_rng(0)
    sigma, other = (random_covariance(30, rng) for _ in range(2))
    links, order = np.abs(sigma), rng.permutation(30)
    for model_of, matrix in (GaussianField.from_covariance, sigma), (lambda each: Graph(each, numeric=True), links):
        sheet = select(model_of(matrix), 6).sheet().assign(value=lambda rows: rows.item / 10)
        known = model_of(matrix[np.ix_(order, order)]).condition(sheet).known
        assert known.value.tolist() == pytest.approx(order[known.index] / 10)
        amended = matrix + 0.01 * np.outer(*[np.isin(range(30), sheet.item[:2])] * 2)
        assert set(model_of(amended).condition(sheet).known.index) == set(sheet.item)
        with pytest.raises(InputError, match="its rows are not the same"):
            model_of(other if matrix is sigma else np.abs(other)).condition(sheet)


def test_a_rank_that_is_worked_out_afresh_moves_no_value():
    table = pd.DataFrame(
        {
            "rank": np.random.default_rng(0).permutation(60) * 10,
            "text": MONDAY.text.replace(MONDAY.text[0], MONDAY.text[1]),
        }
    )
    for index in NAMED.index, MONDAY.index:
        sheet = select(KINDS["predictions"](table.set_axis(index)), 20).sheet(["text"]).assign(value="x")
        sheet = sheet[~sheet.item.isin([0, 1])]
        model = KINDS["predictions"](table.assign(rank=(table["rank"] + 10) % 600).set_axis(index))
        assert set(model.items[model.condition(sheet).known.index]) == set(sheet.item)


def test_a_blank_cell_or_a_rare_class_does_not_hide_a_change():
    rng = np.random.default_rng(0)
    monday, tuesday = (pd.DataFrame({"m": np.where(rng.random(400) < 0.2, "spam", "ham")}) for _ in range(2))
    gappy = monday.mask(monday.index.to_series() == 7)
    for then, now in (
        (monday.rename("q{}".format), tuesday.rename("q{}".format)),
        (gappy, gappy[::-1].set_axis(gappy.index)),
    ):
        sheet = select(Predictions(then, "accuracy", of="m"), 80).sheet().assign(value="ham")
        with pytest.raises(InputError, match="the table has changed"):
            Predictions(now, "accuracy", of="m").condition(sheet)


def test_a_correlation_or_a_wide_crowd_without_names_is_refused_once_reordered(run):
    rng = np.random.default_rng(0)
    matrix, order = np.corrcoef(rng.normal(size=(30, 60))), rng.permutation(30)
    sheet = select(GaussianField.from_covariance(matrix), 8).sheet().assign(value=0.0)
    with pytest.raises(InputError, match="the table has changed"):
        GaussianField.from_covariance(matrix[np.ix_(order, order)]).condition(sheet)
    wide = pd.DataFrame(rng.choice(["x", "y"], (30, 4)), columns=list("abcd"))
    run("select labels w.csv --wide -k 8 --sheet s.csv", w_csv=wide)
    command, done = "predict labels w.csv --wide --known k.csv", pd.read_csv("s.csv").assign(value="x")
    assert run(command, w_csv=wide.assign(e="y"), k_csv=done).table.known.sum() == 8
    assert "the table has changed" in run(command, w_csv=wide.iloc[order]).err


def test_a_code_may_be_declared_missing_between_rounds():
    table = MONDAY[["a"]].mask(MONDAY[["b"]].to_numpy() > 0.8, -7).assign(c=MONDAY.b.round())
    sheet = select(Features(table), 30).sheet([]).assign(value=["x", "y"] * 15)
    assert (table.a[sheet.item] == -7).any()
    assert set(Features(table, missing=-7).condition(sheet).known.index) == set(sheet.item)


def test_a_neighbour_in_a_sorted_table_does_not_pass_for_the_row():
    table = day(0, 400).drop(columns="text").sort_values("b", ignore_index=True)[["b"]]
    sheet, later = (
        select(Features(table), 20).sheet().query("item > 0").assign(value="x"),
        table[1:].reset_index(drop=True),
    )
    assert set(Features(later).condition(sheet).known.index) == set(sheet.item - 1)
    unstamped = sheet.drop(columns=STAMP).query("item < 399")
    assert len(Features(table).condition(unstamped.round(2)).known) == len(unstamped)
    with pytest.raises(InputError, match="column 'b' differs"):
        Features(later).condition(unstamped)


def unnamed(kind, order):
    rng = np.random.default_rng(0)
    sigma = random_covariance(12, rng)
    rows, fields = rng.multivariate_normal(np.zeros(12), sigma, 300)[:, order], rng.uniform(1, 3, (12, 2))[order]
    sigma = sigma[np.ix_(order, order)]
    return {
        "draws": lambda: asknext.Draws(rows),
        "history": lambda: asknext.Sensors(rows),
        "mixture": lambda: asknext.MixtureField([1], [np.zeros(12)], [sigma]),
        "markov": lambda: asknext.MarkovField([((at,), each) for at, each in enumerate(fields)]),
        "potts": lambda: asknext.MarkovField.potts(np.abs(sigma), 2),
    }[kind]()


@pytest.mark.parametrize("kind", ["draws", "history", "mixture", "markov", "potts"])
def test_values_follow_columns_and_variables_without_names(kind):
    order = np.roll(np.arange(12), 5)
    sheet = select(unnamed(kind, np.arange(12)), 4).sheet().assign(value=[0, 1, 1, 0])
    assert set(order[unnamed(kind, order).condition(sheet).known.index]) == set(sheet.item.astype(int))
