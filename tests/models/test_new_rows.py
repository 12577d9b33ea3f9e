import pickle
import subprocess
import sys
from functools import cached_property

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from toy_encoder import TOPICS, messages

from asknext import AsknextWarning, Features, InputError
from asknext.examples.sets import EXAMPLES
from asknext.inference.novelty import UNFAMILIAR, Novelty
from asknext.models.features import formula, later
from asknext.models.features.model import predictor_of

pytestmark = pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")


def mixed(size=120):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(900, size=size), "D")
    columns = {
        "a": rng.lognormal(size=size),
        "gap": np.where(rng.random(size) < 0.1, np.nan, rng.normal(size=size)),
        "wood": rng.choice(["oak", "ash", "3"], size),
        "store": rng.integers(5, size=size),
        "day": days.strftime("%d/%m/%Y"),
        "tags": [["p", "q", "r"][:count] for count in rng.integers(2, 4, size=size)],
        "vector": list(rng.normal(size=(size, 5))),
        "grade": pd.Categorical(rng.choice(["low", "mid", "high"], size), ["low", "mid", "high"], ordered=True),
        "lon": rng.random(size),
        "lat": rng.random(size),
        "notes": messages(size)[0].text,
    }
    return pd.DataFrame(columns)


TABLE = mixed()
Y = np.log(TABLE.a) + (TABLE.wood == "oak") + TABLE.lon
CASES = {
    "classes": (TABLE, {}, Y > 1),
    "one class": (TABLE, {}, Y > -9),
    "numbers": (TABLE, {"numeric": True}, np.exp(Y)),
    "logarithms": (TABLE[["lon", "lat"]], {"numeric": True, "log": True}, np.exp(Y)),
    "texts": (
        TABLE[["notes"]],
        {"encoder": "words", "classes": {k: v[0] for k, v in TOPICS.items()}},
        messages(120)[1],
    ),
    "array": (np.random.default_rng(0).normal(size=(120, 60)), {}, Y > 1),
    "sparse": (sp.random_array((120, 900), density=0.05, rng=0).tocsr(), {}, Y > 1),
    "formula": (TABLE, {"numeric": True, "formula": "scale(a)*wood + bs(lon, df=4) + C(store) + day + grade"}, Y),
    "logistic": (TABLE, {"formula": "center(a) + poly(lat, 2)"}, Y > 1),
}


@pytest.mark.parametrize("case", CASES)
def test_an_unlabelled_row_gets_the_same_estimate_as_a_new_one(case):
    table, options, truth = CASES[case]
    model = Features(table, **options).condition(truth[:50])
    before = model.predict()
    for rows in slice(60, None), slice(70, 71):
        new, own = model.predict(table[rows]), before[rows]
        assert not new.pop("unfamiliar").any()
        pd.testing.assert_frame_equal(new.set_axis(own.index), own, atol=1e-4)
    pd.testing.assert_frame_equal(model.predict(), before, check_exact=True)


def test_a_new_row_is_read_as_the_pool_was():
    model = Features(TABLE).condition((Y > 1)[:50])
    row = TABLE[(TABLE.day.str[:2] < "13") & (TABLE.day.str[:2] != TABLE.day.str[3:5]) & (TABLE.wood == "3")][-1:]
    retyped = row.assign(wood=3, day=pd.to_datetime(row.day, dayfirst=True), grade=row.grade.astype(str), extra="x")
    pd.testing.assert_frame_equal(model.predict(retyped.rename(columns=str.upper)), model.predict(row))


def test_a_formula_is_exact_on_new_rows():
    pool, new = (pd.DataFrame({"x": x}) for x in (np.arange(10.0), np.array([-5, 2.5, 30])))
    model = Features(pool, numeric=True, log=False, formula="poly(x, 2)").condition(3 - pool.x + pool.x**2)
    assert model.predict(new).estimate.to_numpy() == pytest.approx(3 - new.x + new.x**2, rel=1e-6)
    assert model.predict(new).unfamiliar.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("case", "new", "message"),
    [
        ("classes", TABLE.drop(columns="wood"), "no column 'wood'"),
        ("classes", TABLE.assign(a="much"), "'much' in column 'a' is not a finite number"),
        ("classes", TABLE.assign(day="soon"), "held dates"),
        ("classes", TABLE.assign(grade="top"), "not one of the ordered categories"),
        ("classes", TABLE.assign(vector=[np.ones(4)] * 120), "4 numbers a row, and had 5"),
        ("classes", TABLE[:0], "no new rows"),
        ("classes", np.ones((3, 11)), "columns have names"),
        ("array", np.ones((3, 61)), "61 columns, and the model's have 60"),
        ("formula", TABLE.assign(wood="elm"), "'elm' in column 'wood' is not one of the levels"),
        ("formula", TABLE.assign(store=9), "no term"),
    ],
)
def test_new_rows_that_do_not_fit_are_refused(case, new, message):
    table, options, truth = CASES[case]
    with pytest.raises(InputError, match=message):
        Features(table, **options).condition(truth[:50]).predict(new)


@pytest.mark.parametrize("classes", [None, range(1, 10)])
def test_an_unseen_class_is_unfamiliar_and_unsure(classes):
    table, truth = (each.set_index("item") for each in EXAMPLES["digits"].files().values())
    pool, later = table[::3][truth.value[::3] > 0], table[1::3]
    new = Features(pool, classes=classes).condition(truth.value[pool.index[:80]]).predict(later)
    zero = truth.value[later.index] == 0
    assert new.unfamiliar[zero].mean() > 0.8 and new.unfamiliar[~zero].mean() < 0.06
    assert new.probability[zero].mean() < 0.35 < 0.75 < new.probability[~zero].mean()
    assert new.filter(regex="^p_").sum(axis=1).to_numpy() == pytest.approx(1)


