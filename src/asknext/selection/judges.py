"""The only holders of a backtest's true values."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from asknext.contracts.capabilities import HasContest, Reconstructs
from asknext.contracts.models import Model
from asknext.data.naming import locate
from asknext.problem.design import Design
from asknext.problem.known import Values, as_table
from asknext.support.arrays import Floats, Mask, ratio


class Judge(NamedTuple):
    """Which items have a true value, and the real error of the others once the given ones are revealed."""

    covered: Mask
    error: Callable[[list[int]], float]


def judge_for(model: Model, design: Design, truth: Values, noise: Floats, rng: np.random.Generator) -> Judge:
    """`noise` is the variance of each item's measurement, in the user's units."""
    if isinstance(model, Reconstructs) and (later := model.later_readings(truth)) is not None:
        return _of_readings(model, model.reconstruct, design, later, noise, rng)
    if isinstance(model, HasContest):
        return _of_contest(model, design, as_table(truth))
    return _of_values(model, design, as_table(truth), noise, rng)


def _of_contest(model: Any, design: Design, table: pd.DataFrame) -> Judge:
    """The error is the chance that is given to models which are not really the best."""
    told = model.condition(table[["item", "value"]])
    values = told.outcome.spelt(told.known.value).set_axis(model.items[told.known.index])
    best, covered = (score := told.contest().log_odds) == score.max(), told.known.mask(len(model.items))

    def error(picks: list[int]) -> float:
        revealed = model.items[[item for item in [*design.pending, *picks] if covered[item]]]
        return float(softmax(model.condition(values[revealed]).contest().log_odds) @ ~best)

    return Judge(covered, error)


def _of_values(model: Model, design: Design, table: pd.DataFrame, noise: Floats, rng: np.random.Generator) -> Judge:
    # This also refuses values that the model could not take, before any work.
    pending = model.condition(table).known.pending
    given = model.outcome.screened(table["value"])[0].notna().to_numpy()
    table = table[given & ~np.isin(locate(model.items, table["item"]), pending)].drop_duplicates("item")
    values = pd.Series(table["value"].array, locate(model.items, table["item"])).sort_index()
    covered, outcome = np.isin(np.arange(len(model.items)), values.index), model.outcome

    def error(picks: list[int]) -> float:
        revealed = [item for item in [*design.pending, *picks] if covered[item]]
        if not revealed and not len(model.known) and not model.predicts_unaided:
            return np.nan
        sd, weights = pd.Series(np.sqrt(noise[revealed]), model.items[revealed]), design.open_weights(picks) * covered
        measured = outcome.measured(values[revealed].set_axis(sd.index), sd, rng)
        estimates = model.condition(measured, sd).predict().estimate.iloc[values.index]
        return outcome.error(float(ratio(outcome.losses(estimates, values) @ weights[values.index], weights.sum())))

    return Judge(covered, error)


def _of_readings(
    model: Model,
    reconstruct: Callable[..., pd.DataFrame],
    design: Design,
    readings: Floats,
    noise: Floats,
    rng: np.random.Generator,
) -> Judge:
    """A known site has a sensor, which goes on reporting."""
    (time, site), outcome = np.nonzero(~np.isnan(readings)), model.outcome
    truth = pd.Series(readings[time, site], model.items[site])
    covered, noise = np.asarray(~np.isnan(readings).all(axis=0)), noise.copy()
    noise[model.known.index] = model.known.noise

    def error(picks: list[int]) -> float:
        sensors = [*model.known.index, *design.pending, *picks]
        sd, weights = pd.Series(np.sqrt(noise[sensors]), model.items[sensors]), design.open_weights(picks) * covered
        cells = pd.Series(readings[:, sensors].ravel()), pd.Series(np.tile(sd, len(readings)))
        measured = outcome.measured(*cells, rng).to_numpy().reshape(len(readings), -1)
        estimates = reconstruct(pd.DataFrame(measured, columns=sd.index), sd).to_numpy()[time, site]
        losses = outcome.losses(pd.Series(estimates, truth.index), truth)
        return outcome.error(float(ratio(losses @ weights[site], weights[site].sum())))

    return Judge(covered, error)
