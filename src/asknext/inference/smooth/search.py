"""What each further measurement would add to a regression. A cheap screen says which are worth a trial."""

import numpy as np

from asknext.inference.smooth.study import Study
from asknext.inference.smooth.terms import LINE
from asknext.problem.design import Design
from asknext.support.arrays import Floats, Ints, Mask, ratio

_MOST_ROWS, _MOST_PAIRED, _PAIRS_TRIED = 5000, 300, 3


class Search:
    """The objective of smooth regression. At most `trials` lots get a full fit at each step."""

    def __init__(self, study: Study, design: Design, trials: int = 12) -> None:
        self._study, self._design, self._trials = study.thinned(_MOST_ROWS), design, trials
        self._fit, self._open = self._study.start(), design.open_lots.copy()
        self._price = np.ones(len(self._open)) if design.price is None else design.price
        self._items = np.flatnonzero(self._open[design.lot])
        x = self._study.x[:, self._items]
        x = x - self._fit.weights @ x
        self._reliability = ratio(spread := self._fit.weights @ x**2, spread + study.noise[self._items])
        self._z = x * ratio(1, np.sqrt(spread))

    def add(self, item: int) -> None:
        self._fit = self._study.extended(self._fit, [item])
        self._open[self._design.lot[item]] = False

    def gains(self) -> Floats:
        gains, lots = np.zeros(len(self._open)), np.flatnonzero(self._open)
        if len(lots) > self._trials:
            screen = np.bincount(self._design.lot[self._items], self._screen(), len(gains))
            ranks = [np.argsort(np.argsort(-each[lots])) for each in (screen, screen / self._price)]
            lots = lots[np.argsort(np.minimum(*ranks), kind="stable")[: self._trials]]
            tried = np.array([self._gain([lot]) for lot in lots.tolist()])
            # The others keep the screen's order, below those that were tried.
            gains = screen * max(ratio(tried, screen[lots]).min(), 1e-9 * ratio(tried.max(), screen.max())) / 2
            gains[lots] = tried
        else:
            gains[lots] = [self._gain([lot]) for lot in lots.tolist()]
        return gains

    def gains_with_room(self, affordable: Mask, money: float) -> Floats:
        """Two factors of a product may each be worthless alone. A pair that beats the best two singles leads."""
        gains, cost = self.gains(), self._design.per_lot(self._design.cost)
        if affordable.sum() < 3:
            return gains
        two = np.argsort(np.where(affordable, -gains / self._price, np.inf))[:2]
        best, first = gains[two].sum() / self._price[two].sum(), None
        for pair in self._pairs(affordable):
            rate = self._gain(pair.tolist()) / self._price[pair].sum() if cost[pair].sum() <= money else -np.inf
            if rate > 1.05 * best:
                best, first = rate, pair[gains[pair].argmax()]
        if first is not None:
            gains[first] = (best + max(gains[two[0]], 0) / self._price[two[0]]) * self._price[first]
        return gains

    def _gain(self, lots: list[int]) -> float:
        study = self._study
        return study.value(study.extended(self._fit, self._design.items_of(lots))) - study.value(self._fit)

    def _screen(self) -> Floats:
        """Each item's exact linear gain, plus what its square, its cube and its products with earlier picks suggest."""
        fit, z, tame = self._fit, self._z, np.clip(self._z, -3, 3)
        weights, watched = fit.weights[:, None], fit.watched * fit.weights[:, None]
        novel = ratio(1, self._reliability) - (((fit.basis * weights).T @ z) ** 2).sum(axis=0)
        score = ratio((z.T @ (fit.residuals * weights)) ** 2 @ self._study.importance, novel * (novel > 1e-9))
        square = tame**2
        score += ((square.T @ watched) ** 2).sum(axis=1) / 2 * self._reliability**2
        score += (((tame * (square - 3)).T @ watched) ** 2).sum(axis=1) / 6 * self._reliability**3
        for shapes in list(fit.inputs.values())[:8]:
            score += ((tame.T @ (watched * np.clip(shapes[LINE], -3, 3))) ** 2).sum(axis=1) * self._reliability
        return score

    def _pairs(self, affordable: Mask) -> list[Ints]:
        """Of lots, whose items' product goes with the residuals by more than chance would give."""
        kept = np.flatnonzero(affordable[self._design.lot[self._items]])[:_MOST_PAIRED]
        tame, lot = np.clip(self._z[:, kept], -3, 3), self._design.lot[self._items[kept]]
        watched = (self._fit.watched * self._fit.weights[:, None]).T
        strength = np.triu(sum((tame.T * each @ tame) ** 2 for each in watched) * (lot != lot[:, None]))
        chance = (tame.T**2 * (watched**2).sum(axis=0)) @ tame**2
        strength[strength <= (8 + 4 * np.log(len(kept))) * chance] = 0
        top = np.argsort(-strength, axis=None)[: min(_PAIRS_TRIED, np.count_nonzero(strength))]
        return [lot[list(np.unravel_index(each, strength.shape))] for each in top]
