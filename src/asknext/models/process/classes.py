"""Classes by a logistic Gaussian process. Picks go to what is still in doubt."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from asknext.contracts.covariances import Belief
from asknext.contracts.models import Forecast, Proposal
from asknext.engine.forecast import replayed_losses
from asknext.inference.gaussian_process.classification import ClassifierAverage, KernelClassifier
from asknext.inference.logistic import Logistic, information
from asknext.models.process.forecast import blind_error, effective_labels, tested, untested
from asknext.models.process.guide import ProcessGuide, Update
from asknext.models.process.space import NewItems, Space, for_picks
from asknext.problem.classes import Classes
from asknext.problem.design import Design
from asknext.problem.known import Known
from asknext.problem.outcomes import Outcome
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.errors import warn_untested

# Against each label of an exact copy, the model's own opinion counts as this much of one.
_BESIDE_A_COPY = 0.25


@dataclass(frozen=True, eq=False)
class ClassProcess:
    space: Space
    known: Known
    outcome: Classes

    @cached_property
    def process(self) -> ClassifierAverage:
        order = self.space.order(self.known.index)
        index, label = self.known.index[order], np.searchsorted(self._seen, self.known.value[order])
        return ClassifierAverage(self.space.for_classes(index, label), index, label, self.space.hints)

    def table(self, items: pd.Index) -> pd.DataFrame:
        p = self.outcome.with_unseen(self._probabilities, self._seen, self._unseen)
        return self.outcome.table_with_unseen(items, p, self._unseen, self.known)

    def table_of(self, new: NewItems) -> pd.DataFrame:
        """As far as an item may not belong, it has a class not yet seen, or if all are declared, any of them."""
        p, explained = self.process.at(new.views, new.hints)
        p, unseen = self._with_copies(p, new.copies), self._unseen_given(explained)
        if len(self.outcome.classes) != self.outcome.declared_count:
            unseen = unseen + new.doubt * (1 - unseen)
        p = self.outcome.with_unseen(p, self._seen, unseen)
        if len(self.outcome.classes) == self.outcome.declared_count:
            p += new.doubt[:, None] * (1 / p.shape[1] - p)
        return self.outcome.table_with_unseen(new.names, p, unseen, Known())

    @cached_property
    def belief(self) -> Belief:
        """Of each latent value times the root of its emphasis, in which units a label has a noise of 1."""
        covariance = self._blend.posterior.covariance
        emphasis = _emphasis(self._hedged(self._probabilities), covariance.variances())
        return Belief.over_items(for_picks(covariance, np.sqrt(emphasis), 1, self.space.seed), 1)

    def adjusted(self, design: Design) -> Design:
        return design

    def guide(self, design: Design, rng: np.random.Generator) -> ProcessGuide:
        """Later labels are fitted with the blend's posterior as their prior, and so is a correction."""
        blend, names = self._blend, self.outcome.classes[self._seen]
        departures, prior = blend.departures, blend.posterior.prior.variances()
        fitted = self.outcome.spelt(self.known.value).set_axis(self.known.index)

        def update(known: Known, outcome: Outcome, rows_of: Callable[[Ints], Floats]) -> Update:
            told = outcome.classes[known.value.astype(int)]
            new = told.to_numpy(object) != fitted.reindex(known.index).to_numpy(object, na_value=None)
            told, rows = told[new], rows_of(index := known.index[new])
            label = (every := names.append(told).unique()).get_indexer(told)
            # A class that is new has so far lost every comparison.
            extra = (0, 0), (0, max(len(every) - blend.classes, 0))
            before, level = (np.pad(each, extra, "minimum") for each in (departures, blend.posterior.level.mean[None]))
            values, noise = Logistic.of(rows[:, index], label, before[index] + level).pseudo_observations()
            found = Update.of(index, rows, noise)
            after = before + found.effects.T @ (found.root @ (values - before[index] - level))
            left = variances - found.explained
            emphasis = _emphasis(self._hedged(blend.calibrated(after, level, 1 - ratio(left, prior))), left)
            return found._replace(emphasis=emphasis, noise=1 / emphasis)

        doubt = _emphasis(self._hedged(blend.probabilities), variances := blend.posterior.covariance.variances())
        return ProcessGuide.of(blend.posterior.covariance, doubt * design.weight, update, rng)

    def forecast(self, proposal: Proposal) -> Forecast:
        """Gains are in the unit in which the items' variances add up to their Brier risk."""
        belief, labels = self.belief, len(self.known)
        found = replayed_losses(belief, proposal, np.asarray)
        worth = effective_labels(belief, proposal, found.gain, self.space.seed)
        unit = ratio(_risk(self._probabilities).sum(), belief.covariance.variances().sum())
        found = replace(found, gain=unit * found.gain, own_gain=unit * found.own_gain, solver=belief.covariance.solver)
        if len(self._seen) < 2:
            return untested(found, proposal, worth, labels, self.outcome.declared_count)
        wrong = 1 - self._probabilities.max(axis=1) * (1 - self._unseen)
        # A class's name does the work of about one label.
        taught = labels + (0 if self.space.hints is None else len(self._seen))
        return tested(found, proposal, 1 + worth / taught, wrong, self._unseen, labels - self._singles)

    def warn_of_limits(self) -> None:
        if self.space.hints is not None:
            if not len(self.known):
                warn_untested("the estimates rest on the classes' names alone, and no label has tested them")
        elif len(self._seen) < 2 or self._singles == len(self.known):
            lack = "labels of two classes are known" if len(self._seen) < 2 else "some class has two labels"
            clue = self.space.clue
            warn_untested(
                f"until {lack}, nothing shows how well the {clue} predict the classes, so the figures are guesses"
            )

    @property
    def _singles(self) -> int:
        """How many classes have one label, which nothing can test."""
        return int(np.sum(np.bincount(self.known.value.astype(int)) == 1)) if self.space.hints is None else 0

    @cached_property
    def _blend(self) -> KernelClassifier:
        leader, kernels = self.process.leader, [rival.kernel for rival in self.process.rivals]
        kernel = self.space.blended(kernels, self.process.weights)
        return leader if kernel is leader.kernel or self.process.weights.max() == 1 else replace(leader, kernel=kernel)

    @cached_property
    def _seen(self) -> Ints:
        """The classes that can be predicted: those with a label, or with a hint."""
        hints = self.space.hints
        return np.unique(self.known.value).astype(int) if hints is None else np.arange(hints.shape[1])

    @cached_property
    def _probabilities(self) -> Floats:
        """Among the classes seen. An item that no label reaches gets their frequencies."""
        if len(self._seen) < 2:
            return np.ones((self.space.size, 1))
        counts = np.bincount(self.process.label, minlength=len(self._seen)) + 1
        p = np.where(self.space.reached(self.known.index)[:, None], self.process.probabilities, counts / counts.sum())
        return self._with_copies(p, self.space.copies)

    def _hedged(self, p: Floats) -> Floats:
        """Names that nothing has tested may be worthless, so the first picks also go where they seem sure."""
        if self.space.hints is None or len(self.known):
            return p
        return p + self.process.trust_chances[0] * (1 / p.shape[1] - p)

    def _with_copies(self, p: Floats, keys: Ints | None) -> Floats:
        """A smooth function may overrule a label, but not for the very same case."""
        if keys is None or self.space.copies is None or not len(self.known):
            return p
        group, labelled = pd.factorize(self.space.copies[self.process.index])
        np.add.at(counts := np.zeros((len(labelled), p.shape[1])), (group, self.process.label), 1)
        own = pd.Index(labelled).get_indexer(keys)
        weights = counts[own[own >= 0]] + _BESIDE_A_COPY * p[own >= 0]
        p[own >= 0] = weights / weights.sum(axis=1, keepdims=True)
        return p

    @cached_property
    def _unseen(self) -> Floats:
        complete = len(self._seen) == self.outcome.declared_count
        return np.zeros(self.space.size) if complete else self._unseen_given(self.process.leader.explained)

    def _unseen_given(self, explained: Floats) -> Floats:
        """Each item's chance of a class that no label has shown, by Good and Turing or by the declared count.

        It falls near the labels, which have `explained` more of the variance there.
        """
        labels, declared = len(self.known), self.outcome.declared_count
        if len(self._seen) == declared:
            return np.zeros(len(explained))
        share = blind_error(labels, declared) if len(self._seen) < 2 else (self._singles + 0.5) / (labels + 1)
        share = max(share, (declared - len(self._seen)) / (labels + declared)) if declared else share
        return share * (1 - np.sqrt(explained.clip(0))) ** 2


def _risk(probabilities: Floats) -> Floats:
    """Each item's Brier risk. Until two classes are seen, it is that of a fair coin."""
    return information(probabilities) if probabilities.shape[1] > 1 else np.full(len(probabilities), 0.5)


def _emphasis(probabilities: Floats, variances: Floats) -> Floats:
    """The risk times the Fisher information, which is less where the latent values range widely. A coin's is ½."""
    return 2 * _risk(probabilities) ** 2 / np.sqrt(np.maximum(ratio(variances, variances.mean()), 1e-2))
