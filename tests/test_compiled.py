"""The cache of compiled code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import asknext

MODULES = {
    "outer": "from toy import middle\n@kernel\ndef run(): return middle.twice()",
    "middle": "from toy.inner import ONE, two\n@helper\ndef twice(): return 2 * two() * ONE",
    "inner": "ONE = 1\n@helper\ndef two(): return 2",
}


def python(folder, *words, **settings):
    """The folder comes first on the path, as the current one."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "MPL", "XDG_"))}
    env = kept | {"PYTHONDONTWRITEBYTECODE": "1"} | settings
    done = subprocess.run([sys.executable, *words], cwd=folder, env=env, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done


def test_a_kernel_is_compiled_again_only_when_something_that_it_uses_changes(tmp_path):
    (package := tmp_path / "toy").mkdir()
    (package / "__init__.py").touch()
    for name, code in MODULES.items():
        (package / f"{name}.py").write_text(f"from asknext.support.compiled import helper, kernel\n{code}")

    def result_and_hits():
        return python(tmp_path, "-c", "from toy.outer import run; print(run(), len(run.stats.cache_hits))").stdout

    assert [result_and_hits(), result_and_hits()] == ["4 0\n", "4 1\n"]
    (package / "inner.py").write_text((package / "inner.py").read_text().replace("return 2", "return 3"))
    assert result_and_hits() == "6 0\n"


def test_a_read_only_install_with_no_home_compiles_and_draws(tmp_path):
    """A file in the place of each cache folder stops even the superuser."""
    shutil.copytree(Path(asknext.__file__).parent, tmp_path / "asknext", ignore=shutil.ignore_patterns("__pycache__"))
    for module in tmp_path.rglob("*.py"):
        module.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    code = """
import logging, asknext, asknext.mixtures, pandas
logging.basicConfig(level="INFO")
answers = [(item, worker, item + (item * worker) % 3) for item in range(9) for worker in range(3)]
plan = asknext.select(asknext.Ratings(pandas.DataFrame(answers, columns=["item", "worker", "answer"])), 2)
plan.plot().figure.savefig("plan.png")
asknext.mixtures.find_rivals(answers, [2], sweeps=10)
"""
    assert "NUMBA_CACHE_DIR" in python(tmp_path, "-c", code, HOME=str(home), MPLBACKEND="agg").stderr
    assert (tmp_path / "plan.png").stat().st_size
