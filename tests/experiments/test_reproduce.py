"""The papers' experiments."""

from pathlib import Path

import pandas as pd


def test_an_experiment_writes_its_figure_and_numbers(run):
    assert "--data" in run("reproduce wang-5").error
    Path("pubmed_paper93").mkdir()
    Path("pubmed_paper93/edges.csv").write_text("".join(f"{i},{(i + 1) % 10}\n" for i in range(10)))
    assert run("reproduce wang-5 --data . --trials 2 -o out").status == 0
    numbers = pd.read_csv("out/wang-5.csv")
    assert (numbers.method.nunique(), set(numbers.trials)) == (7, {2})
    assert numbers["mean"].between(0.97, 1.02).all()
    assert Path("out/wang-5.png").read_bytes().startswith(b"\x89PNG")