def test_rows_like_the_pool_are_unfamiliar_as_often_as_is_said():
    pool, new = np.random.default_rng(0).standard_t(5, (2, 4000, 6))
    assert np.mean(Novelty.of(pool, np.ones(6), 0)(new) > 0.5) == pytest.approx(UNFAMILIAR, abs=0.012)


def test_a_later_date_is_not_unfamiliar():
    table = TABLE[["a", "wood"]].assign(day=pd.date_range("2026-01-01", periods=120, freq="min"))
    model = Features(table).condition((Y > 1)[:50])
    assert not model.predict(table.assign(day=pd.Timestamp("2026-01-02"))).unfamiliar.any()
    assert model.predict(table[:1].assign(a=-1e300)).unfamiliar.all()


def test_a_pickled_model_predicts_in_another_process(tmp_path):
    model = Features(TABLE[:100]).condition((Y > 1)[:50])
    (tmp_path / "job").write_bytes(pickle.dumps((model, TABLE[100:])))
    code = "import pandas as pd; model, new = pd.read_pickle('job'); model.predict(new).to_pickle('found')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    pd.testing.assert_frame_equal(pd.read_pickle(tmp_path / "found"), model.predict(TABLE[100:]), atol=1e-4)


@pytest.mark.parametrize("case", ["classes", "numbers", "texts", "formula", "given"])
def test_a_predictor_is_not_fitted_again_after_a_pickle(case, monkeypatch):
    table, options, truth = CASES.get(case, (TABLE[["a", "wood"]], {"given": list(Y > 1)}, Y > 1))
    predictor = predictor_of(Features(table, **options).condition(truth[:50]))
    expected, worked_out, get = predictor.table(table[60:]), [], cached_property.__get__

    def noting(self, owner, *more):
        worked_out.extend([type(owner).__name__] * type(owner).__module__.startswith("asknext"))
        return get(self, owner, *more)

    copy = pickle.loads(pickle.dumps(predictor))
    monkeypatch.setattr(cached_property, "__get__", noting)
    pd.testing.assert_frame_equal(copy.table(table[60:]), expected, check_exact=True)
    # These are made for each chunk.
    assert set(worked_out) <= ({"KernelSum", "Evaluated", "Posterior"} if case == "numbers" else {"KernelSum"})


def test_a_formula_reads_few_of_the_pools_rows_for_each_chunk(monkeypatch):
    monkeypatch.setattr(formula, "_FIRST_ROWS", 5)
    table = TABLE.assign(store=TABLE.store.mask(TABLE.index == 99, 8))
    model = Features(table, numeric=True, formula="scale(a)*wood + bs(lon, df=4) + C(store)").condition(Y[:50])
    pd.testing.assert_frame_equal(
        model.predict(table[60:]).drop(columns="unfamiliar"), model.predict()[60:], check_index_type=False
    )
    assert len(model._prior.rows._abridged[0]) < 30


def test_a_dask_frame_gives_a_dask_frame(client):
    table = TABLE[["a", "wood", "vector"]].assign(id=[f"00{number}" for number in range(120)])
    model = Features(table).condition((Y > 1)[:50].set_axis(table.id[:50]))
    table = table.assign(vector=table.vector.map(lambda each: str(each.tolist())).where(table.index < 90))
    for new in table, table.drop(columns="id"):
        lazy = model.predict(dd.from_pandas(new, npartitions=4).query("index > 40"))
        assert lazy.npartitions == 4
        pd.testing.assert_frame_equal(
            lazy.compute(scheduler=client), model.predict(new[41:]), atol=1e-4, check_index_type=False
        )
    with pytest.raises(InputError, match="no column 'wood'"):
        model.predict(dd.from_pandas(table.drop(columns="wood")))


def test_chunks_share_one_warning(monkeypatch):
    monkeypatch.setattr(later, "CHUNK", 3)
    pool = pd.DataFrame({"x": np.arange(1.0, 9)})
    model = Features(pool, numeric=True, formula="x").condition(pool.x)
    with pytest.warns(AsknextWarning, match="at least 3 estimates would be negative") as said:
        model.predict(-pool)
    assert len(said) == 1


def test_the_command_predicts_another_file(run):
    table = TABLE[["a", "wood", "day"]].assign(id=[f"00{number}" for number in range(120)])
    pool, new, known = table[:100], table[100:].assign(a=[1e6, *table.a[101:]]), table[["id"]].assign(value=Y)[:40]
    command = "predict features pool.csv --numeric --known known.csv --new new.csv"
    found = run(f"{command} --show wood", pool_csv=pool, new_csv=new, known_csv=known)
    assert list(found.table) == ["item", "wood", "estimate", "sd", "low", "high", "unfamiliar"]
    expected = Features(pool, numeric=True).condition(known).predict(new)
    assert found.table["item"].tolist() == new.id.tolist()
    assert found.table.estimate.to_numpy() == pytest.approx(expected.estimate.to_numpy(), abs=1e-3)
    assert expected.unfamiliar.iloc[0] and f"({expected.unfamiliar.mean():.1%})" in found.err
    assert "new.csv: the new rows have no column 'a'" in run(command, new_csv=new.drop(columns="a")).err
    assert "this is an input" in run(f"{command} -o new.csv").error
