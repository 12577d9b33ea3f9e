"""Dataclasses that cache what they work out."""

import io
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, eq=False)
class Recomputed:
    """Pickles its fields alone. What was cached may be huge, or hold compiled code, and is worked out again."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))


def pickled_with_caches(value: object, kinds: tuple[type[Recomputed], ...]) -> bytes:
    """For another process that runs the same code now. Objects of those `kinds` keep what they have worked out."""
    import cloudpickle

    class Keeping(cloudpickle.Pickler):
        def reducer_override(self, each: Any) -> Any:
            if isinstance(each, kinds):
                return object.__new__, (type(each),), vars(each)
            return super().reducer_override(each)

    Keeping(file := io.BytesIO()).dump(value)
    return file.getvalue()
