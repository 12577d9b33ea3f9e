"""Classes under a logistic likelihood, averaged over rival kernels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import log_softmax, logsumexp, softmax

from asknext.covariance import patches
from asknext.covariance.tracking import whitener
from asknext.inference.gaussian_process import constants
from asknext.inference.gaussian_process.kernels import Kernel, Views
from asknext.inference.gaussian_process.posterior import Level, Observations, Posterior
from asknext.inference.gaussian_process.rivals import RivalAverage
from asknext.inference.logistic import Logistic
from asknext.support.arrays import Floats, Ints, ratio
from asknext.support.runtime import in_parallel

# Under a kernel that fades, labels hardly sway one another, so the mode is found for the first so many alone.
_FITTED = 1000
# The evidence is that of as many labels as this many operations allow.
_EVIDENCE_WORK = 5e8
_STEPS = np.linspace(-3, 3, 25)
# No class is ruled out, since a label may be wrong.
_FLOOR = 0.005


@dataclass(frozen=True, eq=False)
class KernelClassifier:
    """One kernel. The items at `index` have the classes `label`. The prior `mean` has a column for each class."""

    kernel: Kernel
    index: Ints
    label: Ints
    classes: int
    mean: Floats | None = None

    @property
    def log_evidence(self) -> float:
        """The mean of two logarithms: the marginal likelihood's, and that of each label's chance given the others.

        The first is blind to what a kernel that fades can still tell, and the second to a label with no fellow.
        """
        return (self._tested.log_evidence + float(logsumexp(self._trials))) / 2 if self._is_taught else 0.0

    @cached_property
    def posterior(self) -> Posterior:
        return Posterior.of(self.kernel.covariance(), self._observed, self._gram, constants.FAINT)

    @cached_property
    def explained(self) -> Floats:
        """The share of each item's variance that the labels account for."""
        return _explained(self.posterior)

    @property
    def departures(self) -> Floats:
        """Of the latent values from their level."""
        return self.posterior.departures if self.mean is None else self.posterior.departures + self.mean

    @property
    def fitted_kernel(self) -> Kernel:
        return self.kernel

    @property
    def probabilities(self) -> Floats:
        return self.calibrated(self.departures, self.posterior.level.mean, self.explained)

    def at(self, views: Views, mean: Floats | float) -> Floats:
        """For new items with that prior mean: their probabilities, and in a last column the share explained."""
        kernel, new = self.kernel.among(self.index).extended(views), slice(len(self.index), None)
        if self._is_patched:
            posterior = Posterior.of(kernel.covariance(), self._observed.renumbered(), self._gram, constants.FAINT)
            departures, level, explained = posterior.departures[new], posterior.level.mean, _explained(posterior)[new]
        else:
            root, whitened, level = self._whitened
            seen = kernel.block(new, slice(len(root))) @ root.T
            departures, explained = seen @ whitened, ratio(np.vecdot(seen, seen), kernel.diagonal(new))
        return np.c_[self.calibrated(departures + mean, level, explained), explained]

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats, Floats]:
        """The labels' whitener, their whitened departures and their level, kept for every chunk of new items."""
        root, values = whitener(self._gram + np.diag(self._observed.noise), definite=True), self._observed.values
        level = Level.of(root.sum(axis=1), root @ values, constants.FAINT).mean
        return root, root @ (values - level), level

    def calibrated(self, departures: Floats, level: Floats, explained: Floats) -> Floats:
        p = softmax(self.sharpness * self._scores(departures, level, explained), axis=1)
        return np.asarray((1 - _FLOOR) * p + _FLOOR / p.shape[1])

    @cached_property
    def sharpness(self) -> float:
        """The factor from scores to log odds, learnt by leaving each label out. It undoes Laplace's shrinkage."""
        return float(np.exp(softmax(self._trials) @ np.log(self._factors)))

    @cached_property
    def _trials(self) -> Floats:
        """The log posterior of each sharpness. Only a prior mean can predict the only label of a class."""
        if not self._is_taught:
            return np.asarray(log_softmax(-(_STEPS**2) / 2))
        label = self._tested.label
        tested = np.flatnonzero((np.bincount(label)[label] > 1) | (self.mean is not None))
        scores, truth = self.left_out()[tested], np.eye(self.classes)[label[tested]]
        fits = [np.vdot(log_softmax(factor * scores, axis=1), truth) for factor in self._factors]
        return np.asarray(log_softmax(-(_STEPS**2) / 2) + fits)

    @property
    def _factors(self) -> Floats:
        """The true class has beaten all the others, and the greatest of c normal values grows as √log c."""
        return np.sqrt(np.log(max(self.classes, 2))) * np.exp(_STEPS * constants.SCALE_SD / 2)

    def left_out(self) -> Floats:
        """The scores of the labels that are tested, each from the others."""
        gram, noise = self._gram[: (count := len(self._tested.label)), :count], self._tested.pseudo_observations()[1]
        left = 1 / np.square(whitener(gram + np.diag(noise), definite=True)).sum(axis=0) - noise
        departures, levels = self._tested.left_out(np.array([gram, np.full(gram.shape, constants.FAINT)]))
        return self._scores(departures + self._tested.offset, levels, 1 - ratio(left, gram.diagonal()))

    def _scores(self, departures: Floats, level: Floats, explained: Floats) -> Floats:
        """Far from every label a graph's kernel fades much faster than its accuracy does, so that is undone."""
        if self.kernel.fades:
            return departures / np.sqrt(np.maximum(explained, 1e-12))[:, None]
        return departures + level

    @cached_property
    def _observed(self) -> Observations:
        """Beyond the labels that are fitted, every one stands as the typical one of those does."""
        if not self._is_taught:
            return Observations(self.index, np.zeros((len(self.index), self.classes)), np.full(len(self.index), 2.0))
        if self._is_patched:
            return self._observed_by_patch()
        values, noise = self._fit.pseudo_observations()
        values -= self._fit.offset
        if len(noise) < len(self.index):
            height = np.average(values[np.arange(len(noise)), self.label[: len(noise)]], weights=1 / noise)
            values = height * (self.classes * np.eye(self.classes)[self.label] - 1) / (self.classes - 1)
            noise = np.full(len(self.index), 1 / np.mean(1 / noise))
        return Observations(self.index, values, noise)

    def _observed_by_patch(self) -> Observations:
        """Each patch's own mode gives its labels' values. The posterior then takes one Newton step with them all."""
        among, offset = self.kernel.among(self.index), self._offset(len(self.index))
        values, noise = np.empty(offset.shape), np.empty(len(offset))

        def fit(own: Ints) -> None:
            mode = Logistic.of(among.block(own, own) + constants.FAINT, self.label[own], offset[own])
            values[own], noise[own] = mode.pseudo_observations()

        in_parallel(fit, among.patches(), "Fitting the labels")
        return Observations(self.index, values - offset, noise)

    @property
    def _is_patched(self) -> bool:
        return len(self.index) > patches.EXACT and not self.kernel.fades

    @property
    def _is_taught(self) -> bool:
        return self.classes > 1 and len(self.label) > 0

    @cached_property
    def _gram(self) -> Floats:
        return self.kernel.among(self.index[: _FITTED if self.kernel.fades or self._is_patched else None]).gram()

    @cached_property
    def _fit(self) -> Logistic:
        return self._fitted(len(self._gram))

    @cached_property
    def _tested(self) -> Logistic:
        count = int(np.cbrt(_EVIDENCE_WORK / self.classes))
        return self._fit if len(self.label) <= count else self._fitted(count)

    def _fitted(self, count: int) -> Logistic:
        return Logistic.of(self._gram[:count, :count] + constants.FAINT, self.label[:count], self._offset(count))

    def _offset(self, count: int) -> Floats:
        index = self.index[:count]
        return np.zeros((len(index), self.classes)) if self.mean is None else self.mean[index].astype(float)


