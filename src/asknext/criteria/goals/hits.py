"""Goals that count hits: the members of a class, or wrong labels. The likeliest are asked for first."""

from abc import abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from asknext.contracts.capabilities import ChecksLabels
from asknext.contracts.criteria import Objective
from asknext.contracts.models import RANGE, Forecast, Proposal
from asknext.criteria.goals import shares
from asknext.criteria.goals.goal import Goal, Shades, exploring
from asknext.data.classes import class_codes, nearest_class
from asknext.engine.greedy import FixedScores
from asknext.inference.prospects import Prospects, RanksMembers
from asknext.inference.survey.recall import Audits
from asknext.problem.design import Design, permitted
from asknext.problem.given import WRONG
from asknext.problem.outcomes import Words
from asknext.problem.picks import Picks
from asknext.problem.slips import mistakable
from asknext.support.arrays import Floats, Ints, Mask
from asknext.support.errors import InputError, listing, warn

_DRAWS = 400
# A plan asks a model for the same prospects several times.
_PROSPECTS: WeakKeyDictionary[Any, dict[Goal, Prospects]] = WeakKeyDictionary()


class Hits(Goal):
    name: ClassVar[str] = "likeliest"

    @property
    @abstractmethod
    def sought(self) -> str:
        """What a hit is, after "should be"."""

    @abstractmethod
    def hits(self, model: Any) -> Mask:
        """Those that are known."""

    @abstractmethod
    def _prospects(self, model: Any) -> Prospects: ...

    def prospects(self, model: Any) -> Prospects:
        if self not in (held := _PROSPECTS.setdefault(model, {})):
            held[self] = self._prospects(model)
        return held[self]

    def chances(self, model: Any) -> Floats:
        return np.where(_answered(model), self.hits(model), self.prospects(model).chances)

    def audits(self, model: Any, allowed: Mask, picks: Picks | None = None) -> Audits:
        """An item that the expert could not tell has been looked at. If it was drawn, others like it may be hits."""
        picks = model.known.picks if picks is None else picks
        return Audits.of(picks, _answered(model), self.hits(model), self._doubtful(model, picks), allowed)

    def _doubtful(self, model: Any, picks: Picks) -> Mask:
        return _untold(model)

    def takes(self, model: Any) -> bool:
        return bool(model.outcome.question.form == "class")

    @property
    def words(self) -> Words:
        meaning = f"A pick's gain is its chance of being {self.sought}."
        usual = "number found", "Number found", "Chance", meaning, ",.0f", "the number found", "found", "", "chance"
        return Words(*usual, score="found", rises=True, counts=True)

    def adjusted(self, design: Design) -> Design:
        """A duplicate of a hit is another hit."""
        return replace(design, twin=None)

    def start(self, model: Any, design: Design, rng: np.random.Generator) -> Objective:
        if not np.ptp((prospects := self.prospects(model)).scores):
            return exploring(model, design, rng)
        return FixedScores(design.per_lot(design.weight * prospects.chances))

    def forecast(self, model: Any, proposal: Proposal) -> Forecast:
        prospects, items = self.prospects(model), proposal.picks.item
        gain, found = prospects.chances[items], np.r_[0, np.cumsum(prospects.chances[items])]
        counts = np.cumsum(np.c_[np.zeros(_DRAWS), prospects.outcomes(items, _DRAWS, np.random.default_rng(0))], axis=1)
        low, high = np.quantile(counts, RANGE, axis=0, method="nearest")
        gain, ends = gain * proposal.design.weight[items], (np.minimum(low, found), np.maximum(high, found))
        return Forecast(gain, gain, found, "estimate", None, *ends, is_prior=not prospects.tested)

    def promise(self, count: int, before: float, after: float, low: float, high: float) -> str:
        some = "Fewer than 1" if after < 0.5 else f"About {after:,.0f}"
        return f"{some} of these {count:,} should be {self.sought} ({low:,.0f} to {high:,.0f}, nine times in ten)."

    def estimate(self, model: Any, level: float, items: pd.DataFrame | None) -> pd.DataFrame:
        left = self.chances(model)[~_answered(model)].sum() if self._can_count(model) else np.nan
        audits = self.audits(model, permitted(model.catalogue, items))
        return shares.found(audits, self.sought, level, float(left), int(_untold(model).sum()))

    def _can_count(self, model: Any) -> bool:
        """A likeness ranks the items, but only answers can show how many are hits."""
        return self.prospects(model).tested

    def shades(self, model: Any) -> Shades:
        return Shades(self.chances(model), f"Chance of being {self.sought}")

    def truths(self, told: Any) -> Floats:
        return self.hits(told).astype(float)

    def score(self, model: Any, truths: Floats, picks: Ints, judged: Mask) -> float:
        return float(truths[picks].sum())


