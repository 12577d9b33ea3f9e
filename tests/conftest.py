import io
import os
import shutil
from typing import NamedTuple

import pandas as pd
import pytest

from asknext import InputError
from asknext.cli import main
from asknext.text.encoder import Encoder
from asknext.text.hub import DEFAULT_ENCODER


def pytest_configure():
    """The validator of workbooks brings lxml. openpyxl would switch to it, and a plain install has none."""
    os.environ.setdefault("OPENPYXL_LXML", "False")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype={"item": str}, keep_default_na=False, na_values=[""])

    @property
    def error(self):
        """The message, which must be the only thing that a refusal prints apart from warnings."""
        lines = [
            line for line in self.err.splitlines() if not line.startswith(("warning:", "note:", "Read ", "So far "))
        ]
        assert (self.status, self.out, len(lines)) == (2, "", 1), self.err
        return lines[0]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run the command line in a scratch folder. Keyword arguments are files to write first: a_csv is a.csv."""
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, content in files.items():
            path = tmp_path / ".".join(name.rsplit("_", 1))
            content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with pytest.raises(SystemExit) as stop:
            main(command.split() if isinstance(command, str) else command)
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def embeddings_cache(tmp_path_factory, monkeypatch):
    """The user's own is left alone."""
    folder = tmp_path_factory.getbasetemp() / "cache"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: folder)


@pytest.fixture
def client():
    """Two workers in this process, so that they start at once and share what a test has patched."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("this test needs a browser, and there is no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def real_encoder():
    try:
        return Encoder.of(DEFAULT_ENCODER)
    except InputError as error:
        pytest.skip(f"the real encoder is not to be had: {error}")
