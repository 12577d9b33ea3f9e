"""Where a command starts, and the one place where errors become exit statuses."""

import sys
from collections.abc import Sequence

from asknext.cli.app import app
from asknext.cli.terminal import say, talking
from asknext.support.errors import InputError


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        with talking(sys.argv[1:] if arguments is None else arguments):
            app(arguments, prog_name="asknext")
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("the problem does not fit in memory; use a part of it, or a larger machine")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    say(f"error: {message}")
    sys.exit(2)
