"""The whole loop on real digits, in a scratch folder: pick, label, predict, and score that beside random picks."""

import io
import sys
import tempfile
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout

import numpy as np
import pandas as pd

import asknext
from asknext.cli import main as command_line

LABELS, RANDOM_PLANS = 20, 20
CLASSES = [str(digit) for digit in range(10)]


def step(purpose, command=None):
    print(purpose)
    if command:
        print(f"     asknext {command}", flush=True)
        with redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()) as said:
            try:
                command_line(command.split())
            except SystemExit as stop:
                if stop.code:
                    sys.exit(said.getvalue())


def read(name):
    return pd.read_csv(name, index_col="item", dtype={"value": str, "estimate": str})


def share_right(estimates, truth):
    """Among the items that nobody labelled."""
    return (estimates.estimate == truth)[~estimates.known].mean()


def after_random_picks(table, truth):
    model = asknext.Features(table, classes=CLASSES)
    for seed in range(RANDOM_PLANS):
        with warnings.catch_warnings(action="ignore", category=asknext.AsknextWarning):
            estimates = model.condition(truth.sample(LABELS, random_state=seed)).predict()
        yield share_right(estimates, truth)


def main():
    inputs = f"features digits.csv --classes {','.join(CLASSES)}"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        step("1. Get scans of handwritten digits, with no labels.", "example digits")
        step(f"2. Pick {LABELS} to label.", f"select {inputs} -k {LABELS} --sheet sheet.csv")
        step("3. Fill in the sheet. The true digits stand in for an expert.")
        table, truth, sheet = read("digits.csv"), read("digits-truth.csv").value, read("sheet.csv")
        sheet.assign(value=truth).to_csv("sheet.csv")
        step("4. Label all the others.", f"predict {inputs} --known sheet.csv -o labelled.csv")
        ours = share_right(read("labelled.csv"), truth)
    step(f"5. Check the other {len(truth) - LABELS:,} against the truth.")
    print(f"     After these picks:   {ours:.1%} right", flush=True)
    random = np.array(list(after_random_picks(table, truth)))
    spread = f"from {random.min():.1%} to {random.max():.1%} over {RANDOM_PLANS} tries"
    print(f"     After random picks:  {random.mean():.1%} right on average, {spread}")


if __name__ == "__main__":
    main()
