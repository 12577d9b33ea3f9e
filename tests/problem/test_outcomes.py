"""Tables of predictions, against SciPy's distributions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from asknext.problem.known import Known
from asknext.problem.outcomes import Logarithms, Numbers
from asknext.problem.states import Levels

ITEM = pd.Index(["a"])


@pytest.mark.parametrize(
    ("outcome", "law"), [(Numbers(), stats.norm(2, 0.5)), (Logarithms(), stats.lognorm(0.5, scale=np.exp(2)))]
)
def test_intervals_hold_ninety_percent(outcome, law):
    row = outcome.table(ITEM, np.array([2.0]), np.array([0.25]), Known()).iloc[0]
    assert [row.low, row.estimate, row.high, row.sd] == pytest.approx([*law.ppf([0.05, 0.5, 0.95]), law.std()])


def test_levels_give_a_discrete_distributions_moments_and_quantiles():
    law, values = stats.binom(9, 0.4), np.arange(10)[::-1]
    row = Levels(pd.Index(values), counts=np.array([10])).table(ITEM, law.pmf(values)[None], Known()).iloc[0]
    assert [row.low, row.high, row.estimate, row.sd] == pytest.approx([*law.ppf([0.05, 0.95]), law.mean(), law.std()])