def _explained(posterior: Posterior) -> Floats:
    return 1 - ratio(posterior.covariance.variances(), posterior.prior.variances())


@dataclass(frozen=True, eq=False)
class ClassifierAverage(RivalAverage[KernelClassifier]):
    """The `hints` have a column for each class. Times the `trust` that the labels give them, they are the mean."""

    index: Ints
    label: Ints
    hints: Floats | None = None

    @cached_property
    def fits(self) -> list[KernelClassifier]:
        classes = int(self.label.max(initial=0)) + 1 if self.hints is None else self.hints.shape[1]
        index, label, mean = self.index, self.label, None if self.hints is None else self.trust * self.hints
        return [KernelClassifier(kernel, index[:most], label[:most], classes, mean) for kernel, _, most in self.rivals]

    @property
    def trust(self) -> float:
        return float(self.trust_chances @ np.array(constants.NAME_WEIGHTS))

    @cached_property
    def trust_chances(self) -> Floats:
        """The posterior of a few weights, from 0 up, under the first kernel. The prior is a standard exponential."""
        assert self.hints is not None
        weights, classes = np.array(constants.NAME_WEIGHTS), self.hints.shape[1]
        kernel, hints = self.rivals[0].kernel.among(self.index), self.hints[self.index]
        trials = (KernelClassifier(kernel, np.arange(len(hints)), self.label, classes, w * hints) for w in weights)
        return np.asarray(softmax(np.log(np.gradient(weights)) - weights + [each.log_evidence for each in trials]))

    @cached_property
    def probabilities(self) -> Floats:
        """Among the classes seen, or those with hints."""
        return self.mean(lambda each: each.probabilities)

    def at(self, views: Views, hints: Floats | None) -> tuple[Floats, Floats]:
        """The probabilities of new items, and the share of each one's variance that the leader explains."""
        mean = 0.0 if hints is None else self.trust * hints
        found = {fit: fit.at(views, mean) for fit, weight in zip(self.fits, self.weights, strict=True) if weight}
        return self.mean(lambda fit: found[fit][:, :-1]), found[self.leader][:, -1]
