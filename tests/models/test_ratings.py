"""The crowd model against closed forms, finite differences and its own simulations."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from oracles import conditioned, numeric_crowd, risk
from scipy import stats
from scipy.special import softmax

from asknext import AsknextWarning, InputError, RatingPriors, Ratings, select
from asknext.inference.diagnostics import effective_size, split_r_hat
from asknext.models.ratings import information
from asknext.models.ratings.layout import Layout
from asknext.models.ratings.priors import item_prior
from asknext.models.ratings.sampler import RatingPosterior, sample, sweeps
from asknext.models.ratings.stretch import worker_stretches
from asknext.problem.design import Design

pytestmark = pytest.mark.filterwarnings("ignore:(with no true value|independent errors)")
PRIORS = RatingPriors(mean=1, item_sd=2, bias_sd=1.5, shape=3, scale=2)


def small_posterior(items, workers, rng, freedom=np.inf):
    item, worker = np.nonzero((rng.random((items, workers)) < 0.6) | (np.arange(items) == 0)[:, None])
    layout = Layout(item, worker, rng.normal(1, 2, len(item)), items, workers)
    return RatingPosterior(layout, PRIORS, item_prior(PRIORS, items), freedom)


def energy(posterior, point):
    """−log p(θ, b, v | x), from SciPy's densities."""
    layout = posterior.layout
    theta, bias, variance = np.split(point, [layout.items, layout.items + layout.workers])
    return -(
        stats.norm.logpdf(layout.x, theta[layout.item] + bias[layout.worker], np.sqrt(variance[layout.worker])).sum()
        + stats.norm.logpdf(theta, PRIORS.mean, PRIORS.item_sd).sum()
        + stats.norm.logpdf(bias, 0, PRIORS.bias_sd).sum()
        + stats.invgamma.logpdf(variance, PRIORS.shape, scale=PRIORS.scale).sum()
    )


@pytest.mark.parametrize(("items", "workers"), [(8, 3), (3, 5)])
def test_information_equals_finite_differences_at_the_mode(items, workers):
    posterior = small_posterior(items, workers, np.random.default_rng(0))
    mode = information.mode(posterior, np.ones(len(posterior.layout.x)))
    point = np.concatenate(mode[:3])
    steps = 1e-4 * np.eye(len(point))

    def slope(at, step):
        return (energy(posterior, at + step) - energy(posterior, at - step)) / 2e-4

    assert [slope(point, step) for step in steps] == pytest.approx(np.zeros(len(point)), abs=1e-3)
    hessian = [[(slope(point + a, b) - slope(point - a, b)) / 2e-4 for a in steps] for b in steps]
    found = information.inverse_information(posterior, information.hessian(posterior, *mode)).to_array()
    assert found == pytest.approx(np.linalg.inv(hessian)[:items, :items], rel=1e-4)


def test_expected_information_is_the_mean_hessian():
    rng = np.random.default_rng(1)
    posterior = small_posterior(4, 3, rng)
    start = np.ones(len(posterior.layout.x))
    averages, tiled = sample(posterior, start, 1500, rng)[0], posterior.tiled(400)
    run = islice(sweeps(tiled, np.tile(start, 400), rng), 20, 220)
    plain = zip(*(information.hessian(tiled, s.theta, s.bias, s.variance, s.t_weight) for s in run), strict=True)
    weight, coupling, of_variance = (np.reshape(part, (80_000, -1)).mean(axis=0) for part in plain)
    assert averages.weight == pytest.approx(weight, rel=0.04)
    assert averages.coupling == pytest.approx(coupling, abs=0.1)
    assert averages.variance_information == pytest.approx(of_variance, rel=0.1)


