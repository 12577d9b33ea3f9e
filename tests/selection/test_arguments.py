"""Slips in a call get an InputError that speaks of Python."""

import numpy as np
import pandas as pd
import pytest
from oracles import sensor_field

import asknext
from asknext import GaussianField, InputError, Labels, Sensors, backtest, select

FRAME = pd.DataFrame({"item": ["a"], "worker": ["u"], "guess": [1.0]})
FIELD, HISTORY = GaussianField.from_covariance(np.eye(3)), sensor_field(np.random.default_rng(0), 20, 3)[0]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: select(FRAME, 5), "must be a model, not a DataFrame"),
        (lambda: backtest(FRAME, {}, 5), "must be a model"),
        (lambda: asknext.risk(np.eye(2), [0], "best-linear"), "must be a model"),
        (lambda: select(FIELD, 1, items=[0, 1]), "items must be a DataFrame .* allowed, not a list"),
        (lambda: backtest(FIELD, [1, 2, 3], 1), "dict or Series"),
        (lambda: FIELD.condition([1.0]), "dict or Series"),
        (lambda: Sensors(HISTORY, ["s0"]), "the sites must be"),
        (lambda: Sensors.from_kernel(np.eye(2), range=1), "the sites must be"),
        (lambda: Sensors(HISTORY).reconstruct([1.0]), "the readings must be"),
        (lambda: Labels(FRAME), "rename one of 'item', 'worker', 'guess' to 'answer'"),
    ],
)
def test_the_message_names_the_slip_and_no_flag(call, words):
    with pytest.raises(InputError, match=words) as caught:
        call()
    assert "--" not in str(caught.value)


def test_the_command_line_still_names_its_flag(run):
    assert "with --answer-column" in run("select labels a.csv -k 1", a_csv=FRAME).error
