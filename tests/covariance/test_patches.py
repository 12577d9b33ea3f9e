"""Conditioning in patches, against a dense matrix with the same structure and against the exact answer."""

import pickle

import numpy as np
import pandas as pd
import pytest

from asknext import Features
from asknext.covariance import patches
from asknext.inference.gaussian_process.kernels import KernelPart, KernelSum
from asknext.models.features.model import predictor_of
from asknext.support.arrays import spread_over


@pytest.fixture(autouse=True)
def small_patches(monkeypatch):
    for name, size in ("EXACT", 100), ("_LANDMARKS", 40), ("_PATCH", 60):
        monkeypatch.setattr(patches, name, size)


def test_it_is_exact_for_the_kernel_that_keeps_the_patches_and_the_landmarks():
    rng = np.random.default_rng(0)
    kernel = KernelSum(
        [KernelPart(points := rng.normal(size=(400, 3)), 1.0, 2.0), KernelPart(points)], np.empty(0), float
    )
    index, noise, surprise = (
        np.r_[rng.permutation(400)[:250], 7, 7],
        rng.uniform(0.1, 1, 252),
        rng.normal(size=(252, 2)),
    )
    full, marks, patch = kernel.gram(), index[spread_over(252, 40)], patches.patches_of(kernel.points(), index)
    among = full[np.ix_(marks, marks)]
    wide = full[:, marks] @ np.linalg.solve(among + patches._JITTER * np.diag(among.diagonal()), full[marks])
    prior = np.where(patch == patch[:, None], full, wide)
    gain = np.linalg.solve(prior[np.ix_(index, index)] + np.diag(noise), prior[index]).T
    posterior, shift = kernel.covariance().condition(index, noise)
    assert patch.max() > 3
    assert posterior.multiply(np.eye(400)) == pytest.approx(prior - gain @ prior[index], abs=1e-7)
    assert posterior.variances() == pytest.approx((prior - gain @ prior[index]).diagonal())
    assert shift(surprise) == pytest.approx(gain @ surprise, abs=1e-7)


@pytest.mark.parametrize("distinct", [1, 3, 500])
def test_no_patch_is_too_large_even_among_equal_points(distinct):
    points = np.random.default_rng(0).normal(size=(distinct, 2))[np.arange(500) % distinct]
    sizes = np.bincount(patches.patches_of(points, np.arange(100, 500))[100:])
    assert 15 <= sizes.min() <= sizes.max() <= 60


@pytest.mark.parametrize("kind", ["classes", "numbers", "limits"])
def test_estimates_are_nearly_the_exact_ones_for_later_rows_too(monkeypatch, kind):
    table = pd.DataFrame(np.random.default_rng(0).uniform(-2, 2, (500, 2)), columns=["a", "b"])
    level = 3 + np.sin(2 * table.a) + table.b / 2 + np.random.default_rng(1).normal(0, 0.1, 500)
    known = {"classes": level > 3, "numbers": level, "limits": level.astype(object).mask(level < 2.5, "<2.5")}[kind]
    model = Features(table, numeric=kind != "classes")

    def error(estimates):
        estimates = estimates.estimate.to_numpy()[-200:]
        return np.mean(estimates != known[300:]) if kind == "classes" else np.abs(estimates - level[300:]).mean()

    ours = model.condition(known[:300])
    inside, later = error(ours.predict()), error(pickle.loads(pickle.dumps(predictor_of(ours))).table(table[300:]))
    monkeypatch.setattr(patches, "EXACT", 300)
    assert later == pytest.approx(inside, abs=0.011)
    assert inside < error(model.condition(known[:300]).predict()) + 0.021 < 0.2
