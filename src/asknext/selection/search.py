"""One run of a criterion: greedy picks, swaps, and their forecast."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from asknext.contracts.capabilities import MeasuresFigure
from asknext.contracts.criteria import Criterion, Exchangeable, KeepsRecord, Objective, Sampler
from asknext.contracts.models import Forecast, Model, Proposal
from asknext.criteria import fits, named
from asknext.criteria.goals.goal import Goal
from asknext.engine.exchange import exchanged
from asknext.engine.greedy import Limits, greedy
from asknext.engine.sampler import LastAudit, SpreadAudit
from asknext.problem.design import Design
from asknext.selection.sampling import sampled
from asknext.support.errors import InputError, listing
from asknext.support.runtime import progress


class Request(NamedTuple):
    """See `select`."""

    criterion: str | Goal
    limits: Limits
    seed: int
    target: float | None = None
    exchange: bool | None = False
    audit: int | None = 0


class Found(NamedTuple):
    proposal: Proposal
    forecast: Forecast

    def demerit(self, target: float | None) -> tuple[float, float]:
        """Reaching the target most cheaply comes first, and then the gain."""
        reached = target is not None and self.forecast.error[-1] <= target
        return self.proposal.design.cost[self.proposal.items].sum() if reached else np.inf, -self.forecast.gain.sum()


def search(model: Model, design: Design, request: Request) -> Found:
    name, limits, seed, target, exchange, audit = request
    model.outcome.check_noise(design.noise)
    rule, designs = name if isinstance(name, Goal) else named(name, type(model)), [design]
    if (np.isfinite(limits.budget) or target is not None) and (by_cost := priced(design)).price is not None:
        # Gain per cost can spend the budget on trifles and leave out one dear item worth them all, so both are tried.
        designs.insert(0, by_cost)
    if isinstance(model, MeasuresFigure) and (wanted := model.allocation()) and isinstance(rule, Sampler):
        if audit is not None or exchange:
            raise InputError("every pick for this figure is drawn at random, so it takes no audit and no exchange")
        # Each round draws afresh, even under one seed.
        rng = np.random.default_rng([seed, 3, model.known.asked])
        return Found(*sampled(model, rule, wanted, designs[0], limits, rng, target))
    if ignored := designs[0].terms - rule.honours:
        if isinstance(rule, Goal):
            raise InputError(f"this goal cannot honour {listing(sorted(ignored))}; drop that from the table of items")
        raise InputError(f"the criterion {name!r} cannot honour {listing(sorted(ignored))}; choose another criterion")
    # Swaps would undo an audit that is spread through the ranks.
    spread = audit is None and model.default_audit and not exchange and not isinstance(rule, Goal)
    audits = [SpreadAudit(each, model.known, seed) if spread else LastAudit(each, audit or 0, seed) for each in designs]
    runs = [_Run(rule, each, limits, seed, drawn, exchange) for each, drawn in zip(designs, audits, strict=True)]
    return min((run.run(model, target) for run in runs), key=lambda found: found.demerit(target))


def forecast_of(model: Model, criterion: Criterion | None, proposal: Proposal) -> Forecast:
    return criterion.forecast(model, proposal) if isinstance(criterion, Goal) else model.forecast(proposal)


def priced(design: Design) -> Design:
    """So that each gain is divided by its cost, if the costs differ."""
    cost = design.per_lot(design.cost)
    return replace(design, price=np.maximum(cost, 1e-9 * cost.max())) if np.ptp(cost) > 0 else design


@dataclass(frozen=True, eq=False)
class _Run:
    criterion: Criterion
    design: Design
    limits: Limits
    seed: int
    audit: LastAudit | SpreadAudit
    exchange: bool | None

    def run(self, model: Model, target: float | None) -> Found:
        if target is not None:
            return self._reaching(model, target)
        # The objective's workings are freed before the forecast needs room for its own.
        return Found(proposal := self._picked(model), forecast_of(model, self.criterion, proposal))

    def _picked(self, model: Model) -> Proposal:
        objective = self._start(model)
        stream, swap = self.audit.order(objective, self.limits), self._swaps(model, objective)
        lots = list(progress(stream, "Picking", int(self.limits.lots) if np.isfinite(self.limits.lots) else None))
        if swap:
            lots, objective = self._improved(model, lots, objective, self.audit.left(self.limits))
        return self._proposal(lots, objective, swap)

    def _reaching(self, model: Model, target: float) -> Found:
        """A forecast can cost as much as the picks, so it is made only each time that they have doubled."""
        objective = self._start(model)
        stream, swap = self.audit.order(objective, self.limits), self._swaps(model, objective)
        lots: list[int] = []
        stage = "Picking"
        while True:
            more = (wanted := max(8, self._owed, 2 * len(lots))) - len(lots)
            lots += progress(islice(stream, more), stage, more)
            found = self._found(model, lots, objective)
            stage = f"Picking on from {len(lots):,}, which leave an error of {found.forecast.error[-1]:.3g}"
            if (enough := self._enough(found, lots, target)) is not None:
                lots = lots[:enough]
                plain = self._found(model, lots, objective)
                if not swap:
                    return plain
                limits = Limits(len(lots), self.design.per_lot(self.design.cost)[lots].sum())
                lots, objective = self._improved(model, *self._ranked(model, lots), limits)
                swapped = self._found(model, lots, objective, swap)
                if (enough := self._enough(swapped, lots, target)) is not None and enough < len(lots):
                    swapped = self._found(model, lots[:enough], objective, swap)
                return min(plain, swapped, key=lambda found: found.demerit(target))
            if len(lots) < wanted:
                return found

    @property
    def _owed(self) -> int:
        return int((self.design.per_lot(self.design.required) > 0).sum())

    def _enough(self, found: Found, lots: list[int], target: float) -> int | None:
        """How many of the lots reach the target, if they do."""
        reached = found.forecast.error[np.r_[0, np.cumsum(self.design.lots.sizes[lots])]][self._owed :] <= target
        return self._owed + int(reached.argmax()) if reached.any() else None

    def _start(self, model: Model) -> Objective:
        return self.criterion.start(model, self.design, np.random.default_rng(self.seed))

    def _swaps(self, model: Model, objective: Objective) -> bool:
        if self.exchange and not isinstance(objective, Exchangeable):
            raise InputError("the exchange pass needs a criterion that minimises a trace, such as best-linear")
        wanted = model.default_exchange if self.exchange is None else self.exchange
        return wanted and isinstance(objective, Exchangeable)

    def _improved(
        self, model: Model, lots: list[int], objective: Objective, limits: Limits
    ) -> tuple[list[int], Objective]:
        if not isinstance(objective, Exchangeable):
            return lots, objective
        if set(swapped := exchanged(objective.reversible(), self.design, lots, limits)) == set(lots):
            return lots, objective
        # The swaps' arithmetic can cancel on an ill-conditioned matrix, so the fresh objective has the last word.
        swapped, fresh = self._ranked(model, self.design.earliest_copies(swapped))
        better = isinstance(fresh, Exchangeable) and fresh.total_gain() > objective.total_gain()
        return (swapped, fresh) if better else (lots, objective)

    def _ranked(self, model: Model, lots: list[int]) -> tuple[list[int], Objective]:
        """The same lots in greedy order."""
        objective, only = self._start(model), replace(self.design, allowed=np.isin(self.design.lot, lots))
        return list(greedy(objective, only, Limits())), objective

    def _found(self, model: Model, lots: list[int], objective: Objective, swap: bool = False) -> Found:
        return Found(proposal := self._proposal(lots, objective, swap), forecast_of(model, self.criterion, proposal))

    def _proposal(self, lots: list[int], objective: Objective, swap: bool) -> Proposal:
        limits = self.limits._replace(lots=len(lots))

        def repeat(other: Model) -> list[int]:
            if not fits(self.criterion, type(other)):
                return self.design.items_of(lots)
            again = list(greedy(fresh := self._start(other), self.design, limits))
            return self.design.items_of(self._improved(other, again, fresh, limits)[0] if swap else again)

        record = objective.record() if isinstance(objective, KeepsRecord) else None
        picks = self.audit.picks(lots)
        return Proposal(picks, self.design, record, repeat, audit_until=self.audit.until(picks))
