"""Mistakes in the command itself."""

import subprocess
import sys

import pytest

from asknext.cli.app import COMMANDS, KINDS

MISTAKES = {
    "select labels a.csv": "select needs -k or --budget or --target-error",
    "select labels b.csv -k 1": "b.csv: No such file",
    "select labels a.csv -k 1 --known=b.csv": "b.csv: No such file",
    "predict labels --wide": "Missing argument",
    "rows a.csv": "Missing option '-k'",
    "select label a.csv -k 1": "'label' is not a kind",
    "select labels a.csv -k 1 --shet s.csv": "--shet (Possible options: --seed, --sheet",
    "select labels a.csv -k 1 --close 2": "No such option: --close",
    "select label --help": "'label' is not a kind",
    "select -- labels a.csv -k 1 -k 2": "-k is given 2 times",
    "select labels a.csv -k ten": "Invalid value for '-k'",
    "select labels a.csv -k": "'-k' requires an argument",
    "select labels a.csv -k1 --threads 0": "Invalid value for '--threads'",
    "select labels a.csv -k1 --wide=no": "'--wide' does not take a value",
    "select ratings a.csv -k 1 --errors none": "one of 'shared', 'independent'",
    "select predictions a.csv -k 1": "Missing option '--figure'",
    "select graph a.csv a.csv -k 1": "extra argument",
    "predict graph a.csv -o x.csv --output y.csv": "-o/--output is given 2 times",
    "select labels a.csv -k 1 --exchange --no-exchange": "--exchange/--no-exchange is given 2 times",
    "select labels a.csv -k 1 --known=": "'': No such file",
    "backtest labels a.csv --truth a.csv": "backtest needs -k or --budget",
}
MISTAKES |= {f"{command} --wrong": "--wrong" for command in (*COMMANDS, *(f"predict {kind}" for kind in KINDS))}


@pytest.mark.parametrize(("words", "complaint"), MISTAKES.items())
def test_a_mistake_is_named_before_any_slow_import(words, complaint, tmp_path):
    (tmp_path / "a.csv").touch()
    blocked = "import sys; sys.modules.update(numpy=None, pyarrow=None)"
    code = f"{blocked}; from asknext.cli import main; main({words.split()})"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, text=True, capture_output=True)
    assert (done.returncode, complaint in done.stderr, done.stderr.count("\n")) == (2, True, 1), done.stderr


def test_words_that_only_look_like_options(run):
    files = {"-c_csv": "2,1\n1,3\n"}
    assert run("select covariance -k1 --missing -9 --missing --x -- -c.csv", **files).table.item.tolist() == ["1"]


def test_the_help_lists_what_only_the_models_know(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    shown = run("select sensors --help").out
    assert all(words in shown for words in ("From 10 in all", "One of best-linear, ", "matern12, ")), shown
    assert "stratified" not in shown


@pytest.mark.parametrize("words", ["predictions a.csv --figure mean", "features a.csv", "sensors a.csv", "graph b.csv"])
def test_a_first_round_on_a_small_file_loads_no_slow_library(words, tmp_path):
    (tmp_path / "a.csv").write_text("a,b,c\n" + "".join(f"{n % 7}.5,{n % 5}.1,{n % 3}.2\n" for n in range(60)))
    (tmp_path / "b.csv").write_text("source,target\n" + "".join(f"{n},{n + 1}\n" for n in range(20)))
    slow = dict.fromkeys(["numba", "sklearn", "matplotlib", "scipy.optimize", "scipy.stats", "scipy.spatial"])
    code = f"import sys; sys.modules.update({slow}); from asknext.cli import main; main()"
    command = [sys.executable, "-c", code, "select", *words.split(), "-k", "2"]
    done = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
    assert (done.returncode, done.stdout.count("\n")) == (0, 3), done.stderr
