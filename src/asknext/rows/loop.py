"""Davidson's closed loop: a random pilot, then batches chosen where the explanations disagree."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from asknext.inference.mixture.families import Mixture
from asknext.inference.mixture.fitting import Rows
from asknext.rows.rivals import Rivals, explanations
from asknext.support.arrays import Floats


def _top(scores: Floats, size: int) -> list[int]:
    return np.argsort(-scores, kind="stable")[:size].tolist()


BATCH_RULES: dict[str, Callable[[Rivals, Floats, int], list[int]]] = {
    "disagreement": lambda rivals, rows, size: _top(rivals.disagreement(rows), size),
    "batch-disagreement": Rivals.greedy_batch,
    "entropy-fall": lambda rivals, rows, size: _top(rivals.entropy_fall(rows), size),
}


class RowRound(NamedTuple):
    """The explanations of the first `rows` rows."""

    rows: int
    rivals: Rivals


class RowLoop(NamedTuple):
    """The settings. The candidates come in random order, so their first few are the pilot."""

    pilot: int
    batch: int
    stop_entropy: float
    components: Sequence[int]
    form: type[Mixture]
    sweeps: int
    modes: int

    def run(
        self, rule: str, rows: Floats, floor: Floats, count: int, rng: np.random.Generator
    ) -> tuple[list[int], list[RowRound]]:
        chosen, rounds = list(range(self.pilot)), []
        while True:
            rivals = explanations(Rows(rows[chosen], floor, self.form), self.components, self.sweeps, self.modes, rng)
            rounds.append(RowRound(len(chosen), rivals))
            if len(chosen) >= count or rivals.entropy < self.stop_entropy:
                return chosen, rounds
            left = np.setdiff1d(np.arange(len(rows)), chosen)
            chosen += left[BATCH_RULES[rule](rivals, rows[left], min(self.batch, count - len(chosen)))].tolist()
