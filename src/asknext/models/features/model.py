"""The public face of the features model."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from asknext.contracts.capabilities import Scene, Surface
from asknext.contracts.covariances import Belief
from asknext.contracts.live import Guide
from asknext.contracts.models import Forecast, Proposal
from asknext.criteria.goals import Sought, goal_of
from asknext.data.classes import class_codes, codes_of
from asknext.data.features import FeatureTable, wanted_by
from asknext.data.naming import ITEM_NAMES, plain
from asknext.data.places import Places
from asknext.engine.trace import Afresh
from asknext.inference.gaussian_process.kernels import KernelSum
from asknext.inference.prospects import Prospects
from asknext.models.base import BaseModel
from asknext.models.features.class_names import phrases_of
from asknext.models.features.designs import LinearFit, LogisticFit, Terms
from asknext.models.features.formula import names_in
from asknext.models.features.given import GivenFit, copies_of, given_cells, read_given
from asknext.models.features.later import RowPredictor
from asknext.models.features.partitions import lazily
from asknext.models.features.priors import Fit, RowPrior, formula_prior, process_prior, with_given
from asknext.models.features.readers import Vectors
from asknext.models.features.space import RowSpace
from asknext.models.features.summaries import importance, kriging_parameters
from asknext.models.features.texts import EncoderName
from asknext.models.process.classes import ClassProcess
from asknext.models.process.members import prospects_in
from asknext.models.process.numbers import NumberProcess
from asknext.models.process.space import NewItems
from asknext.problem.classes import Classes, open_or_declared
from asknext.problem.design import Design
from asknext.problem.given import confusions
from asknext.problem.measurements import measurements
from asknext.problem.outcomes import Numbers, Outcome
from asknext.support.arrays import Floats, Mask, Seed, fixed_seed
from asknext.support.errors import InputError
from asknext.support.tasks import is_dask_frame


class Features(BaseModel[Outcome, RowPrior]):
    """Rows whose classes, or numbers, follow from their features.

    Parameters
    ----------
    table
        A DataFrame, an array, a sparse matrix or a list of texts. An identifier names the rows, or else the index does.
        Columns may hold numbers, categories, dates, free text or embeddings as lists, with gaps.
    numeric
        Predict a number for each row, not a class.
    log
        True models logarithms, with errors and noise in log units. False keeps the plain scale, and allows any sign.
        By default a quantity that is never negative stays so, on the scale that its values favour.
    columns
        The features. By default all but identifiers and labels. One that holds the answers so far never is.
    coordinates
        One to three columns that give each row a place, for kriging. By default lon and lat, if both are there.
    formula
        The terms of a linear or logistic regression, such as "a + b + a:b". A plan is then an optimal design.
    replicates
        For numbers or a formula, how often a row may be run. Further runs of row 7 are the items "7 #2" and so on.
    classes
        The classes' names, a mapping from each name to a description, or their number. Any further class is an error.
        Names and descriptions are evidence about texts.
    encoder
        For free text: a model's name on Hugging Face, a folder, or "words", which needs no download. By default
        all-MiniLM-L6-v2, or beside three or more other features the words.
    given
        Labels that exist but may be wrong: a column's name, or one label for each row. They are evidence, where
        known values are exact.
    missing
        A code for a gap, or for no answer among the known values; or several.
    """

    default_criterion: ClassVar[str] = "best-linear"

    def __init__(
        self,
        table: Any,
        *,
        numeric: bool = False,
        log: bool | None = None,
        columns: Any = None,
        coordinates: Any = None,
        formula: str | None = None,
        replicates: int = 1,
        classes: int | Iterable[Any] | Mapping[Any, str] | None = None,
        encoder: EncoderName = None,
        given: Any = None,
        missing: Any = (),
        rng: Seed = 0,
    ) -> None:
        if numeric and classes is not None:
            raise InputError("numbers have no classes; leave out one of the two settings")
        if log is not None and not numeric:
            raise InputError("only numbers have a scale; add `numeric`, or leave out `log`")
        if formula is None and not numeric and replicates != 1:
            raise InputError("a row has one true class, so replicates need `numeric` or a formula")
        if given is not None and (numeric or formula is not None):
            raise InputError("given labels are classes that the features check, so they go with no numbers or formula")
        if formula is not None and not (columns is None and coordinates is None and encoder is None):
            raise InputError("a formula names its own columns, so it goes with no columns, coordinates or encoder")
        outcome = Numbers(missing=codes_of(missing)) if numeric else open_or_declared(classes, missing)
        wanted = wanted_by(
            names_in(formula) if formula else columns, coordinates, None if is_list_like(given) else given
        )
        rows = FeatureTable.of(table, outcome.missing, wanted).pooled().replicated(replicates)
        catalogue = rows.catalogue()
        if given is not None and isinstance(outcome, Classes):
            codes, outcome = read_given(cells := given_cells(rows, given), outcome)
            telling = [] if is_list_like(given) else [cells.name]
            telling += [name for name in copies_of(codes, rows.plain) if name not in telling]
            columns = None if columns is None else [name for name in rows.named(columns) if name not in telling]
            rows, catalogue = rows.only(set(rows.columns) - set(telling)), replace(catalogue, hidden=frozenset(telling))
        if formula is None:
            phrases = phrases_of(outcome.classes, classes if isinstance(classes, Mapping) else {})
            prior = process_prior(rows, columns, coordinates, encoder, phrases, numeric, fixed_seed(rng))
        else:
            prior = formula_prior(rows, formula, numeric)
        if given is not None:
            prior = with_given(prior, telling, codes)
        if numeric:
            outcome = measurements(log, outcome.missing, limits=formula is None, repeats=bool(prior.rows.places))
        super().__init__(catalogue, outcome, prior)

    @property
    def classes(self) -> pd.Index:
        """The classes that were declared, or else those seen so far."""
        return self.outcome.classes

    @property
    def columns(self) -> list[str]:
        """The columns that are used. An embedding is one."""
        return list(self._prior.used)

    @property
    def inputs(self) -> list[Hashable]:
        """The table's own columns behind those, which new rows must have."""
        return list(self._prior.needed)

    @property
    def left_out(self) -> dict[Hashable, str]:
        """Why each other column is not used."""
        naming = self.catalogue.naming
        keys = [] if naming is None or naming.key not in naming.columns else [naming.key]
        own = [key for key in keys if plain(key) not in ("id", *ITEM_NAMES) and str(key) not in self._prior.used]
        return dict.fromkeys(own, "identifier") | self._prior.left_out

    @property
    def default_exchange(self) -> bool:  # type: ignore[override]
        return self._prior.exchange

    @property
    def predicts_unaided(self) -> bool:  # type: ignore[override]
        return self._prior.has_labels or (isinstance(self._prior.rows, RowSpace) and self._prior.rows.hints is not None)

    def predict(self, table: Any = None, *, find: Sought = None) -> pd.DataFrame:
        """Each row's class with probabilities, or its number with a 90% interval.

        Parameters
        ----------
        table
            Other rows with the same features, to predict in place of the model's own. They teach it nothing.
            The column `unfamiliar` marks those unlike any of its own, whose probabilities are lowered.
            A Dask frame gives a Dask frame, with a task for each partition.
        find
            A goal, as for `select`. The table then gives each row's chance of being what is sought.
        """
        if find is not None:
            if table is not None:
                raise InputError("a search is among the model's own rows; leave out the new ones, or the goal")
            return goal_of(find, self).predict(self)
        if table is None:
            return self._taught.table(self.items)
        return lazily(self._predictor, table) if is_dask_frame(table) else self._predictor.table(table)

    def confusions(self) -> pd.DataFrame:
        """Which classes the given labels confuse, the commonest pair first.

        For each `given` and `true` class: how many rows are `expected` to have both, how many are `known` to, and
        their expected `share` of the rows with that label.
        """
        return confusions(self.checked(), self.classes)

    def importance(self) -> pd.Series:
        """Each column's or term's share in what the estimates follow, largest first. Few values give a rough one."""
        if not len(self.known):
            raise InputError("only known values can show which columns matter; give some")
        if isinstance(fit := self._taught, GivenFit):
            fit = ClassProcess(fit.labels.space, fit.sample(), fit.outcome)
        shares = fit.importance() if isinstance(fit, LinearFit | LogisticFit) else importance(fit)
        return (
            shares.groupby(level=0, sort=False).sum().sort_values(ascending=False, kind="stable").rename("importance")
        )

    def parameters(self) -> pd.DataFrame:
        """A formula's coefficients, or kriging's mean, ranges, direction, sill and nugget, each with a 90% interval."""
        if isinstance(fit := self._taught, LinearFit | LogisticFit):
            return fit.parameters()
        if not (isinstance(fit, NumberProcess) and self.places()):
            raise InputError("only kriging of numbers and a formula have parameters; see `importance` for the columns")
        return kriging_parameters(fit)

    def forecast(self, proposal: Proposal) -> Forecast:
        self._fit.warn_of_limits()
        return self._fit.forecast(proposal)

    def adjusted(self, design: Design) -> Design:
        asked = np.r_[self.known.index, self.known.pending, self.known.untold]
        return self._fit.adjusted(design).with_twins(self._prior.rows.twins, asked)

    def guide(self, design: Design, rng: np.random.Generator) -> Guide:
        return self._fit.guide(design, rng) if isinstance(self._fit, ClassProcess | NumberProcess) else Afresh()

    def prospects(self, name: object, member: Mask) -> Prospects | None:
        if not isinstance(space := self._prior.rows, RowSpace) or self._prior.has_labels:
            return None
        code = int(class_codes(self.classes, pd.Series([name]))[0])
        phrases = space.phrases[code : code + 1] if 0 <= code < len(space.phrases) else phrases_of([name], {})
        return prospects_in(space, self.known, member, "".join(phrases))

    def checked(self) -> pd.DataFrame:
        if not self._prior.has_labels:
            raise InputError("there are no labels to check; name their column with `given`")
        return self.predict()

    def surface(self) -> Surface | None:
        return self._fit.surface if isinstance(self._fit, NumberProcess | LinearFit) else None

    def chances_above(self, limit: float) -> Floats | None:
        return self._fit.chances_above(limit) if isinstance(self._fit, NumberProcess | LinearFit) else None

    def covariance(self) -> Belief:
        return self._fit.belief

    # The field is Gaussian, so its Hessian is its precision.
    expected_information = information_at_mode = gaussian = covariance

    def scene(self) -> Scene | None:
        return self._prior.rows.scene()

    def places(self) -> Places | None:
        return self._prior.rows.places

    def map(self) -> Scene | None:
        return scene if (scene := self.scene()) and any(scene.labels) else None

    @property
    def _read(self) -> list[Hashable]:
        columns, used = self.catalogue.columns, set(self._prior.used)
        return [name for name in (() if columns is None else columns) if str(name) in used]

    def _without(self, names: list[Hashable]) -> RowPrior:
        prior, gone = self._prior, list(map(str, names))
        if not (isinstance(prior.rows, RowSpace) and (used := [name for name in prior.used if name not in gone])):
            return super()._without(names)
        rows = replace(prior.rows, columns=prior.rows.columns.without(gone))
        needed, left_out = [name for name in prior.needed if name not in names], dict.fromkeys(names, "answers so far")
        return prior._replace(rows=rows, used=used, needed=needed, left_out=prior.left_out | left_out)

    @cached_property
    def _fit(self) -> Fit:
        return self._prior.fit(self._prior.rows, self.known, self.outcome)

    @cached_property
    def _as_new(self) -> Callable[[FeatureTable], NewItems]:
        fit, space = self._fit, self._prior.rows
        if isinstance(space, Terms):
            return space.new
        assert isinstance(fit, ClassProcess | NumberProcess | GivenFit)
        kernel = fit.labels.smoother.kernel if isinstance(fit, GivenFit) else fit.process.leader.fitted_kernel
        assert isinstance(kernel, KernelSum)
        return partial(space.new, novelty=space.novelty(kernel.relevance), clustered=not isinstance(fit, NumberProcess))

    @property
    def _predictor(self) -> RowPredictor:
        fit, space, needed = self._taught, self._prior.rows, self._prior.needed
        sources = space.columns.sources if isinstance(space, RowSpace) else []
        lengths = {each.name: each.reader.width for each in sources if isinstance(each.reader, Vectors)}
        width = len(needed) + len(self._prior.left_out)
        return RowPredictor(needed, width, lengths, self.outcome.missing, self._as_new, fit.table_of)

    @property
    def _taught(self) -> Fit:
        if not len(self.known) and not self.predicts_unaided:
            of_texts = isinstance(self._fit, ClassProcess) and self._prior.rows.twins is not None
            names = ", or the classes' names in words" * of_texts
            raise InputError(f"features alone say nothing of the true values; give some known ones{names}")
        self._fit.warn_of_limits()
        return self._fit


def predictor_of(model: Features) -> RowPredictor:
    """For a caller that cuts new rows into chunks itself."""
    return model._predictor  # noqa: SLF001
