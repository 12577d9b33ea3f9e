"""Just enough WebDriver BiDi to drive a stock Firefox. Playwright needs a build of its own."""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

_PATIENCE = 60


class Firefox:
    def __init__(self, socket, downloads):
        self.socket, self.downloads, self.numbers = socket, downloads, count()
        self.send("session.new", capabilities={})
        self.tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        reply = json.loads(self.socket.recv(_PATIENCE))
        assert reply["type"] == "success", reply
        return reply["result"]

    def evaluate(self, script):
        options = {"target": {"context": self.tab}, "awaitPromise": True, "userActivation": True}
        outcome = self.send("script.evaluate", expression=script, **options)
        assert outcome["type"] == "success", outcome
        return outcome["result"].get("value")

    def download(self, page, stop):
        """The file that the page's button saves, at that stop of its slider."""
        for old in self.downloads.iterdir():
            old.unlink()
        for url in "about:blank", f"{page.resolve().as_uri()}#stop-{stop}":
            self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")
        assert self.evaluate("document.getElementById('budget').valueAsNumber") == stop
        self.evaluate("document.getElementById('download').click()")
        # The file is empty until a finished .part takes its place.
        return _awaited(lambda: [each for each in self.downloads.glob("*.xlsx") if each.stat().st_size])[0]


@contextmanager
def launched(program, folder):
    (downloads := folder / "downloads").mkdir()
    # With no look-up of names, Firefox cannot call its makers' servers.
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(downloads), "network.dns.disabled": True}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
    (folder / "user.js").write_text("".join(lines))
    command, log = [program, "--headless", "--profile", folder, "--remote-debugging-port", "0"], folder / "log.txt"
    with log.open("w") as stream, subprocess.Popen(command, stdout=stream, stderr=stream) as process:
        try:
            address = _awaited(lambda: re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text()))[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket, downloads)
        finally:
            process.terminate()


def _awaited(find):
    end = time.monotonic() + _PATIENCE
    while not (found := find()):
        assert time.monotonic() < end, "Firefox took too long"
        time.sleep(0.05)
    return found
