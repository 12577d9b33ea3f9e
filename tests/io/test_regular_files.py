"""The quick ways to read a table give just what the careful ones do."""

import csv
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from asknext.io import cells, grids

PIECES = [
    "a",
    "1.5",
    "",
    " ",
    "é",
    '"q"',
    '"a,b"',
    '"a""b"',
    ' "a,b"',
    'a"b',
    '"a"b',
    '"open',
    '"two\nlines"',
    "\r",
    "\t",
]


@pytest.mark.filterwarnings("ignore::asknext.AsknextWarning")
def test_arrow_takes_only_the_files_that_it_reads_as_pandas_does():
    rng, taken = np.random.default_rng(0), 0
    for _ in range(1500):
        shape, ending = rng.integers(1, 4, 2), str(rng.choice(["\n", "\r\n"]))
        rows = [",".join(row) for row in rng.choice(PIECES, shape)]
        text = ending.join(rows) + ending * int(rng.integers(3))
        if (quick := grids._regular(text, ",", quoted=True)) is not None:
            careful = grids._irregular(Path("a.csv"), text, ",", csv.QUOTE_MINIMAL, str)
            pd.testing.assert_frame_equal(grids.tidied(quick), grids.tidied(careful), obj=repr(text))
            taken += 1
    assert 200 < taken < 1300


def test_plain_numbers_are_those_of_the_pattern():
    words = ["".join(each) for size in (1, 2, 3, 4) for each in product("1.e-+", repeat=size)]
    words += ["nan", "inf", "-Infinity", "0x10", "1_0", "1,5", " 1", "1d2", "1f", "١"]
    expected = cells._matches(pd.Series(words), rf"^{cells._PLAIN}$")
    found = [cells.plain_numbers(pd.Series([word, None], dtype=grids.TEXT)) for word in words]
    assert [each is not None for each in found] == expected.tolist()
    assert all(
        each[0] == float(word) and np.isnan(each[1])
        for word, each in zip(words, found, strict=True)
        if each is not None
    )
