"""A stamp holds its record, and rows are known by the same marks wherever they have been."""

import io

import numpy as np
import pandas as pd
import pytest

from asknext.data.fingerprints import Origin, hashed
from asknext.data.items import Items
from asknext.problem import stamps
from asknext.problem.draws import Draw


def stamp_of(rng):
    size = int(2 ** rng.uniform(1, 30))
    counts = rng.integers(size, size=5).tolist()
    witnesses = tuple(rng.integers(1, 2**12, rng.integers(4)).tolist())
    origin = Origin(size, rng.random() < 0.5, witnesses, *rng.integers(2**16, size=3).tolist())
    draw = Draw(counts[0], 1023, origin, *counts[1:3], *(rng.random(2) < 0.5).tolist(), 2**20 - 1, 5)
    row = stamps.Row(int(rng.integers(2**32)), True, *counts[3:], *(size ** rng.random(2)).tolist())
    return stamps.head(draw) + stamps.tail(row, stamps.width_of(draw)), draw, row


def test_a_stamp_gives_back_its_record_in_any_letter_case():
    rng = np.random.default_rng(0)
    for word, draw, row in (stamp_of(rng) for _ in range(200)):
        assert word.isalnum()
        assert stamps.read(f" {word.upper()} ") == (draw, pytest.approx(row, rel=1.1e-4))
        assert stamps.read(word).row[:4] == row[:4]


def test_a_slip_of_one_letter_is_noticed():
    word = stamp_of(np.random.default_rng(1))[0]
    for at, letter in enumerate(word):
        for damaged in word[:at], word[:at] + "xy"[letter == "x"] + word[at + 1 :]:
            with pytest.raises(ValueError):
                stamps.read(damaged)


def test_cells_hash_as_their_saved_text_does():
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"x": rng.normal(size=50), "n": rng.integers(10**12, size=50), "yes": rng.random(50) < 0.5})
    table = table.assign(single=table.x.astype("float32"), text=[f" Café  {n}" for n in range(50)], gap=np.nan)
    saved = pd.read_csv(io.StringIO(table.to_csv(index=False, float_format="%.15g")), dtype=str)
    for name in table:
        assert hashed(table[name]).tolist() == hashed(saved[name].str.strip()).tolist()
    assert [len(set(hashed(table[name]))) for name in table] == [50, 50, 2, 50, 50, 1]


def test_rows_are_known_by_their_text_and_not_by_what_may_change():
    size = 40
    lasting = pd.DataFrame({"text": [f"note {n}" for n in range(size)]})
    passing = {
        "row": range(size),
        "when": pd.date_range("2020", periods=size).astype(str),
        "score": np.arange(size) / 7,
    }
    table = lasting.assign(**passing, answer=[*range(size - 1), None])
    assert len({Items(table.index).known_by(each).fingerprints.origin for each in (table, lasting)}) == 1


@pytest.mark.parametrize("size", [40, 3000])
def test_a_rank_is_no_mark_of_a_row_however_long_the_table(size):
    lasting = pd.DataFrame({"class": np.arange(size) % 3})
    ranked = lasting.assign(rank=np.random.default_rng(0).permutation(size) + 1)
    assert (
        len({Items(lasting.index).known_by(each).fingerprints.origin for each in (ranked, ranked.astype(str), lasting)})
        == 1
    )
