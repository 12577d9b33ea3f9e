"""Columns of free text: which they are, and how they are read."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from asknext.data.dates import holds_dates
from asknext.data.structures import first_list
from asknext.inference.gaussian_process.coordinates import Smoothing, sample_of
from asknext.models.features.readers import MOST_LEVELS, Standard
from asknext.support.arrays import Floats, Singles, unit_rows
from asknext.text.encoder import Encoder
from asknext.text.hub import DEFAULT_ENCODER
from asknext.text.words import Lexicon

EncoderName = str | PathLike[str] | None
WORDS = "words"
# Beside so many other features a text is likely to be a remark, which is not worth a download.
OUTNUMBERED = 3
# So many words make prose. A level of a category may have that many, but is seldom a whole sentence.
_PROSE, _SENTENCE = 3, 5
_SAMPLE, _HEAD = 10_000, 1000
_REFERENCE = (
    r"\w+://\S+|\S+@\S+|[^\n]*[/\\][^\n]*\.\w{2,4}|\S+\.[A-Za-z]\w{1,3}|[A-Za-z]{0,4}[-_#]?[\dA-Fa-f-]*\d[\dA-Fa-f-]*"
)


def is_text(cells: pd.Series) -> bool:
    """Strings that mostly differ, or sentences too varied to be the levels of a category."""
    if cells.dtype.kind != "O" or first_list(cells) is not None or holds_dates(cells):
        return False
    count = cells.nunique()
    if count > cells.count() / 2:
        return count > 10 or (count > 1 and is_prose(cells))
    return count > 10 and _length(cells) >= (_PROSE if count > MOST_LEVELS else _SENTENCE)


def is_prose(cells: pd.Series) -> bool:
    return _length(cells) >= _PROSE


def is_reference(cells: pd.Series) -> bool:
    """Such as a file's name, a link or a hash, which says where a thing is and not what."""
    return bool(_head(cells).str.fullmatch(_REFERENCE).mean() > 0.9)


def encoder_for(name: EncoderName, leading: bool) -> Encoder | None:
    """None if the words alone are to be used."""
    if name == WORDS or (name is None and not leading):
        return None
    return Encoder.of(DEFAULT_ENCODER if name is None else name)


def tidied(cells: pd.Series) -> pd.Series:
    """On one line, with a gap as no text. What cannot be UTF-8 becomes a question mark."""
    texts = ("" if gap else " ".join(str(cell).split()) for cell, gap in zip(cells, cells.isna(), strict=True))
    return pd.Series([text.encode(errors="replace").decode() for text in texts], dtype=object)


class TextView(NamedTuple):
    """One way to `embed` texts. The vectors lose what all texts share, and are drawn toward their neighbours."""

    embed: Callable[[Sequence[str]], Singles]
    centre: Floats
    smoothing: Smoothing
    standard: Standard

    @classmethod
    def of(cls, embed: Callable[[Sequence[str]], Singles], sample: list[str], seed: int) -> Self:
        centre = (vectors := embed(sample)).mean(axis=0)
        smoothing = Smoothing.of(vectors := _centred(vectors, centre), seed)
        return cls(embed, centre, smoothing, Standard.of(smoothing(vectors)))

    def __call__(self, texts: Sequence[str]) -> Singles:
        """A blank text, or one with no known word, is the mean of all."""
        vectors = self.centred(texts)
        if (given := vectors.any(axis=1)).any():
            vectors[given] = self.smoothing(vectors[given])
        vectors[~vectors.any(axis=1)] = np.nan
        return self.standard(vectors)

    def centred(self, texts: Sequence[str]) -> Singles:
        """Unit vectors, before any smoothing. A blank text has zeros."""
        vectors = np.zeros((len(texts), len(self.centre)), np.float32)
        if given := [at for at, text in enumerate(texts) if text]:
            vectors[given] = _centred(self.embed([texts[at] for at in given]), self.centre)
        return vectors


class Text(NamedTuple):
    """A `Reader`, with a block for the encoder, if there is one, and a block for the words."""

    views: list[TextView]

    @classmethod
    def of(cls, cells: pd.Series, encoder: Encoder | None, seed: int) -> Self:
        distinct = sorted(set(tidied(cells)) - {""})
        sample = [distinct[at] for at in sample_of(len(distinct), _SAMPLE, seed)]
        ways: list[Callable[[Sequence[str]], Singles]] = [*filter(None, [encoder]), Lexicon.of(sample, seed)]
        return cls([TextView.of(embed, sample, seed) for embed in ways])

    def __call__(self, cells: pd.Series) -> list[np.ndarray]:
        codes, distinct = pd.factorize(tidied(cells))
        return [view(distinct.tolist())[codes] for view in self.views]


def _head(cells: pd.Series) -> pd.Series:
    return tidied(cells.dropna().drop_duplicates()[:_HEAD]).str[:_HEAD]


def _length(cells: pd.Series) -> float:
    """The words in a typical cell. In a script that sets no spaces, a word has about two characters."""
    head = _head(cells)
    return float((1 + head.str.count(" ") + head.str.count("[\u0e00-\u0eff\u3040-\u9fff]") / 2).median())


def _centred(vectors: Singles, centre: Floats) -> Singles:
    vectors[vectors.any(axis=1)] -= centre
    return unit_rows(vectors)
