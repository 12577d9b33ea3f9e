"""A stamp: one word that carries a draw's record, and one row's part in it, through any file.

It is in base 36, and its parts are a letter for the format, the width of its counts, the draw and the row. The last
two each end in a checksum, and are scrambled by it. Stored sheets hold stamps, so a new layout needs a new letter.
"""

import hashlib
from collections.abc import Sequence
from functools import lru_cache
from math import ceil, exp, log, log2
from typing import NamedTuple

import numpy as np

from asknext.data.fingerprints import DIGEST_BITS, MARK_BITS, MOST_WITNESSES, WITNESS_BITS, Origin
from asknext.problem.draws import KEY_BITS, RULE_BITS, SPREAD_BITS, Draw

STAMP = "asknext_stamp"

_FORMAT, _CHECK_BITS = "a", 12
# A weight is held as its logarithm, to about one part in 10,000.
_WEIGHT_BITS, _STEPS = 17, 5000


class Row(NamedTuple):
    """One row's part.

    Attributes
    ----------
    mark, alone
        The hash of the row's cells, and whether no other row had it.
    lot
        The number of its lot in the plan.
    place
        Among the drawn items, from 1. It is 0 for an item that was not drawn.
    weight, mean_weight
        The inverse of its chance, and the mean of those up to its place, which gives the weight of deleted rows.
        Both are 1 in an audit, whose chances are equal.
    """

    mark: int
    alone: bool
    lot: int
    place: int = 0
    weight: float = 1.0
    mean_weight: float = 1.0


class Stamp(NamedTuple):
    draw: Draw
    row: Row


def width_of(draw: Draw) -> int:
    return max(draw.origin.size, draw.round).bit_length()


def head(draw: Draw) -> str:
    """The part that all rows of a plan share."""
    origin, width = draw.origin, width_of(draw)
    witnesses = (*origin.witnesses, *[0] * MOST_WITNESSES)[:MOST_WITNESSES]
    counts = draw.round, draw.drawn, draw.open, origin.size
    flags = draw.audit, draw.restricted, origin.by_position
    fields = *counts, *flags, draw.key, draw.rule, draw.spread, origin.names, origin.content, origin.layout, *witnesses
    return _FORMAT + np.base_repr(width, 36).lower() + _packed(fields, _draw_bits(width))


def tail(row: Row, width: int) -> str:
    weights = (round(_STEPS * log(each)) for each in (row.weight, row.mean_weight))
    return _packed((row.mark, row.alone, row.lot, row.place, *weights), _row_bits(width))


def read(word: str) -> Stamp:
    """Raises ValueError if the word is no stamp."""
    word = word.strip().lower()
    if not word.startswith(_FORMAT):
        raise ValueError(word)
    width = int(word[1:2], 36)
    cut = 2 + _length(_draw_bits(width))
    mark, alone, lot, place, *weights = _unpacked(word[cut:], _row_bits(width))
    row = Row(mark, bool(alone), lot, place, *(exp(each / _STEPS) for each in weights))
    return Stamp(_draw(word[2:cut], width), row)


@lru_cache(1024)
def _draw(text: str, width: int) -> Draw:
    number, drawn, open_, size, audit, restricted, by_position, key, rule, spread, *rest = _unpacked(
        text, _draw_bits(width)
    )
    origin = Origin(size, bool(by_position), tuple(filter(None, rest[3:])), *rest[:3])
    return Draw(number, key, origin, drawn, open_, bool(audit), bool(restricted), rule, spread)


def _draw_bits(width: int) -> list[int]:
    tags = [KEY_BITS, RULE_BITS, SPREAD_BITS]
    return [width] * 4 + [1] * 3 + tags + [DIGEST_BITS] * 3 + [WITNESS_BITS] * MOST_WITNESSES


def _row_bits(width: int) -> list[int]:
    return [MARK_BITS, 1, width, width, _WEIGHT_BITS, _WEIGHT_BITS]


def _length(bits: Sequence[int]) -> int:
    return ceil((sum(bits) + _CHECK_BITS) / log2(36))


def _packed(fields: Sequence[int], bits: Sequence[int]) -> str:
    number = 0
    for value, size in zip(fields, bits, strict=True):
        number = number << size | min(int(value), 2**size - 1)
    check = _hash(number, _CHECK_BITS)
    return np.base_repr((number ^ _hash(check, sum(bits))) << _CHECK_BITS | check, 36).lower().zfill(_length(bits))


def _unpacked(text: str, bits: Sequence[int]) -> list[int]:
    if len(text) != _length(bits):
        raise ValueError(text)
    scrambled, check = divmod(int(text, 36), 2**_CHECK_BITS)
    if _hash(number := scrambled ^ _hash(check, sum(bits)), _CHECK_BITS) != check:
        raise ValueError(text)
    fields = []
    for size in reversed(bits):
        number, value = divmod(number, 2**size)
        fields.append(value)
    return fields[::-1]


def _hash(number: int, bits: int) -> int:
    return int.from_bytes(hashlib.shake_128(b"%x" % number).digest(bits // 8 + 1)) % (1 << bits)
