"""The least that a model can be."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from asknext import InputError, select
from asknext.contracts.models import Forecast
from asknext.data.items import Items
from asknext.models.base import BaseModel
from asknext.problem.outcomes import Numbers


class Coins(BaseModel):
    default_criterion = "random"

    def __init__(self):
        super().__init__(Items(pd.RangeIndex(5)), Numbers(), None)

    def predict(self):
        return self.outcome.table(self.items, np.zeros(5), np.ones(5), self.known)

    def forecast(self, proposal):
        ones = np.ones(len(proposal.items))
        return Forecast(ones, ones, np.r_[1, ones], "exact")


def test_a_model_with_no_covariance_offers_only_what_it_can_draw():
    plan = select(Coins(), 2)
    assert plan.plot(Figure().add_subplot()).has_data()
    with pytest.raises(InputError, match="can draw 'error', 'gains', not 'picks'"):
        plan.plot(what="picks")


def test_an_attribute_that_condition_would_lose_cannot_be_set():
    with pytest.raises(AttributeError, match="belongs in its prior"):
        Coins().bias = 0.5
