"""Each closed form of the searches, beside a plain version."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import asknext
from asknext.contracts.capabilities import Surface
from asknext.covariance.evaluated import Evaluated
from asknext.criteria.goals.improvement import Improvement
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.kernels import KernelPart, KernelSum
from asknext.inference.gaussian_process.ranking import Resemblance, left_out, ranked
from asknext.inference.gaussian_process.smoother import Smoother
from asknext.inference.label_noise import LabelNoise
from asknext.inference.prospects import Prospects
from asknext.inference.warps import Warp
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.support.arrays import unit_rows


def test_a_ranked_item_has_not_seen_its_own_answer():
    rows, index = unit_rows(np.random.default_rng(0).normal(size=(30, 8))), np.arange(5, 25)
    member, kernel = index % 4 == 0, rows @ rows.T + 10
    noise = constants.RANKING_NOISE * np.where(member, 5 / 15, 1)

    def refitted(item):
        at = index[kept := index != item]
        return kernel[item, at] @ np.linalg.solve(kernel[np.ix_(at, at)] + np.diag(noise[kept]), member[kept])

    assert left_out(Resemblance.of_rows(rows, index), index, member) == pytest.approx(list(map(refitted, range(30))))


def test_the_rival_that_ranks_the_members_well_prevails():
    rng, hit, index = np.random.default_rng(0), np.arange(400) < 40, np.arange(25, 120)
    telling, idle = unit_rows(rng.normal(size=(400, 5)) + 3 * hit[:, None]), unit_rows(rng.normal(size=(400, 50)))
    rivals, member = [Resemblance.of_rows(rows, index) for rows in (idle, telling)], hit & (np.arange(400) >= 25)
    assert ranked(rivals, index, member) == pytest.approx(ranked(rivals[1:], index, member), abs=1e-3)


def test_the_smoother_is_kernel_ridge_regression_with_each_row_left_out():
    rng = np.random.default_rng(0)
    points, index = rng.normal(size=(40, 2)), rng.permutation(30)
    kernel, targets = KernelSum([KernelPart(points, 1.0, 1.0, view="x")], np.empty(0), float), np.zeros((40, 2), "f")
    targets[index] = np.c_[points[index, 0] > 0, points[index, 0] <= 0]
    smoother, gram = Smoother.best([kernel], index, targets), kernel.gram() + 1

    def refitted(item, ridge):
        at = index[index != item]
        return gram[item, at] @ np.linalg.solve(gram[np.ix_(at, at)] + ridge * np.eye(len(at)), targets[at])

    rivals = [np.array([refitted(item, ridge) for item in range(40)]) for ridge in np.logspace(-1.5, 1, 6)]
    best = min(rivals, key=lambda each: np.square(each - targets)[index].sum())
    assert smoother.left_out(targets) == pytest.approx(best, abs=5e-3)
    assert smoother.at({"x": points[30:]}, targets) == pytest.approx(best[30:], abs=5e-3)


def test_a_planted_confusion_is_recovered():
    rng, confusion = np.random.default_rng(0), np.array([[0.7, 0.3, 0], [0, 1, 0], [0.05, 0, 0.95]])
    shares = rng.dirichlet(np.full(3, 0.05), 4000)
    true = rng.multinomial(1, shares).argmax(axis=1)
    given = rng.multinomial(1, confusion[true]).argmax(axis=1)
    noise = LabelNoise.of(shares, given, np.full(4000, -1))
    assert noise.confusion == pytest.approx(confusion, abs=0.04)
    exact = shares * confusion[:, given].T
    assert np.abs(noise.chances(shares, given) - exact / exact.sum(axis=1, keepdims=True)).mean() < 0.02


def test_answers_put_a_score_on_its_real_scale():
    scores = (rng := np.random.default_rng(0)).normal(size=4000)
    hit = rng.logistic(size=4000) < 2 * scores - 1
    prospects = Prospects(scores, np.array([-3.5, 1]), np.eye(2)).given(np.arange(4000), hit)
    assert prospects.mean == pytest.approx([-1, 2], abs=0.15)
    assert prospects.outcomes(np.arange(500), 400, rng).mean() == pytest.approx(hit[:500].mean(), abs=0.04)


def improvement(covariance, mean, scatter):
    entries = Evaluated(lambda rows, at: covariance[rows][:, at], covariance.diagonal().__getitem__, len(mean))
    design = Design.of(pd.RangeIndex(len(mean)), Known(np.arange(2), np.zeros(2), np.zeros(2)))
    return Improvement(
        Surface(mean, entries, scatter, 1.0, np.asarray), design, np.arange(len(mean)), np.random.default_rng(0)
    )


def test_exact_runs_gain_the_batchs_expected_improvement():
    rng, mean = np.random.default_rng(1), np.array([1, 0, 0.5, 0.8, 0.2])
    root = np.r_[np.zeros((2, 3)), rng.normal(size=(3, 3))]
    batch, draws = improvement(root @ root.T, mean, 0.0), mean + rng.normal(size=(200_000, 3)) @ root.T
    assert batch.gains()[2:] == pytest.approx((draws[:, 2:] - 1).clip(0).mean(axis=0), rel=0.02)
    batch.add(2)
    added = (draws[:, 3:] - draws[:, [0, 2]].max(axis=1, keepdims=True)).clip(0).mean(axis=0)
    assert batch.gains()[2:] == pytest.approx([0, *added], rel=0.15, abs=1e-9)


def test_a_noisy_run_gains_only_what_it_reveals():
    rng, mean, variances = np.random.default_rng(0), np.array([1, 0.8, 0.5]), np.array([0.5, 0.3, 2])
    expected = []
    for at in range(3):
        (after := np.tile(mean, (200_000, 1)))[:, at] += (
            rng.normal(size=200_000) * variances[at] / (variances[at] + 1) ** 0.5
        )
        expected.append(after[:, list({0, 1, at})].max(axis=1).mean() - 1)
    assert improvement(np.diag(variances), mean, 1.0).gains() == pytest.approx(expected, abs=0.004)


def test_the_surface_agrees_with_the_estimates():
    x = np.linspace(0, 5, 40)
    model = asknext.Features(x, numeric=True, log=False).condition({at: np.sin(x[at]) for at in range(0, 40, 5)})
    surface, rest = model.surface(), model.predict().query("not known")
    unit = np.ptp(surface.restored(np.array([0.0, 1.0])))
    assert surface.restored(surface.mean)[rest.index] == pytest.approx(rest.estimate)
    whole = surface.covariance.block(slice(None), np.arange(40))
    assert unit * np.sqrt(whole.diagonal() + surface.scatter)[rest.index] == pytest.approx(rest.sd)


@pytest.mark.parametrize("warp", [Warp(), Warp(1.0, 0.0), Warp(0.5, 0.2, 0.1, 3.0), Warp(0.0, 0.0, 0.0, 3.0)])
@pytest.mark.parametrize("limit", [-1, 0, 0.1, 1.5, 5])
def test_a_warp_gives_the_chance_of_exceeding(warp, limit):
    values = warp.inverse(0.7 + norm.ppf((np.arange(20_000) + 0.5) / 20_000))
    with np.errstate(divide="ignore"):
        assert warp.chances_above(limit, np.array([0.7]), np.ones(1)) == pytest.approx(
            (values > limit).mean(), abs=1e-3
        )


def test_the_share_on_the_wrong_side_is_forecast_as_simulation_finds_it():
    rng, x, limit = np.random.default_rng(0), np.linspace(0, 10, 30), 0.4
    model = asknext.Sensors.from_kernel(pd.DataFrame({"x": x, "y": 0.0}), "matern12", range=3, sd=1, mean=0, log=False)
    plan, kernel = asknext.select(model, 4, find=asknext.Above(limit)), np.exp(-np.abs(x - x[:, None]) / 3)
    fields, at = rng.multivariate_normal(np.zeros(30), kernel, 40_000), plan.items
    means = fields[:, at] @ np.linalg.solve(kernel[np.ix_(at, at)], kernel[at])
    assert plan.error_before == pytest.approx(norm.sf(limit))
    assert plan.error_after == pytest.approx(np.delete((means > limit) != (fields > limit), at, 1).mean(), abs=0.003)
    share = model.estimate(find=asknext.Above(limit)).iloc[0]
    assert [share.low, share.high] == pytest.approx(np.quantile((fields > limit).mean(axis=1), [0.05, 0.95]), abs=0.04)