@pytest.mark.parametrize("noise", [0, 3])
def test_sampler_equals_the_closed_form_when_variances_are_pinned(noise):
    table, truth = numeric_crowd(np.random.default_rng(2))
    model = Ratings(table, errors="independent", priors=RatingPriors(50, 10, 2, 1e7, 4e7), draws=600)
    model = model.condition(truth[["q3"]], noise)
    design = np.hstack([pd.get_dummies(table.item)[model.items], pd.get_dummies(table.worker)]).astype(float)
    prior = np.r_[np.full(12, 1 / 100), np.full(6, 1 / 4)]
    sigma = np.linalg.inv(design.T @ design / 4 + np.diag(prior))
    mean, seen = (
        sigma @ (design.T @ table.answer / 4 + prior * np.r_[np.full(12, 50), np.zeros(6)]),
        model.known.index[0],
    )
    mean += sigma[seen] * (truth["q3"] - mean[seen]) / (sigma[seen, seen] + noise**2)
    sigma = conditioned(sigma, [seen], noise**2)
    assert model.predict().estimate.to_numpy() == pytest.approx(mean[:12], abs=1e-3)
    assert model.predict().sd.to_numpy() ** 2 == pytest.approx(sigma.diagonal()[:12], rel=0.05, abs=1e-9)
    assert model.worker_stats().bias.to_numpy() == pytest.approx(mean[12:], abs=1e-3)
    for belief in model.covariance(), model.expected_information(), model.information_at_mode():
        assert belief.covariance.multiply(np.eye(12)) == pytest.approx(sigma[:12, :12], abs=2e-3)
    nested = model.nested_risk(Design.of(model.items, model.known), np.random.default_rng(0))
    assert nested([0, 1]) == pytest.approx(risk(sigma, [0, 1], np.r_[np.ones(12), np.zeros(6)]), rel=0.03)
    assert model.diagnostics().r_hat < 1.02


@pytest.mark.parametrize("freedom", [np.inf, 5])
def test_simulation_based_calibration(freedom):
    rng, copies = np.random.default_rng(3), 1000
    posterior = small_posterior(4, 3, rng, freedom).tiled(copies)
    layout = posterior.layout
    theta, bias = rng.normal(1, 2, layout.items), rng.normal(0, 1.5, layout.workers)
    variance = 2 / rng.gamma(3, size=layout.workers)
    noise = rng.standard_t(min(freedom, 1e9), len(layout.x)) * np.sqrt(variance[layout.worker])
    posterior = replace(posterior, layout=replace(layout, x=theta[layout.item] + bias[layout.worker] + noise))
    draws = list(islice(sweeps(posterior, np.ones(len(noise)), rng), 20, 20 + 9 * 8, 8))
    for name, truth in ("theta", theta), ("bias", bias), ("variance", variance):
        ranks = sum(getattr(draw, name) < truth for draw in draws).reshape(copies, -1)[:, 1]
        assert stats.chisquare(np.bincount(ranks, minlength=10)).pvalue > 0.002, name


def test_deviations_have_the_inverse_of_the_joint_precision():
    rng = np.random.default_rng(5)
    posterior = small_posterior(4, 3, rng)
    layout, weight = posterior.layout, rng.lognormal(1, 1, len(posterior.layout.x))
    design = np.hstack([np.eye(4)[layout.item], np.eye(3)[layout.worker]])
    root = np.linalg.cholesky(design.T * weight @ design + np.diag(np.repeat([2**-2, 1.5**-2], [4, 3])))
    draws = posterior.tiled(20_000).joint(np.tile(weight, 20_000)).deviation(rng)
    white = np.hstack([part.reshape(20_000, -1) for part in draws]) @ root
    assert np.cov(white.T) == pytest.approx(np.eye(7), abs=0.04)


def test_an_answers_weight_is_a_chi_square_over_its_residual():
    rng = np.random.default_rng(6)
    posterior = small_posterior(4, 3, rng, freedom=5).tiled(2000)
    before, sweep = islice(sweeps(posterior, np.ones(len(posterior.layout.x)), rng), 2)
    squared = posterior.layout.residuals(sweep.theta, sweep.bias) ** 2 / before.variance[posterior.layout.worker]
    assert stats.kstest(sweep.t_weight * (5 + squared), "chi2", [6]).pvalue > 0.01


def test_stretches_do_not_depend_on_the_workers_biases():
    rng, vague = np.random.default_rng(7), replace(PRIORS, bias_sd=1e4)
    layout, stretch = small_posterior(60, 6, rng).layout, np.linspace(0.6, 1.4, 6)
    x = stretch[layout.worker] * rng.normal(0, 2, 60)[layout.item] + rng.normal(0, 0.3, len(layout.x))
    plain, biased = (
        worker_stretches(replace(layout, x=x + bias[layout.worker]), vague, np.ones(len(x)))
        for bias in (np.zeros(6), np.array([30, -30, 20, -20, 10, -10]))
    )
    assert plain == pytest.approx(stretch, abs=0.1)
    assert biased == pytest.approx(plain, abs=1e-4)


