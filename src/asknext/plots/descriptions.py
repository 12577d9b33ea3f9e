"""The pictures, from the tables that they show."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import Scene
from asknext.plots.shapes import Curves, Measure, Plane, Scatter, Stacks, Trail
from asknext.problem.outcomes import Span, Words
from asknext.support.arrays import Floats, main_plane
from asknext.support.display import amount, shortened

MOST_DOTS = 2000
_MOST_GAINS = 10


def range_name(words: Words) -> str:
    return "Bounds" if words.bounds else "Nine times in ten"


def forecast(
    plan: pd.DataFrame, before: float, span: Span, random: pd.DataFrame, words: Words, by_cost: bool
) -> Curves:
    """`random` has the columns spent and error, with a first row for no pick. `span` is the range of `before`."""
    x = random.spent.to_numpy() if by_cost else np.arange(len(random), dtype=float)
    trails = [
        Trail("Random picks", "random", x, random.error),
        Trail("These picks", "own", x, np.r_[before, plan.error_after]),
    ]
    if "error_low" in plan and (plan.forecast_type != "exact").all():
        trails.insert(
            0, Trail(range_name(words), "own", x, np.r_[span[0], plan.error_low], np.r_[span[1], plan.error_high])
        )
    # The margin of a sample's first few draws would flatten the rest.
    last = plan.error_after.iloc[-1] if (plan.reason == "sampled").any() else 0
    note = f"The forecast of {words.subject}. Where it flattens, more picks buy little."
    across, up = Measure("Cost") if by_cost else Measure("True values", "d"), Measure(words.axis, words.form)
    return Curves("What each budget buys", note, across, up, trails, words.floor, 5 * last if last > 0 else np.inf)


def gains(plan: pd.DataFrame, words: Words) -> Stacks:
    table, total = plan.head(_MOST_GAINS), plan.gain.sum() or np.nan
    parts = {"On the item itself": table.own_gain, "On the others": table.gain - table.own_gain}
    labels = [amount(gain, words.form) if words.money else amount(gain / total, ".1%") for gain in table.gain]
    note = "What each pick adds in value." if words.money else "Each pick's share of all that the whole plan teaches."
    note += f" These are the first {len(table)} of {len(plan):,}." * (len(table) < len(plan))
    shown = parts if table.own_gain.any() else {"": table.gain}
    return Stacks("What each pick contributes", note, list(table["item"]), shown, labels)


def replay(found: Mapping[str, pd.DataFrame], x: Floats, by_cost: bool, words: Words) -> Curves:
    """Each criterion's rows at the budgets `x`, the tested one first. A sample's are marked with their coverage."""
    (name, own), *rivals = found.items()
    random, trails = found["random"], []
    if not (sampled := "coverage" in random):
        low, high = (random.error - random.error_sd).clip(lower=words.floor), random.error + random.error_sd
        trails.append(Trail("Usual for random picks", "random", x, low, high))
    for rival, rows in rivals:
        trails.append(
            Trail("Random picks", "random", x, rows.error)
            if rival == "random"
            else Trail(rival, "rival", x, rows.error)
        )
    held = [amount(each, ".0%") for each in own.get("coverage", ())]
    if own.forecast.notna().any():
        trails.append(Trail("Forecast", "forecast", x, own.forecast))
    trails.append(Trail(f"Picks by {name}", "own", x, own.error, None, held))
    note = f"The real {words.noun}. {'Higher' if words.rises else 'Lower'} is better."
    across = Measure("Cost") if by_cost else Measure("Picks", "d")
    title = "The replay, and how often its intervals held" if sampled else f"The replay: the real {words.noun}"
    return Curves(title, note, across, Measure(words.axis, words.form), trails, words.floor)


def found(hits: np.ndarray) -> Curves:
    """Whether each item was a hit, in the order in which they were checked."""
    trail = Trail("Found", "own", np.arange(len(hits) + 1), np.r_[0, np.cumsum(hits)])
    note = "A curve that has gone flat does not show that none is left. Only an audit does."
    return Curves("Found so far", note, Measure("Items checked", "d"), Measure("Number found", "d"), [trail])


def measured(figures: pd.DataFrame, name: str, form: str) -> Curves:
    """`figures` has an estimate and its interval for each count of answers."""
    x = figures.index.to_numpy()
    trails = [Trail("90% interval", "own", x, figures.low, figures.high), Trail("Estimate", "own", x, figures.estimate)]
    return Curves(f"{name} so far", "", Measure("Answers", "d"), Measure(name, form), trails, None)


def trials(table: pd.DataFrame, title: str, across: str, up: str) -> Curves:
    """The mean of `value` against `x` for each `method`, with its standard deviation over trials."""
    trails = []
    for name, rows in table.groupby("method", sort=False):
        x, mean, sd = rows.groupby("x").value.agg(["mean", "std"]).reset_index().to_numpy().T
        line = Trail(str(name), "random" if name == "random" else "rival", x, mean)
        trails += [line._replace(y=(mean - sd).clip(0), high=mean + sd), line]
    return Curves(title, "", Measure(across, "d"), Measure(up), trails, None)


def workers(table: pd.DataFrame) -> Scatter:
    """Bias against noise for numbers, and accuracy against the number of answers for classes."""
    busiest, ranked = table.nlargest(MOST_DOTS, "answers"), table.bias if "bias" in table else table.accuracy
    named = [ranked.idxmax(), ranked.idxmin()]
    top, bottom = map(repr, shortened(named, 40))
    if "bias" in table:
        columns, axes = (
            {"x": busiest.noise, "y": busiest.bias},
            (Measure("Noise: how much their answers scatter"), Measure("Bias")),
        )
        note = f"Bias is how far above the truth they tend to answer: most for {top}, and least for {bottom}."
    else:
        columns = {
            "x": busiest.answers,
            "y": busiest.accuracy,
            "low": busiest.accuracy_low,
            "high": busiest.accuracy_high,
        }
        axes = Measure("Answers given", "d"), Measure("Estimated accuracy, with a 90% interval", "%")
        note = f"Accuracy is highest for {top} ({ranked.max():.0%}), and lowest for {bottom} ({ranked.min():.0%})."
    count = f"{len(busiest):,} busiest of {len(table):,}" if len(busiest) < len(table) else f"{len(table):,}"
    note = f"A dot for each of the {count} workers, larger if they gave more answers. {note}"
    points = pd.DataFrame(columns | {"size": np.sqrt(busiest.answers / busiest.answers.max())})
    return Scatter("The workers", note, *axes, points, [name for name in named if name in points.index])


def pool(rows: Floats, chosen: pd.DataFrame, models: Sequence[tuple[str, Floats, Floats]]) -> Plane:
    """`chosen` is by position. A model is a name, means and covariances, drawn out to two standard deviations."""
    (centre, lens), angle = main_plane(rows), np.linspace(0, 2 * np.pi, 60)
    points = np.nan_to_num(np.r_[chosen, rows[: max(MOST_DOTS - len(chosen), MOST_DOTS // 2)]] - centre) @ lens
    across, up = [*map(str, chosen), ""][:2] if chosen.shape[1] <= 2 else ("First principal component", "Second")
    names = pd.Index([*(f"row {row}" for row in chosen.index), *[""] * (len(points) - len(chosen))])
    outlines = []
    for name, means, covariances in models:
        values, directions = np.linalg.eigh(lens.T @ covariances @ lens)
        rings = 2 * np.c_[np.cos(angle), np.sin(angle)] * np.sqrt(np.abs(values))[:, None] @ directions.mT
        outlines.append((name, ((means - centre) @ lens)[:, None] + rings))
    scene, note = Scene(points, labels=(across, up), aspect="auto"), "The pool is shown by a sample of it."
    return Plane("The chosen rows, over the pool in grey", note, scene, names, np.arange(len(chosen)), None, outlines)
