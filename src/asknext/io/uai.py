"""The UAI competition's formats for models and evidence."""

import math
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from asknext.io.files import read_text
from asknext.io.tables import Table
from asknext.support.arrays import Floats
from asknext.support.errors import FileError


class _Tokens:
    """A file's words in order. Line breaks carry no meaning, and are counted only for a message."""

    def __init__(self, path: Path) -> None:
        self.path, self.text = path, re.sub(r"(?m)#.*|^c .*", "", read_text(path))
        self.words, self.position = self.text.split(), 0

    def place(self, position: int) -> str:
        word = next(islice(re.finditer(r"\S+", self.text), max(position, 0), None), None)
        return f"line {self.text.count(chr(10), 0, word.start() if word else len(self.text.rstrip())) + 1}"

    def error(self, cause: str, back: int = 1) -> FileError:
        return FileError(self.path, cause, self.place(self.position - back))

    def take(self, count: int, what: str) -> list[str]:
        if count > len(self.words) - self.position:
            self.position = len(self.words)
            raise self.error(f"the file ends before {what}")
        self.position += count
        return self.words[self.position - count : self.position]

    def integers(self, count: int, what: str, below: float = 2**31) -> list[int]:
        words = self.take(count, what)
        for offset, word in enumerate(words):
            if not (word.isascii() and word.isdigit() and len(word) < 12 and int(word) < below):
                raise self.error(f"{word!r} in {what} is not a whole number from 0 to {below - 1:,}", count - offset)
        return [int(word) for word in words]

    def integer(self, what: str, below: float = 2**31) -> int:
        return self.integers(1, what, below)[0]

    def numbers(self, count: int, what: str) -> Floats:
        numbers = np.empty(len(words := self.take(count, what)))
        for offset, word in enumerate(words):
            try:
                numbers[offset] = value = float(word)
            except ValueError:
                value = math.nan
            if not 0 <= value < math.inf:
                raise self.error(f"{word!r} in {what} is not a finite number of 0 or more", count - offset)
        return numbers

    def finish(self) -> None:
        if self.position < len(self.words):
            raise self.error(f"{self.words[self.position]!r} is left over after the end", 0)


def read_uai(path: Path) -> tuple[list[tuple[list[int], Floats]], list[int]]:
    """The factors and the numbers of states. In each table the scope's last variable changes fastest."""
    tokens = _Tokens(path)
    if (kind := tokens.take(1, "its type")[0]).upper() not in ("MARKOV", "BAYES"):
        raise tokens.error(f"a UAI model starts with MARKOV or BAYES, not {kind[:30]!r}")
    states = tokens.integers(tokens.integer("the number of variables"), "the numbers of states")
    scopes = []
    for number in range(tokens.integer("the number of factors")):
        what = f"the scope of factor {number}"
        scopes.append(tokens.integers(tokens.integer(what, 33), what, len(states)))
    factors = []
    for number, scope in enumerate(scopes):
        what, shape = f"the table of factor {number}", [states[variable] for variable in scope]
        if (cells := tokens.integer(what)) != math.prod(shape):
            raise tokens.error(f"{what} has {cells} entries, and its scope needs {math.prod(shape)}")
        factors.append((scope, tokens.numbers(cells, what).reshape(shape)))
    tokens.finish()
    return factors, states


def read_evidence(path: Path) -> Table:
    """A count and then pairs of variable and state. Older files put the number of samples first."""
    tokens = _Tokens(path)
    if len(tokens.words) % 2 == 0 and tokens.words and tokens.integer("the number of samples") != 1:
        raise tokens.error("evidence is a count and then pairs of variable and state, for a single sample")
    count = tokens.integer("the number of observations") if tokens.words else 0
    first, pairs = tokens.position, np.reshape(tokens.integers(2 * count, "the observations"), (count, 2))
    tokens.finish()
    return Table(path, pd.DataFrame(pairs, columns=["item", "value"]), lambda row: tokens.place(first + 2 * row))
