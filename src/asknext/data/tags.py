"""Sets of tags, as people and platforms write them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from asknext.data.classes import class_key

NO_TAG = "(none)"
_BETWEEN = r"+,;|"


def split_tags(answer: Any, tags: pd.Index) -> list[str]:
    """One of the `tags` is taken whole, though it holds a separator. Another is kept as typed.

    >>> split_tags("rust; c++ + Go", pd.Index(["C++", "go"])), split_tags("['a', 'b']", pd.Index([]))
    (['rust', 'C++', 'go'], ['a', 'b'])
    """
    found = [str(tag).strip() for tag in answer] if is_list_like(answer) else _parts(str(answer).strip(), tags)
    spelling = _spellings(tuple(tags))
    if len(found) == 1 and class_key(found[0]) in {"none", NO_TAG} - spelling.keys():
        return []
    return list(dict.fromkeys(spelling.get(class_key(tag), tag) for tag in found))


@lru_cache(8)
def _spellings(tags: tuple[str, ...]) -> dict[object, str]:
    return {class_key(tag): tag for tag in tags}


def _parts(text: str, tags: Iterable[object]) -> list[str]:
    if text.startswith("[") and text.endswith("]"):
        text = re.sub(r"""(^|,)\s*(["'])(.*?)\2\s*(?=,|$)""", r"\1\3", text[1:-1])
    whole = [rf"{re.escape(tag)}(?=\s*(?:[{_BETWEEN}]|$))" for tag in sorted(map(str, tags), key=len, reverse=True)]
    return [part.strip() for part in re.findall("|".join([*whole, rf"[^\s{_BETWEEN}][^{_BETWEEN}]*"]), text, re.I)]


def joined_tags(tags: Iterable[object]) -> str:
    return "+".join(sorted(map(str, tags))) or NO_TAG