@dataclass(frozen=True)
class Members(Hits):
    """The items of one class."""

    of: Hashable
    needs: ClassVar[tuple[type, ...]] = (RanksMembers,)
    suits: ClassVar[str] = "a class can be found in Features, a Graph or Labels of single classes"

    @property
    def sought(self) -> str:
        return repr(str(self.of))

    def check(self, model: Any) -> None:
        super().check(model)
        if not pd.api.types.is_scalar(self.of) or pd.isna(self.of) or not str(self.of).strip():
            raise InputError(f"name one class to find, not {self.of!r}")
        if self._code(classes := model.outcome.classes) >= 0 or not len(classes):
            return
        nearest = nearest_class(self.of, classes)
        # Where the input has classes, a model can tell nothing of any other.
        if model.outcome.given and model.outcome.given >= (model.outcome.declared_count or 0):
            raise InputError(f"{self.sought} is none of the classes {listing(classes)}; the nearest is {nearest!r}")
        if mistakable(self.of, nearest) or len(classes) > 1:
            warn(f"no true value is {self.sought} yet; the classes so far are {listing(classes, 6)}")

    def hits(self, model: Any) -> Mask:
        known, member = model.known, np.zeros(len(model.items), bool)
        member[known.index] = known.value == self._code(model.outcome.classes)
        member[known.strays.index] = class_codes(pd.Index([self.of]), known.strays) == 0
        return member

    def predict(self, model: Any) -> pd.DataFrame:
        """The other classes are one to a search, and are named only where they are known or there is just one."""
        if model.prospects(self.of, self.hits(model)) is None:
            return model.predict()
        if not (len(model.known) or np.ptp(self.prospects(model).scores)):
            raise InputError(f"nothing says yet which items are {self.sought}; give some known values")
        known, classes, chance = model.known, model.outcome.classes, self.chances(model)
        others = classes[np.arange(len(classes)) != (code := self._code(classes))]
        names = np.array(
            [others[0] if len(others) == 1 else "(other)", classes[code] if code >= 0 else self.of], object
        )
        estimate = names[(chance > 0.5).astype(int)]
        estimate[known.index], estimate[known.strays.index] = classes[known.value.astype(int)], known.strays
        told = known.mask(len(chance)) | np.isin(np.arange(len(chance)), known.strays.index)
        chance = np.where(told, chance, self.prospects(model).chances)
        columns = {"estimate": estimate, "probability": np.maximum(chance, 1 - chance), "known": told}
        return pd.DataFrame(columns | {f"p_{names[1]}": chance}, model.items.rename("item")).infer_objects()

    def _prospects(self, model: Any) -> Prospects:
        if found := model.prospects(self.of, self.hits(model)):
            return found
        if (code := self._code(classes := model.outcome.classes)) < 0 or not (
            model.predicts_unaided or len(model.known)
        ):
            return Prospects.of_chances(np.full(len(model.items), 1 / (len(model.known) + 2)))
        return Prospects.of_chances(model.predict()[f"p_{classes[code]}"].to_numpy(), bool(len(model.known)))

    def _doubtful(self, model: Any, picks: Picks) -> Mask:
        """Also an undeclared class that may be this one misspelt: a like name, or a third that only draws have."""
        known, classes, doubtful = model.known, model.outcome.classes, _untold(model)
        codes, drawn = known.value.astype(int), np.isin(known.index, picks.item[picks.sampled])
        usual, name = set(codes[~drawn].tolist()) - {own := self._code(classes)}, str(self.of).casefold()
        odd = [
            code
            for code in range(model.outcome.given, len(classes))
            if code != own
            and (
                mistakable(classes[code], name)
                or name.startswith(str(classes[code]).casefold())
                or (len(usual) == 1 and code not in usual)
            )
        ]
        if (among := drawn & np.isin(codes, odd)).any():
            names = listing(classes[np.unique(codes[among])], 4)
            warn(f"the draws' {names} may mean {self.sought}, and count as gaps; correct that, or declare the classes")
        doubtful[known.index[among]] = doubtful[known.strays.index] = True
        return np.asarray(doubtful & ~self.hits(model))

    def _code(self, classes: pd.Index) -> int:
        return int(class_codes(classes, pd.Series([self.of]))[0])


@dataclass(frozen=True)
class Errors(Hits):
    """A goal for `find`: the wrong ones among the `given` labels of `Features`, or a crowd's wrong majorities."""

    needs: ClassVar[tuple[type, ...]] = (ChecksLabels,)
    suits: ClassVar[str] = "wrong labels can be found in Features with given labels, or in Labels of single classes"

    @property
    def sought(self) -> str:
        return "wrongly labelled"

    def hits(self, model: Any) -> Mask:
        return np.asarray(_answered(model) & (self.prospects(model).chances > 1 - 1e-8) & ~_untold(model))

    def predict(self, model: Any) -> pd.DataFrame:
        return model.checked()

    def _can_count(self, model: Any) -> bool:
        return True

    def _prospects(self, model: Any) -> Prospects:
        return Prospects.of_chances(model.checked()[WRONG].fillna(0).to_numpy(), bool(len(model.known)))


def _answered(model: Any) -> Mask:
    answered = model.known.mask(len(model.items))
    answered[model.known.untold] = True
    return np.asarray(answered)


def _untold(model: Any) -> Mask:
    return np.isin(np.arange(len(model.items)), np.setdiff1d(model.known.untold, model.known.strays.index))
