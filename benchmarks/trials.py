"""One use of asknext on one real data set: plan, reveal the picks, and see what came true."""

import numpy as np
import pandas as pd
import real_data

import asknext

MODELS = {"ratings": asknext.Ratings, "labels": asknext.Labels, "graph": asknext.Graph}
LEVELS = np.array([0.05, 0.5, 0.95])
RANDOM_PLANS, AUDITED_PLANS = 10, 4


class Bench:
    """A crowd or a graph, with an expert who knows the true values."""

    def __init__(self, kind, folder, **settings):
        table, self.truth, self.k = real_data.with_truth(kind, folder)
        self.model = MODELS[kind](table, **settings)
        self.terms = pd.DataFrame({"allowed": self.model.items.isin(self.truth.index)}, self.model.items)

    def buy(self, **options):
        """The plan, the model that knows its values, and that model's real error."""
        plan = asknext.select(self.model, self.k, items=self.terms, **options)
        after = self.model.condition(plan.to_frame().assign(value=self.truth[plan.items].to_numpy()))
        return plan, after, real_data.error(after.predict().estimate, self.truth, plan.items)

    def random_error(self):
        return np.mean([self.buy(criterion="random", audit=0, rng=seed)[2] for seed in range(RANDOM_PLANS)])


def pinball(quantiles, real):
    """A proper score for a forecast's low end, middle and high end, which lie along the last axis."""
    over = np.asarray(real)[..., None] - quantiles
    return float(np.mean(np.maximum(LEVELS * over, (LEVELS - 1) * over).sum(axis=-1)))


def forecast_figures(name, plan, real):
    quantiles = plan.to_frame()[["error_low", "error_after", "error_high"]].iloc[-1]
    low, middle, high = logs = np.log(np.maximum(quantiles, 1e-3 * real))
    return {
        f"{name} miss": abs(middle - np.log(real)),
        f"{name} inside": low <= np.log(real) <= high,
        f"{name} span": high - low,
        f"{name} loss": pinball(logs.to_numpy(), np.log(real)),
    }


def interval_figures(quantiles, truth):
    inside = (quantiles[..., 0] <= truth) & (truth <= quantiles[..., 2])
    return {"coverage": inside.mean(), "interval loss": np.log(pinball(quantiles, truth))}


def one_round(bench, seed):
    plan, after, real = bench.buy(rng=seed)
    # One more pick hardly moves the error, and a plan's range is that after its picks.
    again = asknext.select(after, 1, audit=0)
    figures = {"error": real} | forecast_figures("planned", plan, real) | forecast_figures("redone", again, real)
    if bench.truth.dtype == float:
        rest = bench.truth.drop(plan.items)
        quantiles = after.predict().loc[rest.index, ["low", "estimate", "high"]]
        figures |= interval_figures(quantiles.to_numpy(), rest.to_numpy())
    return figures


def sensors(folder, **options):
    past, future, k = real_data.past_and_future(folder)
    plan = asknext.select(model := asknext.Sensors(past), k, **options)
    rebuilt, rest = model.reconstruct(future[plan.items], sd=True), future.columns.difference(plan.items)
    real = real_data.error(rebuilt.T, future.T, plan.items)
    quantiles = rebuilt[rest].to_numpy()[..., None] + rebuilt[rest + "_sd"].to_numpy()[..., None] * [-1.645, 0, 1.645]
    figures = {"error": real} | forecast_figures("planned", plan, real)
    return figures | interval_figures(quantiles, future[rest].to_numpy())


def labels(folder, seed):
    """The peers draw no audit, so a plan without one is scored too."""
    bench = Bench("labels", folder, rng=seed)
    return one_round(bench, seed) | {"error, no audit": bench.buy(audit=0)[2]}


def trial(kind, folder):
    if kind == "labels":
        return dict(pd.DataFrame([labels(folder, seed) for seed in range(AUDITED_PLANS)]).mean())
    return sensors(folder) if kind == "sensors" else one_round(Bench(kind, folder), 0)


def random_error(kind, folder):
    if kind != "sensors":
        return Bench(kind, folder).random_error()
    plans = [sensors(folder, criterion="random", exchange=False, rng=seed) for seed in range(RANDOM_PLANS)]
    return np.mean([figures["error"] for figures in plans])
