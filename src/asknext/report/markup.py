"""Elements whose text or attributes follow the slider. Whatever is not already markup is escaped."""

import json
from itertools import zip_longest
from typing import Any

from markupsafe import Markup

Stepped = str | list[str]
"""The same at every stop of the slider, or one text for each stop."""


def element(name: str, *children: Stepped, **attributes: Any) -> Markup:
    """The page is written at the slider's last stop. A stepped child must be the only one.

    `data_from` hides or fades an element before that stop.

    >>> print(element("b", "<1", class_="x", data_from=2))
    <b class="x" data-from="2">&lt;1</b>
    """
    named = {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items() if value is not None}
    steps = {key: value for key, value in (*named.items(), *(("text", each) for each in children)) if _varies(value)}
    if steps:
        named["data-steps"] = json.dumps(steps, ensure_ascii=False, separators=(",", ":"))
    opening = Markup().join(Markup(' {}="{}"').format(key, _last(value)) for key, value in named.items())
    return Markup("<{0}{1}>{2}</{0}>").format(name, opening, Markup().join(map(_last, children)))


def typed(command: Stepped, id_: str) -> Markup:
    """A command that wraps only between its words. It is hidden at a stop that has none."""
    lines = [command] if isinstance(command, str) else command
    words = zip_longest(*(line.split(" ") for line in lines), fillvalue="")
    spans = Markup(" ").join(element("span", list(word)) for word in words)
    return element("pre", spans, id=id_, class_=["typed" if line else "none" for line in lines])


def _varies(value: object) -> bool:
    return isinstance(value, list) and len(set(value)) > 1


def _last(value: Stepped | float) -> str:
    value = value[-1] if isinstance(value, list) else value
    return value if isinstance(value, str) else f"{value:g}"
