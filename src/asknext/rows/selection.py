"""From a pool and a count to the chosen rows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from asknext.inference.mixture.families import FORMS, Mixture
from asknext.inference.mixture.fitting import checked_counts, forms_to_try, shortest
from asknext.inference.mixture.scaling import Scaling
from asknext.plots import axes, descriptions
from asknext.plots.shapes import Plane
from asknext.rows import herding
from asknext.rows.covering import cover
from asknext.rows.loop import BATCH_RULES, RowLoop, RowRound
from asknext.rows.rivals import Rivals
from asknext.rows.source import Pool, Reservoir
from asknext.support.arrays import Floats
from asknext.support.display import as_html
from asknext.support.errors import InputError, counted, listing, warn
from asknext.support.limits import require_at_most

ROW_CRITERIA = ("herding", "covering", *BATCH_RULES, "random")
_CANDIDATES, _FITTED = 50_000, 30_000
# Herding's time grows with the square of the rows chosen.
_MOST_CHOSEN = 500_000


@dataclass(frozen=True)
class RowSettings:
    """See `select_rows`."""

    criterion: str = "herding"
    components: Sequence[int] | None = None
    covariance: str | None = None
    pilot: int | None = None
    batch: int | None = None
    stop_entropy: float | None = None
    sweeps: int | None = None
    modes: int | None = None

    def __post_init__(self) -> None:
        if self.criterion not in ROW_CRITERIA:
            raise InputError(
                f"the criterion {self.criterion!r} does not choose rows; choose from {listing(ROW_CRITERIA)}"
            )
        sizes = {"pilot": self.pilot, "batch": self.batch, "sweeps": self.sweeps, "modes": self.modes}
        given = [name for name, value in (sizes | {"stop_entropy": self.stop_entropy}).items() if value is not None]
        if given and self.criterion not in BATCH_RULES:
            raise InputError(f"{listing(given)} can be used only with the criteria {listing(BATCH_RULES)}")
        if small := [name for name, value in sizes.items() if value is not None and value < 1]:
            raise InputError(f"{listing(small)} must be at least 1")
        require_at_most(self.sweeps, 1_000_000, "sweeps")

    def loop(self, count: int, columns: int) -> RowLoop:
        pilot = min(count, self.pilot or max(1, min(900, 3 * count // 4)))
        components = checked_counts(self.components or range(1, min(8, pilot) + 1), pilot)
        form = forms_to_try(self.covariance, columns)[0] if self.covariance else FORMS["diagonal"]
        stop = 0.001 if self.stop_entropy is None else self.stop_entropy
        return RowLoop(pilot, self.batch or 50, stop, components, form, self.sweeps or 10_000, self.modes or 2)


@dataclass(frozen=True, eq=False)
class RowSelection:
    """The chosen rows, in order.

    Attributes
    ----------
    rows
        Positions in the pool, from 0.
    criterion
        The rule that chose them.
    pool_rows
        How many rows the pool has.
    columns
        The columns that were modelled, in the order of the mixtures' axes.
    mixture
        The best mixture, in the pool's units. None for random rows.
    rounds
        For the closed loop, each round's number of `rows` and its `rivals`.
    """

    rows: list[int]
    criterion: str
    pool_rows: int
    columns: list[Hashable]
    mixture: Mixture | None
    rounds: tuple[RowRound, ...]
    _table: pd.DataFrame = field(repr=False)
    _chosen: Floats = field(repr=False)
    _background: Floats = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        """The columns rank and row, and then the pool's own."""
        return self._table.copy()

    def summary(self) -> str:
        """What was chosen, and what it is good for, in a sentence or two."""
        how = {"random": " at random", "herding": "", "covering": ""}.get(self.criterion, f" by {self.criterion}")
        sentence = f"Chose {len(self.rows):,} of {counted(self.pool_rows, 'row')}{how}."
        if self.mixture is None:
            return sentence
        if self.criterion == "covering":
            return f"{sentence} They are spread over the table, so its sparse parts get more than their share."
        fit = f"{counted(len(self.mixture.weights), 'bell-shaped cluster')} ({self.mixture.form} covariance)"
        if not self.rounds:
            return f"{sentence} Fitting {fit} to them should give nearly the fit to the whole pool."
        return f"{sentence} They favour {fit}, with entropy {self.rounds[-1].rivals.entropy:.3g} over the explanations."

    def plot(self, ax: Any = None) -> Any:
        """Draw the rows among the pool, with the likeliest mixtures, and return the Matplotlib axes."""
        return axes.plane(picture_of(self), ax)

    def _repr_html_(self) -> str:
        return as_html(self.summary(), self._table)

    def __len__(self) -> int:
        return len(self.rows)


