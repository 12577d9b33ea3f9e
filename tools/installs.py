"""Install the package as a user would, from a wheel and from a git URL, and do the three jobs with each install.

The wheel is built from the working tree, and the git URL gives the last commit. Neither gets an extra.
"""

import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from contextlib import chdir
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
UV = sys.executable, "-m", "uv", "--quiet"
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
DIGITS = "features digits.csv --classes 0,1,2,3,4,5,6,7,8,9"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def asknext(program, words):
    return run(program, *words.split())


def read(name):
    return pd.read_csv(name, index_col="item")


def bought(program, example, inputs, k):
    """The name of a filled sheet, from the README's first three commands for a job."""
    sheet = f"{example}-sheet.csv"
    asknext(program, f"example {example}")
    asknext(program, f"select {inputs} -k {k} --sheet {sheet}")
    asknext(program, f"example {example} --fill {sheet}")
    return sheet


def built(folder):
    """uv builds the wheel from the sdist, so a file that the sdist lacks is missed here too."""
    run(*UV, "build", "--out-dir", folder, ROOT)
    [sdist], [wheel] = folder.glob("*.tar.gz"), folder.glob("*.whl")
    tracked = set(run("git", "-C", ROOT, "ls-files").splitlines())
    with tarfile.open(sdist) as archive:
        strays = {name.partition("/")[2] for name in archive.getnames()} - tracked - {"PKG-INFO"}
    assert not strays, f"the sdist holds files that git does not: {strays}"
    with zipfile.ZipFile(wheel) as archive:
        packed = {f"src/{name}" for name in archive.namelist() if ".dist-info/" not in name}
    odd = packed ^ {name for name in tracked if name.startswith("src/")}
    assert not odd, f"the wheel and src/ differ in {odd}"
    return wheel


def learn(program):
    sheet, truth = bought(program, "digits", DIGITS, 20), read("digits-truth.csv").value
    asknext(program, f"predict {DIGITS} --known {sheet} -o labelled.csv")
    right = (read("labelled.csv").estimate.reindex(truth.index) == truth).mean()
    assert right > 0.9, f"{right:.1%} of the digits are right, and random picks give 81%"


def measure(program):
    inputs = "predictions outputs.csv --figure accuracy --of model --probability confidence"
    sheet, truth = bought(program, "classifier", inputs, 100), read("outputs-truth.csv").value
    asknext(program, f"estimate {inputs} --known {sheet} -o accuracy.csv --report report.html")
    found, real = pd.read_csv("accuracy.csv").iloc[0], (read("outputs.csv").model == truth).mean()
    assert real - 0.1 < found.low < real < found.high < real + 0.1, f"the accuracy is {real:.1%}, but we got\n{found}"
    assert "<svg" in Path("report.html").read_text("utf-8"), "the report has no picture"


def find(program):
    inputs = "features scans.csv --given label --find-errors"
    sheet, truth = bought(program, "mislabelled", inputs, 80), read("scans-truth.csv").value
    asknext(program, f"predict {inputs} --known {sheet} -o cleaned.csv")
    before = (read("scans.csv").label != truth).sum()
    after = (read("cleaned.csv").estimate.reindex(truth.index) != truth).sum()
    assert after < before / 5, f"{after} of {before} wrong labels are left"


def label(program):
    """Fetch the page, and each style and script that it leads to. A missing one raises."""
    command = program, *f"label {DIGITS} --sheet mine.csv --no-browser".split()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, names = server.stdout.readline().strip(), [""]
            for name in names:
                with build_opener(ProxyHandler({})).open(address + name, timeout=60) as reply:
                    names += set(re.findall(r'"(?:\./)?([\w-]+\.(?:css|js))"', reply.read().decode())) - set(names)
        finally:
            server.terminate()
    assert {".css", ".js"} <= {Path(name).suffix for name in names}, f"the page leads only to {names}"


def check(source, folder):
    print(f"Installing {source}", flush=True)
    run(*UV, "venv", "--python", sys.executable, folder / "venv")
    run(*UV, "pip", "install", "--python", folder / "venv", source)
    program = folder / "venv/bin/asknext"
    (folder / "empty").mkdir()
    with chdir(folder / "empty"):
        assert VERSION in asknext(program, "--version").split()
        for job in learn, measure, find, label:
            job(program)
            print(f"  {job.__name__}: passed", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(built(Path(scratch, "dist")), Path(scratch, "wheel"))
        check(f"git+{ROOT.as_uri()}", Path(scratch, "git"))
