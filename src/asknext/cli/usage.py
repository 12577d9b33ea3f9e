"""Mistakes of usage. The commonest are caught from the words alone, before anything slow is imported."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from asknext.support.errors import InputError

_FILE_OPTIONS = ("--known", "--items", "--truth", "--readings", "--evidence")
# For each command, options of which it needs one.
_NEEDS: dict[str, list[tuple[str, ...]]] = {
    "select": [("-k", "--budget", "--target-error", "--close", "--site-errors")],
    "backtest": [("--truth",), ("-k", "--budget")],
    "rows": [("-k",)],
}


def _options(words: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each word that looks like an option, with what may be its value."""
    for word, following in zip(words, [*words[1:], None], strict=True):
        if word.startswith("--"):
            flag, equals, value = word.partition("=")
            yield flag, value if equals else following
        elif word[:1] == "-" and word[1:2].isalpha():
            yield word[:2], word[2:] or following


def check_quickly(command: str, words: Sequence[str]) -> None:
    """`words` follow the command and its kind. Whatever passes is still parsed in full."""
    if not words or "--help" in words or "--" in words:
        return
    options = list(_options(words))
    files = [*takewhile(lambda word: not word.startswith("-"), words), *(v for f, v in options if f in _FILE_OPTIONS)]
    for file in files:
        if file is not None and not (file and Path(file).exists()):
            raise InputError(f"{file or repr(file)}: No such file or directory")
    if not any(os.path.exists(word) for word in words):  # noqa: PTH110 (a word may be too long for a path)
        raise InputError("the input file is missing, or does not exist")
    for group in _NEEDS.get(command, []):
        if not {flag for flag, _ in options} & set(group):
            raise InputError(f"{command} needs {' or '.join(group[:3])}")


class Command(TyperCommand):
    """Click would keep the last of a repeated option, and drop the others in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        order: list[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for option, count in Counter(order).items():
            if count > 1 and not (option.multiple or (option.is_flag and not option.secondary_opts)):
                raise InputError(f"{'/'.join([*option.opts, *option.secondary_opts])} is given {count} times; keep one")
        return super().parse_args(ctx, args)
