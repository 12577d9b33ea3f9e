"""A table and the figure that is asked of it: all that known values do not change."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from asknext.contracts.criteria import Allocation
from asknext.data.classes import MOST_CLASSES, blanked, class_codes
from asknext.data.items import Items
from asknext.inference.survey.rounds import Rules
from asknext.inference.survey.table import Groups
from asknext.models.predictions import allocation
from asknext.models.predictions.figures import FIGURES, OF_A_CLASS, Asked, Figure
from asknext.models.predictions.judges import Judges
from asknext.models.predictions.table import column_named, groups_of, named_rows, sorted_columns
from asknext.support.arrays import Floats, Mask
from asknext.support.caching import Recomputed
from asknext.support.errors import InputError, listing, note, warn


@dataclass(frozen=True, eq=False)
class Inquiry(Recomputed):
    judges: Judges
    figure: Figure
    groups: Groups
    left_out: dict[Hashable, str] = field(default_factory=dict)
    replayed: bool = False
    """In a backtest, where the whole truth has been checked and a sample of it may be all misses."""

    @cached_property
    def allocation(self) -> Allocation:
        """The draws are spread over the guesses, and among equal guesses over the groups."""
        (sizes, guess, _), group = self._sizes, self.groups.of_item
        order = np.unique(guess, return_inverse=True)[1] * (group.max() + 1.0) + group
        return Allocation(sizes, order, self.rules.own, self.rules.spread)

    @cached_property
    def rules(self) -> Rules:
        (sizes, _, single), figure, judges = self._sizes, self.figure, self.judges
        own = 0 if sizes.all() else allocation.rule_of(figure, judges)

        def reach(rule: int) -> Mask | None:
            return sizes > 0 if rule == own else allocation.reach_of(rule, figure, judges)

        return Rules(own, allocation.spread_of(figure, judges) if single else 0, cache(reach))

    def questions(self, classes: pd.Index) -> Iterator[Asked]:
        """Each takes a pass over all the judges, so a figure's only one is kept from round to round."""
        if classes.equals(self.judges.classes) and self._only_question:
            return iter([self._only_question])
        return self.figure.questions(self.judges, classes)

    def among(self, kept: Mask, unaided: bool) -> Self:
        judges, figure, groups = self.judges, self.figure, Groups(self.groups.of_item[kept], [])
        voters, scorers = list(range(len(judges.voters))), list(range(len(judges.scorers)))
        if unaided:
            # Only the first row is replayed, and the other models would be its judges.
            scored = figure.of[:1] if figure.name == "accuracy" else figure.of
            voters, scorers, groups = list(scored), [], Groups.none(int(kept.sum()))
            figure = Figure(figure.name, tuple(range(len(voters))), figure.positive)
        return type(self)(judges.part(voters, scorers, kept), figure, groups, replayed=True)

    def with_written_tags(self) -> Self:
        """Tags with commas or semicolons between them are a set, as a list of them is."""
        judges = self.judges
        if judges.tags and not self.figure.positive:
            return replace(self, judges=judges.as_sets(judges.tags))
        if not (tags := judges.written_tags()):
            return self
        if self.figure.name in OF_A_CLASS or self.figure.positive:
            warn(
                f"the predictions look like sets of the tags {listing(tags, 6)}, but each combination and order is a "
                f"class of its own here; for the {self.figure.name} of one tag, give a column that says who has it"
            )
            return self
        note(f"took the predictions for sets of the tags {listing(tags, 6)}; if they are not, declare the classes")
        return replace(self, judges=judges.as_sets(tags))

    def require_overlap(self, truth: pd.Series, subject: str) -> None:
        """Predictions in other words than the true values would all count as wrong."""
        votes = self.judges.votes[list(self.figure.of) or slice(None)]
        said = self.judges.classes[np.bincount(votes.ravel() + 1, minlength=len(self.judges.classes) + 1)[1:] > 0]
        if len(said) and (class_codes(said, truth) < 0).all():
            raise InputError(
                f"{subject} {listing(truth, 6)} and the predictions are {listing(said, 6)}, so they have no class in "
                "common; write both in the same words, or if they are, declare all the classes"
            )

    @property
    def helpers(self) -> list[Hashable]:
        """The judges that the figure is not about."""
        voters = [name for row, name in enumerate(self.judges.voters) if row not in self.figure.of]
        return voters + [name for row, name in enumerate(self.judges.scorers) if row != self.figure.probability]

    def without(self, names: list[Hashable]) -> Self:
        """Without some of the `helpers`, which hold the answers so far."""
        judges, figure = self.judges, self.figure
        voters, scorers = (
            [n for n, name in enumerate(each) if name not in names] for each in (judges.voters, judges.scorers)
        )
        stated = None if figure.probability is None else scorers.index(figure.probability)
        figure = replace(figure, of=tuple(map(voters.index, figure.of)), probability=stated)
        judges = judges.part(voters, scorers, np.ones(len(self.groups.of_item), bool))
        return type(self)(judges, figure, self.groups, self.left_out | dict.fromkeys(names, "answers so far"))

    @cached_property
    def _sizes(self) -> tuple[Floats, Floats, bool]:
        return allocation.sizes_and_guess(self.questions(self.judges.classes))

    @cached_property
    def _only_question(self) -> Asked | None:
        first, *more = islice(self.figure.questions(self.judges, self.judges.classes), 2)
        return None if more else first


