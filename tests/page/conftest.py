"""The command `label`, run in a thread of this process, and a client that talks to it as the page does."""

import json
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from queue import Queue
from threading import Event, Thread
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from asknext.cli import main
from asknext.page import server


class Client:
    def __init__(self, address):
        self.address, self.parts = address, urlsplit(address)

    def request(self, path, body=None, **headers):
        connection = HTTPConnection(self.parts.netloc, timeout=60)
        try:
            target = path if path.startswith("/") else self.parts.path + path
            data = json.dumps(body).encode() if isinstance(body, dict) else body
            connection.request("GET" if body is None else "POST", target, data, headers)
            response = connection.getresponse()
            response.data = response.read()
        finally:
            connection.close()
        return response

    def get(self, path):
        return json.loads(self.request(path).data)

    @property
    def state(self):
        return self.get("state")

    @property
    def item(self):
        return self.state["item"]["position"]

    def answer(self, value, position=None):
        state = self.state
        position = state["item"]["position"] if position is None else position
        return json.loads(self.request("answer", {"turn": state["turn"], "position": position, "value": value}).data)

    def label(self, truth, count):
        for _ in range(count):
            assert "error" not in (state := self.answer(truth[self.item])), state

    def settled(self):
        while (state := self.state)["progress"]["busy"]:
            time.sleep(0.02)
        return state


@pytest.fixture
def connect():
    return Client


@pytest.fixture
def animals(tmp_path):
    """Simulated: the classes of the rows of rows.csv, whose column `guess` must never be seen."""
    rng = np.random.default_rng(0)
    truth = rng.choice(["cat", "dog", "fox"], 120)
    table = pd.DataFrame(rng.normal(size=(120, 3)) + 4 * pd.get_dummies(truth).to_numpy()).round(2).add_prefix("x")
    table.assign(pred="never shown").to_csv(tmp_path / "rows.csv", index=False)
    return truth.tolist()


@pytest.fixture
def labelling(tmp_path, monkeypatch, capsys):
    """Serves a command for as long as the block lasts. Keyword arguments are files, as for `run`."""
    monkeypatch.chdir(tmp_path)

    @contextmanager
    def labelling(command, **files):
        for name, content in files.items():
            text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
            Path(".".join(name.rsplit("_", 1))).write_text(text, "utf-8")
        events, addresses, stop, serving = Queue(), [], Event(), server.serving

        @contextmanager
        def watched(*arguments):
            with serving(*arguments) as address:
                addresses.append(address)
                yield address

        def run():
            try:
                with suppress(SystemExit):
                    main(f"label {command} --no-browser".split())
            finally:
                events.put("ended")

        with monkeypatch.context() as patch:
            patch.setattr(server, "serving", watched)
            patch.setattr("asknext.cli.verbs.label.wait", lambda: (events.put("ready"), stop.wait()))
            (thread := Thread(target=run, daemon=True)).start()
            assert events.get(timeout=120) == "ready"
            (client := Client(addresses[0])).stop = lambda: (stop.set(), thread.join())
            try:
                yield client
                if not stop.is_set():
                    client.settled()
            finally:
                client.stop()
                assert capsys.readouterr().out.splitlines()[-1] == client.address

    return labelling
