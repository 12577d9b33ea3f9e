"""Kinds and verbs as records."""

import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import pytest
import typer
from typer import Option

from asknext import GaussianField
from asknext.cli.options import INPUT, TABLE
from asknext.cli.records import Kind, Verb
from asknext.cli.verbs import VERBS
from asknext.support.errors import FileError


def kind_of(load):
    return Kind(load, ("GaussianField",), "", "")


def same_name(job, /, k: Annotated[int, Option("--neighbours")] = 1): ...
def same_flag(job, /, folds: Annotated[int, Option("--folds", "-k")] = 1): ...
def implied_flag(job, /, goal: Annotated[float, Option("--target-error")] = 1): ...
def bare_path(job, /, log: Annotated[Path | None, Option()] = None): ...


@pytest.mark.parametrize(
    ("load", "complaint"),
    [
        (same_name, "named 'k'"),
        (same_flag, "named '-k'"),
        (implied_flag, "--target-error"),
        (bare_path, "needs a role"),
    ],
)
def test_a_kind_with_a_doubtful_option_cannot_be_defined(load, complaint):
    with pytest.raises(TypeError, match=complaint):
        kind_of(load)


def test_a_verb_cannot_hide_an_option_of_the_job():
    def run(job, load, /, seed: Annotated[int, Option()] = 1): ...

    with pytest.raises(TypeError, match="seed"):
        Verb(run, "")


def test_a_new_verb_is_one_record_and_its_outputs_are_guarded(monkeypatch, tmp_path):
    def count(job, load, /, tally: Annotated[Path, Option(), TABLE]):
        tally.write_text(str(len(load().items)))

    def load(job, /, file: Annotated[Path, typer.Argument(), INPUT]):
        return GaussianField.from_covariance([[float(file.read_text())]])

    monkeypatch.setitem(VERBS, "count", "Count the items.")
    monkeypatch.setitem(sys.modules, "asknext.cli.verbs.count", SimpleNamespace(VERB=Verb(count, "")))
    command = kind_of(load).command("count", "single")
    (source := tmp_path / "in.csv").write_text("2.5")
    command([str(source), "--tally", str(tmp_path / "out.csv")], standalone_mode=False)
    with pytest.raises(FileError, match="this is an input"):
        command([str(source), "--tally", str(source)], standalone_mode=False)
    assert [source.read_text(), (tmp_path / "out.csv").read_text()] == ["2.5", "1"]