def inquiry_of(
    table: pd.DataFrame, figure: str, of: Any, positive: Any, probability: Any, by: Any, columns: Any, missing: tuple
) -> tuple[Items, Inquiry]:
    """From the arguments of `Predictions`."""
    cells, naming = named_rows(
        table, _listed(of), [*_listed(of), *_listed(probability), *_listed(by), *_listed(columns)]
    )
    table = blanked(cells, missing)
    scored, stated, grouped, only = (
        [column_named(table, name) for name in _listed(each)] for each in (of, probability, by, columns)
    )
    _check_options(figure, scored, classes := _listed(positive), stated, grouped)
    judges, catalogue, left_out = sorted_columns(
        naming,
        table,
        numeric=figure == "mean",
        of=scored or (only if figure == "best" else []),
        positive=classes,
        probability=stated,
        by=grouped,
        only=None if columns is None else only,
    )
    asked = Figure(
        figure,
        tuple(judges.voters.index(name) for name in scored or (judges.voters if figure == "best" else ())),
        tuple(class_codes(judges.classes, pd.Series(classes, dtype=object)).astype(int).tolist()),
        judges.scorers.index(stated[0]) if stated else None,
    )
    _check_classes(asked, judges)
    groups = groups_of(table[grouped[0]]) if grouped else Groups.none(len(table))
    return catalogue.known_by(cells), Inquiry(judges, asked, groups, left_out)


def _listed(given: Any) -> list[Any]:
    return [] if given is None else list(dict.fromkeys(given)) if is_list_like(given) else [given]


def _check_options(figure: str, of: list, positive: list, probability: list, by: list) -> None:
    if figure not in FIGURES:
        raise InputError(f"the figure must be one of {listing(FIGURES)}, not {figure!r}")
    if (count := FIGURES[figure]) is not None and len(of) != count:
        wanted = ["no column; drop", "one column; name it in", "two different columns; name them in"][count]
        raise InputError(f"the figure {figure!r} scores {wanted} 'of'")
    if figure == "accuracy" and not of:
        raise InputError("the figure 'accuracy' scores one column or more; name them in 'of'")
    if probability and figure == "accuracy" and len(of) > 1:
        raise InputError("a probability belongs to one model, and 'of' names several; give it among the columns")
    useless = {
        "positive": positive and figure not in OF_A_CLASS and not (figure == "accuracy" and probability),
        "probability": probability and figure in ("mean", "difference", "best"),
        "by": by and figure == "best",
    }
    for option in filter(useless.get, useless):
        raise InputError(f"{option!r} has no meaning for the figure {figure!r}; drop it")
    if len(probability) > 1 or len(by) > 1:
        raise InputError("'probability' and 'by' each name one column")
    if probability and not (of or positive):
        raise InputError("say in 'positive' which class the probability is the chance of")


def _check_classes(figure: Figure, judges: Judges) -> None:
    if judges.tags and figure.name in OF_A_CLASS:
        raise InputError(
            f"the predictions are sets of tags, whose accuracy is that of the whole set; for the {figure.name} of one "
            "tag, give a column that says whether each item has it"
        )
    if figure.name == "best" and len(figure.of) < 2:
        raise InputError("the figure 'best' needs at least two columns of classes; name them in 'of'")
    if figure.name in OF_A_CLASS and not figure.positive and len(judges.classes) > MOST_CLASSES:
        raise InputError(f"there are {len(judges.classes):,} classes, too many for a row each; name some in 'positive'")
    if figure.of and figure.positive and not np.isin(judges.votes[figure.of[0]], figure.positive).any():
        said = judges.said(judges.voters[figure.of[0]])
        raise InputError(
            f"column {str(judges.voters[figure.of[0]])!r} is never {listing(judges.classes[list(figure.positive)])}; "
            f"its classes are {listing(said)}"
        )
