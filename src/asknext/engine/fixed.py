"""The objective of criteria that rank once and never look again."""

from dataclasses import dataclass

from asknext.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class FixedScores:
    scores: Floats

    def gains(self) -> Floats:
        return self.scores

    def add(self, item: int) -> None:
        """Nothing that is added changes a score."""