def picture_of(selection: RowSelection) -> Plane:
    """For the report too, and no part of the public class."""
    shown = [(f"{len(selection.mixture.weights)} clusters", selection.mixture)] if selection.mixture else []
    if selection.rounds:
        rivals = selection.rounds[-1].rivals
        ranked = [(rivals.probabilities[at], rivals.models[at]) for at in np.argsort(rivals.lengths)]
        shown = [(f"{len(model.weights)} clusters, p = {p:.2f}", model) for p, model in ranked]
    models = [(name, model.means, model.matrices) for name, model in shown]
    chosen = pd.DataFrame(selection._chosen, selection.rows, selection.columns)  # noqa: SLF001
    return descriptions.pool(selection._background, chosen, models)  # noqa: SLF001


def choose_rows(pool: Pool, count: int, settings: RowSettings, seed: int) -> RowSelection:
    sample, rng = pool.sample(max(_CANDIDATES, 10 * count), seed), np.random.default_rng(seed)
    if count > sample.pool_rows:
        warn(f"k is {count:,}, but the pool has only {counted(sample.pool_rows, 'row')}")
    count, scaling = min(count, sample.pool_rows), Scaling.of(sample.values)
    if settings.criterion != "random":
        require_at_most(count, _MOST_CHOSEN, "rows, unless they are random,")
    rows, criterion = scaling.apply(sample.values), settings.criterion
    mixture: Mixture | None = None
    rounds: list[RowRound] = []
    if settings.criterion == "random" or not count:
        chosen = list(range(count))
    elif criterion in ("herding", "covering"):
        mixture, target = shortest(rows[:_FITTED], scaling.floor, settings.components, settings.covariance, rng), None
        if criterion == "herding" and count < min(parameters := mixture.scores(rows[:1]).shape[1], sample.pool_rows):
            warn(
                f"it takes {parameters:,} rows to stand for this table's clusters, so these {count:,} are spread over "
                "it instead"
            )
            criterion = "covering"
        if criterion == "herding" and sample.pool_rows > _FITTED:
            mixture = herding.polished_on_pool(mixture, pool, scaling)
            target = herding.mean_score(mixture, pool, scaling, sample.pool_rows)
        if criterion == "herding":
            chosen = herding.herd(herding.whitened_scores(mixture, rows, target), count)
        else:
            chosen = cover(rows, count)
    else:
        warn(
            f"rows picked by {settings.criterion} are not a fair sample: they tell explanations apart, but a fit to "
            "them is biased; for rows that stand for the pool, use the default criterion"
        )
        chosen, rounds = settings.loop(count, rows.shape[1]).run(settings.criterion, rows, scaling.floor, count, rng)
        mixture = min(rounds[-1].rivals.models, key=lambda model: model.length)

    def in_units(model: Any) -> Mixture:
        return model.in_units(scaling.centre, scaling.scale)

    rounds = [
        RowRound(size, Rivals([in_units(model) for model in rivals.models], rivals.lengths)) for size, rivals in rounds
    ]
    columns, values = (
        [name for name, kept in zip(pool.columns, scaling.varying, strict=True) if kept],
        sample.values[:, scaling.varying],
    )
    return RowSelection(
        sample.positions[chosen].tolist(),
        criterion,
        sample.pool_rows,
        columns,
        in_units(mixture) if mixture else None,
        tuple(rounds),
        _table(sample, chosen),
        values[chosen],
        values[:20_000],
    )


def _table(sample: Reservoir, chosen: list[int]) -> pd.DataFrame:
    own = sample.frame.iloc[chosen].reset_index(drop=True).rename(columns={"rank": "pool_rank", "row": "pool_row"})
    return pd.concat([pd.DataFrame({"rank": np.arange(len(chosen)) + 1, "row": sample.positions[chosen]}), own], axis=1)
