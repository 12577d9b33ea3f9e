"""Typer's command, with one-line errors, and with nothing slow imported before the words are known to be right."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperCommand

from asknext.cli.options import INPUT, NEW_ROWS, VALUES, Options
from asknext.support.errors import InputError


class Command(TyperCommand):
    """It `needs` one of those options, if any is listed. The criteria in its help are those of the public `models`."""

    options: Options
    needs: Sequence[str] = ()
    models: Sequence[str] = ()

    @classmethod
    def of(cls, words: str, options: Options, run: Callable[..., None], purpose: str | None, example: str) -> Any:
        # Typer would take the annotation here for that of an option with the same name.
        def guarded(**_given: Any) -> None:
            options.guard(_given)
            run(**_given)

        guarded.__signature__ = inspect.Signature(list(options.parameters.values()))  # type: ignore[attr-defined]
        single, epilog = typer.Typer(add_completion=False), f"Example: asknext {words} {example}"
        single.command(words.split()[-1], cls=cls, help=purpose, epilog=epilog, no_args_is_help=True)(guarded)
        command: Any = typer.main.get_command(single)
        command.options = options
        return command

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args:
            return super().parse_args(ctx, args)
        try:
            words, _, order = self.make_parser(ctx).parse_args(list(args))
            rest = super().parse_args(ctx, args)
        except typer.TyperException as error:
            raise InputError(error.format_message()) from error
        for option, count in Counter(order).items():
            # Typer would keep the last of a repeated option, and drop the others in silence.
            if count > 1 and not option.multiple and (option.secondary_opts or words[option.name] is not True):
                raise InputError(f"{'/'.join(option.opts + option.secondary_opts)} is given {count} times; keep one")
        for word in self.options.paths(words, INPUT, NEW_ROWS, VALUES):
            if not (word and Path(word).exists()):
                raise InputError(f"{word or repr(word)}: No such file or directory")
        if self.needs and not any(flag in self.needs for option in order for flag in option.opts):
            raise InputError(f"{ctx.parent.info_name} needs {' or '.join(self.needs[:3])}")
        return rest

    def format_help(self, ctx: Any, formatter: Any) -> None:
        """In an option's help, {module:NAME} stands for a constant that is slow to import."""
        options: list[Any] = self.params
        for option in options:
            option.help = re.sub(r"\{(.+?)\}", _constant, option.help or "")
            if option.name == "criterion" and self.models:
                from asknext.criteria import fitting

                models = [resolve_name(f"asknext:{name}") for name in self.models]
                option.help += f" One of {', '.join(dict.fromkeys(name for each in models for name in fitting(each)))}."
                default = models[0].default_criterion
                option.metavar, option.show_default = "NAME", default if isinstance(default, str) else "by the input"
        super().format_help(ctx, formatter)


def _constant(match: re.Match[str]) -> str:
    found = resolve_name(f"asknext.{match[1]}")
    return str(found) if isinstance(found, int) else ", ".join(found)