def test_bound_is_tight_and_below_the_risk_on_the_papers_toy_crowd():
    rng = np.random.default_rng(4)
    item, worker = np.tril_indices(30)
    sd = np.sqrt(1 / rng.gamma(1, size=30))
    answer = rng.normal(0, 4, 30)[item] + rng.normal(0, 4, 30)[worker] + rng.normal(0, sd[worker])
    table = pd.DataFrame({"item": item, "worker": worker, "answer": answer})
    model = Ratings(table, errors="independent", priors=RatingPriors(0, 4, 4, 1, 1), draws=400)
    picks, bound = select(model, 5, criterion="cramer-rao").items, model.expected_information().covariance.matrix
    nested = model.nested_risk(Design.of(model.items, model.known), rng)
    for count in 1, 3, 5:
        assert 0.8 < risk(bound, picks[:count]) / nested(picks[:count]) < 1
    assert picks[0] > 15 > select(model, 1, criterion="max-variance").items[0]


@pytest.mark.parametrize("noise", [0, 2])
def test_shared_errors_equal_the_plain_mixture_over_the_grid(noise):
    table, truth = numeric_crowd(np.random.default_rng(5), shared=6)
    model = Ratings(table).condition(truth[:4], noise)
    errors, index = model._fit.errors, model.known.index
    phi, prior, grid = errors.grid.centre, errors.consensus.covariance.to_array(), errors.grid
    evidence, means, seconds = [], [], []
    for point, log_own in enumerate(grid.log_own):
        for common, log_common in zip(grid.common[point], grid.log_common, strict=True):
            sigma = prior + np.diag(grid.own_variance(point)) + grid.features * common @ grid.features.T
            among, surprise = sigma[np.ix_(index, index)] + noise**2 * np.eye(4), model.known.value - phi[index]
            pulled = np.linalg.solve(among, np.c_[surprise, sigma[index]])
            evidence.append(log_own + log_common - (surprise @ pulled[:, 0] + np.linalg.slogdet(among)[1]) / 2)
            means.append(phi + sigma[:, index] @ pulled[:, 0])
            seconds.append((sigma - sigma[:, index] @ pulled[:, 1:]).diagonal() + means[-1] ** 2)
    mean = softmax(evidence) @ means
    assert model.predict().estimate.to_numpy() == pytest.approx(mean)
    assert model.predict().sd.to_numpy() ** 2 == pytest.approx(softmax(evidence) @ seconds - mean**2, abs=1e-6)


def test_true_values_remove_an_offset_that_the_papers_model_denies():
    table, truth = numeric_crowd(np.random.default_rng(6), 80, 30, 8, shared=12)
    model = Ratings(table)
    model = model.condition(truth[select(model, 6).items])
    rest = model.predict().query("not known")
    assert np.sqrt(np.mean((rest.estimate - truth[rest.index]) ** 2)) < 2
    assert truth[rest.index].between(rest.low, rest.high).mean() > 0.85
    assert model.worker_stats().bias.mean() == pytest.approx(12, abs=1.5)
    papers = Ratings(table, errors="independent").predict()
    assert truth[papers.index].between(papers.low, papers.high).mean() < 0.1


def test_a_wild_answer_moves_little():
    table, truth = numeric_crowd(np.random.default_rng(7), 30, 8, 6)
    wild = table.assign(answer=table.answer.mask(table.index == 50, 7722))
    clean, dirty = (Ratings(answers).condition(truth[:5]).predict() for answers in (table, wild))
    assert (clean.estimate - dirty.estimate).abs().max() < 2.5
    assert dirty.sd.max() < 3 * clean.sd.max()


def rain(rng, days=400, members=12):
    """Simulated: half the days are dry, and forecasters err together, and more so on wet days."""
    level = np.maximum(rng.normal(0, 3, days), 0)
    answers = np.maximum(level[:, None] * rng.normal(1, 0.4, (days, members)) + rng.normal(0, 0.2, (days, members)), 0)
    table = pd.DataFrame(answers).rename_axis("item").reset_index().melt("item", var_name="worker", value_name="answer")
    return table, pd.Series(np.maximum(level * rng.normal(1, 0.4, days), 0))


