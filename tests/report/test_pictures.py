"""The numbers behind the pictures."""

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

from asknext import GaussianField, select
from asknext.report.drawing import SHADES, Axis, Shading
from asknext.selection.plan import pictures_behind
from asknext.support.display import shortened


def test_the_doubt_at_each_budget_is_that_of_a_model_with_those_values():
    root = np.random.default_rng(0).normal(size=(12, 12))
    field = GaussianField.from_covariance(root @ root.T)
    items = pd.DataFrame({"noise": np.arange(12) % 3})
    plan, shown = select(field.condition({0: 1.0, 4: np.nan}, items.noise), 4, items=items), np.array([1, 4, 7, 9, 11])
    for count, doubts in zip([0, 1, 4], pictures_behind(plan).doubts(shown, np.array([0, 1, 4])), strict=True):
        told = field.condition(dict.fromkeys([0, 4, *plan.items[:count]], 1.0), items.noise)
        assert doubts == pytest.approx(told.predict().sd[shown].to_numpy(), abs=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_short_names_fit_and_stay_distinct(seed):
    rng = np.random.default_rng(seed)
    pieces = rng.choice(["https://example.org/", "観測所", "a", "b", "/photo_", "1", "2"], (30, rng.integers(1, 14)))
    names = {"".join(row) for row in np.where(rng.random(pieces.shape[1]) < 0.7, pieces[0], pieces)}
    short = shortened(names, width := int(rng.integers(12, 40)))
    assert len(set(short)) == len(names)
    assert max(map(cell_len, short)) <= width


@pytest.mark.parametrize("seed", range(20))
def test_ticks_are_distinct_and_say_where_they_stand(seed):
    rng = np.random.default_rng(seed)
    axis = Axis.over(10.0 ** rng.integers(-9, 12) * (rng.choice([0, 1e4]) + rng.normal(size=5)))
    values, labels = zip(*axis.ticks(), strict=True)
    assert len(set(labels)) == len(labels) >= 2
    said = [float(label.replace(",", "")) for label in labels]
    assert said == pytest.approx(values, abs=(axis.high - axis.low) / 1000, rel=0)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_one_huge_value_does_not_flatten_the_shades(scale):
    values = np.r_[np.random.default_rng(0).uniform(1, 2, 59), 500, np.nan] * scale
    shading = Shading.of(values)
    assert np.bincount(shading(values[:-1])).tolist() == [10] * SHADES
    for level, (_, label) in enumerate(shading.legend()):
        said = [float(end.replace(",", "")) for end in label.split(" to ")]
        assert said == pytest.approx(shading.edges[level : level + 2], rel=0.03)


def test_even_values_get_equal_steps():
    assert Shading.of(np.linspace(0, 6, 50) ** 1.2 / 6**0.2).edges == pytest.approx(np.arange(7))
