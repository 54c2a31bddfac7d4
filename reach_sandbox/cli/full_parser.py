"""The command line as typer reads it, with help, completion and error messages."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args
lazy from importlib import metadata

import typer

from reach_sandbox.cli.commands import COMMANDS, GROUPS, TAKE_A_COMMAND, function_of, named_by
from reach_sandbox.errors import ReachError


def run_with_typer(words: list[str]) -> int:
    try:
        code = parser(named_by(words)).main(words, prog_name="reach", standalone_mode=False)
    except typer.TyperException as error:
        raise ReachError(error.format_message(), "see: reach --help") from None
    return int(code or 0)


def parser(only: str | None, load: Callable[[str], Callable[..., int]] = function_of) -> Any:
    app = typer.Typer(
        rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback(invoke_without_command=True)(_reach)
    groups = {"": app}
    for name in [only] if only else COMMANDS:
        group, _, last = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(rich_markup_mode=None, help=GROUPS[group])
            app.add_typer(groups[group], name=group)
        settings = {"allow_interspersed_args": name not in TAKE_A_COMMAND}
        groups[group].command(last, context_settings=settings)(_for_typer(load(name)))
    return typer.main.get_command(app)


def _for_typer(command: Callable[..., int]) -> Callable[..., int]:
    def wrapper(**values: Any) -> int:
        return command(**values)

    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        kind, ours = get_args(parameter.annotation)
        theirs = getattr(typer, type(ours).__name__)(*ours.names, **ours.settings)
        parameters.append(parameter.replace(annotation=Annotated[kind, theirs]))
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__doc__ = command.__doc__
    return wrapper


def _reach(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Run commands through policy, in a sandbox, at most once."""
    if version:
        print("reach", metadata.version("reach-sandbox"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