@pytest.mark.filterwarnings("ignore:the chains")
def test_errors_grow_with_the_level_and_stop_at_the_floor():
    table, truth = rain(np.random.default_rng(13))
    found = Ratings(table).condition(truth[:40]).predict()[40:]
    dry, wet = found[truth[40:] == 0], found[found.estimate > 3]
    assert wet.sd.mean() > 3 * dry.sd.mean()
    assert found.low.min() == 0
    assert truth[wet.index].between(wet.low, wet.high).mean() > 0.75


@pytest.mark.filterwarnings("ignore:the chains")
def test_a_ceiling_mirrors_a_floor_and_a_true_value_beyond_it_lifts_it():
    table = rain(np.random.default_rng(14))[0]
    model = Ratings(table.assign(answer=10 - table.answer))
    assert model.predict().high.max() == 10
    assert model.condition({0: 11}, noise=1).predict().high.max() == 10
    assert model.condition({0: 11}).predict().high.drop(0).max() > 10


@pytest.mark.filterwarnings("ignore:the chains")
def test_answers_that_thin_out_toward_an_end_set_no_bound():
    table = numeric_crowd(np.random.default_rng(15), 200, 10, 8)[0]
    table["answer"] = (table.answer / 20).round()
    found = Ratings(table).predict()
    assert table.answer.value_counts()[table.answer.max()] > 0.02 * len(table)
    assert found.high.max() > table.answer.max()


def test_with_no_true_value_the_crowds_level_is_the_plain_means():
    rng = np.random.default_rng(16)
    truth, bias, sd = rng.normal(0, 1, (100, 1)), [-1, -1, 0, 2], [0.1, 0.1, 1, 1]
    answers = pd.DataFrame(truth + rng.normal(bias, sd, (100, 4))).rename_axis("item")
    found = Ratings(answers.reset_index().melt("item", var_name="worker", value_name="answer")).predict()
    assert found.estimate.mean() == pytest.approx(answers.mean(axis=None), abs=0.02)


