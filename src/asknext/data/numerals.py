"""Text that holds numbers as a program writes them."""

import numpy as np
import pandas as pd
import pyarrow as pa

from asknext.support.arrays import Floats

_GLANCE = 32


def plain_numbers(cells: pd.Series) -> Floats | None:
    """If every cell is empty or a finite number. Telling that takes a tenth of the time that a pattern does."""
    text = pa.array(cells.array, pa.large_string())
    try:
        # Arrow goes on after a failure, at a cost for each.
        text[:_GLANCE].cast(pa.float64())
        numbers = np.array(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return numbers if np.isfinite(numbers).sum() == len(text) - text.null_count else None
