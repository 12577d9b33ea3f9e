"""Rows of a table that an expert can label. A mixture finds the clusters, and the labels name them."""

from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from asknext.contracts.capabilities import Scene
from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.covariance.blocks import class_belief
from asknext.data.features import FeatureTable, wanted_by
from asknext.data.identifiers import is_identifier, warn_of_identifiers
from asknext.data.naming import number_matrix
from asknext.data.vectors import leading_axes
from asknext.engine.forecast import class_forecast
from asknext.inference.mixture.families import Mixture
from asknext.inference.mixture.fitting import Rows, shortest
from asknext.inference.mixture.scaling import Scaling
from asknext.models.base import BaseModel
from asknext.problem.classes import Classes, open_or_declared
from asknext.support.arrays import Floats, Seed, fixed_seed, main_plane
from asknext.support.errors import InputError, listing, warn_untested
from asknext.support.limits import require_moderate, size_of
from asknext.support.runtime import progress, require_memory

# A component's classes are Dirichlet with this total, so that most components are nearly pure.
_IMPURITY = 0.2
# The least typical row of a component ignores it with this probability.
_STRAY = 0.25
_REFITS, _SWEEPS = 8, 12


class _ClusterPrior(NamedTuple):
    rows: Rows
    mixture: Mixture
    seed: int
    used: list[Hashable]
    left_out: dict[Hashable, str]


class Clusters(BaseModel[Classes, _ClusterPrior]):
    """A table whose classes are unions of Gaussian clusters.

    Parameters
    ----------
    features
        An array, or a DataFrame whose numeric columns are used. An identifier names the rows, or else the index.
        Gaps are NaN.
    columns
        The features. By default all numbers and embeddings, but for identifiers and labels.
    components, covariance
        The numbers of clusters to try, and "diagonal" or "full". By default the message length chooses.
    classes
        The classes' names, or their number. Any further class is an error.
    missing
        A code for a gap, or for no answer among the known values; or several.
    """

    default_criterion: ClassVar[str] = "best-linear"
    predicts_unaided: ClassVar[bool] = False

    def __init__(
        self,
        features: Any,
        *,
        columns: Any = None,
        components: int | Sequence[int] | None = None,
        covariance: str | None = None,
        classes: int | Iterable[Any] | None = None,
        missing: Any = (),
        rng: Seed = 0,
    ) -> None:
        outcome = open_or_declared(classes, missing)
        seed = fixed_seed(rng)
        table = FeatureTable.of(features, outcome.missing, wanted_by(columns)).pooled()
        values, used, left_out = _numbers(table, columns, seed)
        require_moderate(size_of(values), "a column's largest value")
        scaling = Scaling.of(values)
        rows, generator = scaling.apply(values), np.random.default_rng(seed)
        mixture = shortest(rows, scaling.floor, components, covariance, generator)
        prior = _ClusterPrior(Rows(rows, scaling.floor, type(mixture)), mixture, seed, used, left_out)
        super().__init__(table.catalogue(), outcome, prior)

    @property
    def classes(self) -> pd.Index:
        """The classes that were declared, or else those seen so far."""
        return self.outcome.classes

    @property
    def columns(self) -> list[str]:
        """The columns that are used. An embedding is one."""
        return list(map(str, self._prior.used))

    @property
    def left_out(self) -> dict[Hashable, str]:
        """Why each other column is not used."""
        return dict(self._prior.left_out)

    @property
    def _read(self) -> list[Hashable]:
        columns = self.catalogue.columns
        return [] if columns is None else [name for name in self._prior.used if name in columns]

    def predict(self) -> pd.DataFrame:
        """Each row's likeliest class among those seen so far, with probabilities."""
        if not len(self.known):
            raise InputError("clusters have no names until some rows are labelled; give known values")
        self._warn_of_limits()
        p = self._draws[:, : len(self.classes)].mean(axis=2, dtype=float)
        return self.outcome.table(self.items, p / p.sum(axis=1, keepdims=True), self.known)

    def forecast(self, proposal: Proposal) -> Forecast:
        self._warn_of_limits()
        return class_forecast(self._belief, proposal, 1 - self._draws.mean(axis=2, dtype=float).max(axis=1))

    def covariance(self) -> Belief:
        return self._belief

    def scene(self) -> Scene:
        centre, lens = main_plane(self._prior.rows.rows)
        return Scene(np.nan_to_num(self._prior.rows.rows - centre) @ lens)

    def _warn_of_limits(self) -> None:
        if len(self.classes) < 2:
            warn_untested(
                "until labels of two classes are known, the figures assume two classes that follow the clusters"
            )

    @cached_property
    def _belief(self) -> Belief:
        return class_belief(self._draws)

    @cached_property
    def _draws(self) -> np.ndarray:
        """p(class | row, η), with shape (rows, classes, draws). η is the mixture and each component's classes."""
        rows, known, rng = self._prior.rows, self.known, np.random.default_rng(self._prior.seed)
        size, classes, label = len(rows.rows), max(2, len(self.classes)), known.value.astype(int)
        each = int(np.clip(2e7 / (size * classes * _REFITS), 4, 64))
        require_memory(
            8 * size * classes * each * _REFITS, "the draws of the classes", "choose rows first, to thin the table"
        )
        draws = np.empty((size, classes, _REFITS, each), np.float32)
        tilt = np.zeros((len(self._prior.mixture.weights), size))
        shares, stray = self._belonging(self._prior.mixture)
        names = _component_classes(shares[known.index], stray[known.index], label, classes, 256, rng)
        tilt[:, known.index] = np.log(names.mean(axis=2)[:, label])
        for refit in progress(range(_REFITS), "Refitting"):
            # The Bayesian bootstrap: EM on randomly weighted rows gives a draw of the mixture.
            mixture, weights = self._prior.mixture, rng.standard_exponential(size)
            for _ in range(3):
                mixture = rows.maximise(rows.expect(mixture, tilt, weights)[0])
            shares, stray = self._belonging(mixture)
            names = _component_classes(shares[known.index], stray[known.index], label, classes, each, rng)
            draws[:, :, refit] = np.tensordot(shares, names, 1) + stray[:, None, None] / classes
        draws[known.index] = np.eye(classes)[label, :, None, None]
        return draws.reshape(size, classes, -1)

    def _belonging(self, mixture: Mixture) -> tuple[Floats, Floats]:
        """Each row's shares in the components, and its chance of straying from them all. Together they sum to 1."""
        joint = mixture.log_joint(mixture.prepare(self._prior.rows.rows))
        own = joint.argmax(axis=0)
        oddness = pd.Series(-joint.max(axis=0)).groupby(own).rank(pct=True).to_numpy()
        # Many columns are never as independent as the mixture takes them to be.
        shares = softmax(joint.T / max(1, np.sqrt(self._prior.rows.rows.shape[1]) / 2), axis=1)
        return shares * (1 - _STRAY * oddness**2)[:, None], _STRAY * oddness**2


