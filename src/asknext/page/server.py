"""The page's server. It listens on the loopback address, and answers only to its own page at its secret address."""

import json
import re
import secrets
import socket
import sys
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from importlib.resources import files
from operator import length_hint
from threading import Thread
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from asknext.page.desk import Desk, OutOfTurn
from asknext.support.errors import InputError

LOOPBACK, MOST_BYTES = "127.0.0.1", 16_384
_ASSETS = {
    "": ("page", "label.html", "text/html"),
    "label.css": ("page", "label.css", "text/css"),
    "label.js": ("page", "label.js", "text/javascript"),
    "answering.js": ("page", "answering.js", "text/javascript"),
    "showing.js": ("page", "showing.js", "text/javascript"),
    "shared.css": ("report", "shared.css", "text/css"),
}
_POLICY = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'"
_HEADERS = {
    "Content-Security-Policy": f"{_POLICY}; img-src 'self' data: http: https:; frame-ancestors 'none'; base-uri 'none'",
    # An image's host must not learn the secret.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# An SVG file can hold a script, which would run if it were opened by itself.
_INERT = {"Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"}


@dataclass
class Site:
    """What the page is served. The `desk` comes once the model is loaded, and until then there is a `status`."""

    sheet: str
    desk: Desk | None = None
    status: str = "Reading the data"
    command: dict[str, str] = field(default_factory=dict)
    downloads: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)

    def report(self, steps: Iterable[Any], description: str, total: int | None) -> Iterator[Any]:
        """A `Reporter` of progress."""
        before, total = self.status, total or length_hint(steps)
        for done, step in enumerate(steps):
            self.status = description + f": {done / (total or 1):.0%}" * (total > 1)
            yield step
        self.status = before

    def state(self) -> dict[str, Any]:
        if self.desk is None:
            return {"loading": self.status}
        return self.desk.state() | {"sheet": self.sheet, "command": self.command}


@contextmanager
def serving(site: Site, port: int) -> Iterator[str]:
    """Yields the page's address."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise InputError(f"port {port} cannot be used ({cause}); give another --port, or none for a free one") from None
    # A reply's headers and body would otherwise wait 40 ms for each other.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    secret, interval = secrets.token_urlsafe(24), sys.getswitchinterval()
    usual: dict[str, Any] = {"log_level": "error", "access_log": False, "lifespan": "off", "proxy_headers": False}
    server = uvicorn.Server(uvicorn.Config(application(site, secret), ws="none", timeout_graceful_shutdown=5, **usual))
    thread = Thread(target=copy_context().run, args=[server.run, [listener]], daemon=True)
    # An answer takes the interpreter's lock hundreds of times, and must not wait long for the gauge's thread each time.
    sys.setswitchinterval(1e-4)
    with listener:
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}/{secret}/"
        finally:
            server.should_exit = True
            thread.join()
            sys.setswitchinterval(interval)


def application(site: Site, secret: str) -> Starlette:
    def guarded(reply: Callable[..., Response]) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            response = await _admitted(request, secret, site, reply)
            response.headers.update({name: value for name, value in _HEADERS.items() if name not in response.headers})
            return response

        return endpoint

    routes = [
        Route("/state", guarded(_state)),
        Route("/answer", guarded(_answer), methods=["POST"]),
        Route("/undo", guarded(_undo), methods=["POST"]),
        Route("/answers", guarded(_answers)),
        Route("/answers/{position:int}", guarded(_earlier)),
        Route("/images/{position:int}/{column:int}", guarded(_image)),
        Route("/downloads/{name}", guarded(_download), methods=["POST"]),
        Route("/{name:path}", guarded(_asset)),
    ]
    return Starlette(routes=[Mount("/{secret}", routes=routes)])


async def _admitted(request: Request, secret: str, site: Site, reply: Callable[..., Response]) -> Response:
    """Any port will do in the host's name, since a tunnel may change it."""
    host, given = request.headers.get("host", ""), dict(request.path_params)
    if (
        not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host)
        or request.headers.get("origin", own := f"http://{host}") != own
    ):
        return PlainTextResponse("Only the page itself may ask this.", 403)
    if not secrets.compare_digest(given.pop("secret").encode(), secret.encode()):
        return PlainTextResponse("Open the address that `asknext label` printed. It is new at each start.", 403)
    if request.method == "POST":
        body = b""
        async for part in request.stream():
            if len(body := body + part) > MOST_BYTES:
                return _refusal("That answer is too long.", 413)
        try:
            given["sent"] = dict(json.loads(body))
        except (ValueError, TypeError, RecursionError):
            return _refusal("The request is not a JSON object.", 400)
    if reply is _answers:
        given["words"] = request.query_params.get("words", "")
    if site.desk is None and reply not in (_state, _asset):
        return _refusal("The data is still loading.", 503)
    try:
        return await run_in_threadpool(reply, site, **given)
    except OutOfTurn:
        return _refusal("The page was behind, perhaps because of another tab, so that was not recorded.", 409)
    except InputError as error:
        return _refusal(str(error).replace(" in column 'value'", ""), 422)


def _refusal(message: str, status: int) -> Response:
    return JSONResponse({"error": message}, status)


def _desk(site: Site) -> Desk:
    assert site.desk
    return site.desk


def _state(site: Site) -> Response:
    return JSONResponse(site.state())


def _answer(site: Site, sent: dict[str, Any]) -> Response:
    if "value" not in sent or not isinstance(sent.get("position"), int):
        return _refusal("An answer has a turn, a position and a value.", 400)
    return _moved(site, _desk(site).answer(sent.get("turn", 0), sent["position"], sent["value"]))


def _undo(site: Site, sent: dict[str, Any]) -> Response:
    return _moved(site, _desk(site).undo(sent.get("turn", 0)))


def _moved(site: Site, warnings: list[str]) -> Response:
    return JSONResponse(site.state() | {"warnings": warnings}, background=BackgroundTask(_desk(site).look_ahead))


def _answers(site: Site, words: str) -> Response:
    return JSONResponse(_desk(site).answers(words))


def _earlier(site: Site, position: int) -> Response:
    try:
        return JSONResponse(_desk(site).earlier(position))
    except KeyError:
        return _refusal("That item has no answer now.", 404)


def _image(site: Site, position: int, column: int) -> Response:
    if found := _desk(site).image(position, column):
        return FileResponse(found[0], headers=_INERT, media_type=found[1])
    return _refusal("The table names no such image.", 404)


def _download(site: Site, name: str, sent: object) -> Response:
    if name not in site.downloads:
        return _refusal("There is no such download.", 404)
    saved = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(site.downloads[name](), headers=saved, media_type="application/octet-stream")


def _asset(site: Site, name: str) -> Response:
    if name not in _ASSETS:
        return _refusal("There is no such page.", 404)
    package, file, form = _ASSETS[name]
    return Response((files(f"asknext.{package}") / "assets" / file).read_bytes(), media_type=form)
