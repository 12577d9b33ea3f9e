"""Dataclasses that cache what they work out."""

from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, eq=False)
class Recomputed:
    """Pickles its fields alone. What was cached may be huge, or hold compiled code, and is worked out again."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))