def _numbers(table: FeatureTable, columns: Any, seed: int) -> tuple[Floats, list[Hashable], dict[Hashable, str]]:
    """A code, such as a store's number, is no distance."""
    left_out = table.unused(columns)
    if columns is None:
        plain = table.plain.drop(columns=list(left_out), errors="ignore")
        left_out |= {name: "not numbers" for name, dtype in plain.dtypes.items() if dtype.kind not in "iufb"}
        left_out |= {name: "identifier" for name, cells in plain.items() if is_identifier(cells, 0)}
    kept = table.only(name for name in table.columns if name not in left_out)
    if not (used := kept.columns):
        raise InputError(f"none of the columns {listing(table.plain)} holds numbers")
    if columns is None:
        warn_of_identifiers(kept.plain, "name the columns to use")
    vectors = (
        each if isinstance(each, np.ndarray) else each @ leading_axes(each, seed) for each in kept.embeddings.values()
    )
    return np.hstack([number_matrix(kept.plain), *vectors]), used, left_out


def _component_classes(
    shares: Floats, stray: Floats, label: np.ndarray, classes: int, chains: int, rng: np.random.Generator
) -> Floats:
    """Gibbs draws of p(class | component), with shape (components, classes, chains), from the labelled rows."""
    count = shares.shape[1]
    names = np.full((count, classes, chains), 1 / classes)
    for _ in range(_SWEEPS):
        odds = np.cumsum(shares.T[:, :, None] * names[:, label], axis=0)
        source = (odds < (odds[-1] + stray[:, None] / classes) * rng.random(odds.shape[1:])).sum(axis=0)
        tally = np.full((count + 1, classes, chains), _IMPURITY / classes)
        np.add.at(tally, (source, label[:, None], np.arange(chains)), 1)
        logs = np.log(rng.standard_gamma(tally[:-1] + 1)) - rng.standard_exponential(names.shape) / tally[:-1]
        names = np.maximum(softmax(logs, axis=1), 1e-12)
    return names