@pytest.mark.parametrize(("answer", "values"), [(5, [3, 4, 5]), (5, []), (0, [-200, 100, 0]), (1e4, [1e4 - 5e3, 2e4])])
def test_a_crowd_of_one_mind_is_not_taken_at_its_word(answer, values):
    table = pd.DataFrame({"item": np.arange(60) // 3, "worker": np.arange(60) % 3, "answer": answer})
    with pytest.warns(AsknextWarning, match="all the answers are the same"):
        found = Ratings(table).condition(dict(enumerate(values))).predict().query("not known")
    size = np.std(values) if values else answer / 4
    assert found.sd.between(size / 2, 3 * size).all()


def test_the_first_forecast_is_the_typical_error_of_the_prior():
    """The oracle draws scales from the grid, and takes the median of the errors that they give."""
    model = Ratings(numeric_crowd(np.random.default_rng(17), 300, 20, 10)[0])
    errors, rng = model._fit.errors, np.random.default_rng(0)
    own, common = np.unravel_index(rng.choice(errors.shares.size, 2000, p=errors.shares.ravel()), errors.shares.shape)
    shared = rng.normal(0, np.sqrt(errors.grid.common[own, common])) @ errors.grid.features.T
    drawn = np.sqrt((shared**2).mean(axis=1) + errors.grid.own[own] + errors.consensus.variances.mean())
    plan = select(model, 300)
    assert plan.error_before == pytest.approx(np.median(drawn), rel=0.15)
    assert plan.to_frame().gain.sum() == pytest.approx(300 * plan.error_before**2)
    assert np.sqrt(np.mean(drawn**2)) > 1.5 * np.median(drawn)


def test_priors_scale_with_the_data_and_log_models_logarithms():
    table, truth = numeric_crowd(np.random.default_rng(8))
    plain = Ratings(table).condition(truth[:3]).predict()
    scaled = Ratings(table.assign(answer=1e6 * table.answer - 5e9)).condition(1e6 * truth[:3] - 5e9).predict()
    assert (scaled.low.to_numpy() + 5e9) / 1e6 == pytest.approx(plain.low.to_numpy(), abs=0.01)
    logged = Ratings(table.assign(answer=np.exp(table.answer / 20)), log=True).condition(np.exp(truth[:3] / 20))
    assert 20 * np.log(logged.predict().high.to_numpy()) == pytest.approx(plain.high.to_numpy(), abs=0.01)
    with pytest.raises(InputError, match="no logarithm"):
        Ratings(table.assign(answer=0), log=True)


@pytest.mark.filterwarnings("error")
def test_forecast_without_true_values_says_why_it_is_wide():
    with pytest.warns(AsknextWarning, match="cannot be seen"):
        table = select(Ratings(numeric_crowd(np.random.default_rng(9))[0]), 3).to_frame()
    assert ((table.error_low < table.error_after) & (table.error_after < table.error_high)).all()


@pytest.mark.filterwarnings("ignore:all the answers")
@pytest.mark.parametrize("errors", ["shared", "independent"])
@pytest.mark.parametrize(
    "rows",
    [[("a", "u", 5)], [("a", "u", 5), ("a", "v", 5), ("b", "u", 5)], [("a", "u", 0), ("b", "v", 0)]],
    ids=["one answer", "all equal", "unlinked zeros"],
)
def test_degenerate_crowds_lean_to_their_answers(rows, errors):
    model = Ratings(pd.DataFrame(rows, columns=["task", "worker", "label"]), errors=errors)
    assert model.predict().estimate.to_numpy() == pytest.approx(rows[0][2], abs=1e-6)
    for criterion in "best-linear", "cramer-rao", "laplace":
        table = select(model, 1, criterion=criterion).to_frame().drop(columns="chance")
        assert np.isfinite(table.select_dtypes("number")).all(axis=None)


def test_repeated_answers_are_averaged_with_a_warning():
    table = numeric_crowd(np.random.default_rng(10))[0]
    doubled = pd.concat(
        [table[1:], table[:1].assign(answer=table.answer[0] - 2), table[:1].assign(answer=table.answer[0] + 2)]
    )
    with pytest.warns(AsknextWarning, match="averaged"):
        pd.testing.assert_frame_equal(Ratings(doubled).predict(), Ratings(table).predict(), atol=1e-3)


def test_a_large_core_keeps_its_strongest_ties_and_each_items_doubt(monkeypatch):
    posterior = small_posterior(40, 30, np.random.default_rng(11))
    weight = np.ones(len(posterior.layout.x))
    whole, own = information.covariance_given_weights(posterior, weight), posterior.joint(weight).own_variance
    monkeypatch.setattr(information, "_CHEAP_CORE", 20)
    monkeypatch.setattr(information, "_FEW_MODES", 5)
    cut = information.covariance_given_weights(posterior, weight)
    assert len(cut.core) == 5
    assert cut.variances() - own == pytest.approx(whole.variances() - own, rel=0.005)
    assert cut.multiply(np.ones(40)) == pytest.approx(whole.multiply(np.ones(40)), rel=0.005)


def test_separate_batches_keep_their_ties_or_at_least_their_doubt(monkeypatch):
    rng, (item, seat) = np.random.default_rng(0), np.divmod(np.arange(600), 3)
    answer = rng.normal(size=200)[item] + rng.normal(size=60)[worker := item // 10 * 3 + seat] + rng.normal(0, 0.5, 600)
    table = pd.DataFrame({"item": item, "worker": worker, "answer": answer})

    def covariance(**limits):
        for name, limit in limits.items():
            monkeypatch.setattr(information, name, limit)
        return Ratings(table, errors="independent").covariance().covariance.multiply(np.eye(200))

    whole = covariance()
    assert covariance(_CHEAP_CORE=20, _FEW_MODES=3) == pytest.approx(whole)
    assert covariance(_LARGEST_CORE=30, _MANY_MODES=25)[0, 1:] == pytest.approx(whole[0, 1:], abs=0.02 * whole[0, 1])
    assert covariance(_MANY_MODES=5).diagonal() == pytest.approx(whole.diagonal(), rel=0.2)


def test_diagnostics_on_autoregressions():
    rng = np.random.default_rng(12)
    chains = rng.normal(size=(4, 5000, 1))
    for step in range(1, 5000):
        chains[:, step] += 0.8 * chains[:, step - 1]
    assert effective_size(chains)[0] == pytest.approx(20_000 * 0.2 / 1.8, rel=0.15)
    assert split_r_hat(chains)[0] < 1.01 < 1.3 < split_r_hat(chains + 2 * np.arange(4)[:, None, None])[0]
