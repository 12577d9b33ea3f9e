"""How many more values halve a margin. The data are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from asknext import AsknextWarning, GaussianField, Predictions, select


def audited(size, values, **more):
    sheet = pd.DataFrame({"item": range(len(values)), "value": values, "reason": "audit"} | more)
    return Predictions(pd.DataFrame(index=range(size)), "mean").condition(sheet)


@pytest.mark.parametrize("size", [60, 200, 100_000])
def test_a_plain_mean_follows_the_textbook_variances_of_two_rounds(size):
    more = np.arange(1, size - 40)
    first, second = 1 / 40 - 1 / size, (1 / more - 1 / (size - 40)) * (1 - 40 / size) ** 2
    part = 1 / (1 + 40 / (size - 40) * (size - 40 - more) / more)
    margin = stats.t.ppf(0.95, 38 + more) * np.sqrt((1 - part) ** 2 * first + part**2 * second)
    expected = more[np.argmax(margin <= stats.t.ppf(0.95, 38) * np.sqrt(first) / 2)]
    found = audited(size, np.r_[1:21, -20:0], chance=40 / size).estimate()
    assert found.columns[-1] == "to_halve"
    assert found.to_halve[0] == (expected if expected < 100 else np.ceil(expected / 10) * 10)
    assert found.attrs["summary"].endswith(f"About {found.to_halve[0]:.0f} more would halve the margin.")


def test_with_no_event_twice_the_sample_is_enough():
    assert audited(10**5, np.zeros(200), chance=0.002).estimate().to_halve[0] == pytest.approx(200, abs=10)


def test_it_is_blank_where_draws_cannot_do_it():
    with pytest.warns(AsknextWarning, match="could not tell"):
        table = audited(5000, [1] * 90 + [0] * 50 + ["cannot tell"] * 60, chance=0.04).estimate()
    assert table.to_halve.isna().tolist() == [True, False]
    assert "halve" not in table.attrs["summary"]
    assert audited(20, np.arange(20), chance=1).estimate().to_halve.isna().all()


def cases():
    rng = np.random.default_rng(0)
    truth = rng.random(1500) < 0.4
    table = pd.DataFrame({"model": (truth ^ (rng.random(1500) < 0.2)) * 1, "site": rng.choice(["x", "y"], 1500)})
    yield pytest.param(Predictions(table, "recall", of="model"), truth * 1, {}, id="recall")
    yield pytest.param(Predictions(table, "accuracy", of="model", by="site"), truth * 1, {}, id="group")
    yield pytest.param(GaussianField.from_covariance(np.eye(400)), rng.normal(size=400), {"audit"}, id="rmse")


@pytest.mark.parametrize(("model", "truth", "counts"), list(cases()))
def test_drawing_that_many_halves_it(model, truth, counts):
    def bought(model, k, seed):
        sheet = select(model, k, rng=seed, **dict.fromkeys(counts, k)).sheet()
        return (after := model.condition(sheet.assign(value=truth[sheet.item]))), after.estimate().iloc[-1]

    shares = []
    for seed in range(20):
        first, before = bought(model, 60, seed)
        after = bought(first, int(before.to_halve), 100 + seed)[1]
        shares.append((after.high - after.low) / (before.high - before.low))
    assert np.median(shares) == pytest.approx(0.5, abs=0.07)
