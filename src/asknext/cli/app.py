"""The tree of commands, built on demand, and the one place where errors become exit statuses."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from asknext.cli.command import Command
from asknext.cli.options import Options
from asknext.cli.terminal import say, talking
from asknext.cli.verbs import VERBS
from asknext.support.errors import ClusterError, InputError

# Each kind's module in `cli.kinds`, which has a `Kind` under the kind's name in capitals.
KINDS = {
    "ratings": "crowds",
    "labels": "crowds",
    "graph": "graph",
    "features": "features",
    "sensors": "sensors",
    "markov": "markov",
    "precision": "gaussian",
    "covariance": "gaussian",
    "draws": "draws",
    "clusters": "features",
    "predictions": "predictions",
}

# Each is a function of that name, in the module of that name.
COMMANDS = {
    "rows": "Choose the few rows that stand for a huge table.",
    "example": "Write the files of one of the manual's examples.",
    "reproduce": "Redraw a figure of the papers.",
}


class _Commands(TyperGroup):
    """Lists the commands from the table, and loads only the one that runs."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) not in COMMANDS:
            return super().resolve_command(ctx, args)
        run = getattr(module := import_module(f"asknext.cli.{name}"), name)
        return name, Command.of(name, Options.of(run), run, run.__doc__, module.EXAMPLE), args[1:]


app = typer.Typer(cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"asknext {version('asknext')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """I can afford k true values. Which should I get, and what will they buy me?"""


class _Kinds(TyperGroup):
    """A verb's subcommands, one for each kind."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(KINDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in KINDS:
            raise InputError(f"{cmd_name!r} is not a kind; after {self.name} comes one of {', '.join(KINDS)}")
        kind = getattr(import_module(f"asknext.cli.kinds.{KINDS[cmd_name]}"), cmd_name.upper())
        return kind.command(str(self.name), cmd_name)


for _verb, _purpose in VERBS.items():
    _group = typer.Typer(cls=_Kinds, no_args_is_help=True, subcommand_metavar="KIND FILE...")
    app.add_typer(_group, name=_verb, help=_purpose)
for _name, _purpose in COMMANDS.items():
    app.add_typer(typer.Typer(), name=_name, help=_purpose)


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        _spare_collections()
    try:
        with talking(sys.argv[1:] if arguments is None else arguments):
            app(arguments, prog_name="asknext")
    except (InputError, ClusterError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("the problem does not fit in memory; use a part of it, or a larger machine")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _spare_collections() -> None:
    """What imports make never dies. Looking it over again and again would slow a short command."""
    modules = 0

    def set_aside(phase: str, _: dict[str, int]) -> None:
        nonlocal modules
        if phase == "stop" and len(sys.modules) > modules:
            modules = len(sys.modules)
            gc.freeze()

    gc.callbacks.append(set_aside)
    atexit.register(gc.freeze)


def _fail(message: str) -> None:
    say(f"error: {message}")
    sys.exit(2)
