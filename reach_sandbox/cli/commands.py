"""The table of commands. Each is imported only when it is called, or listed in help."""

from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer

_SETTINGS = {"help_option_names": ["-h", "--help"]}

_COMMANDS = {
    "run": "run:run",
    "batch": "batches:run_batch",
    "map": "batches:run_map",
    "check": "check:check",
    "log": "log:log",
    "show": "records:show",
    "resolve": "records:resolve",
    "gc": "records:gc",
    "doctor": "doctor:doctor",
    "serve": "serve:serve",
    "submit": "submit:submit",
    "wait": "jobs:wait",
    "cancel": "jobs:cancel",
    "status": "jobs:status",
    "approvals": "approvals:list_approvals",
    "approve": "approvals:approve",
    "reject": "approvals:reject",
    "book plan": "book_plan:plan",
    "book run": "book:run",
    "book resume": "book:resume",
    "book list": "book:list_runs",
    "readings": "readings:readings",
    "agents run": "agents:run",
    "agents send": "agents:send",
    "agents list": "agents_list:list_agents",
    "agents log": "agents_list:log",
    "policy lint": "policy.lint:lint",
    "policy test": "policy.testing:test",
    "policy diff": "policy.diff:diff",
    "policy replay": "policy.replay:replay",
    "policy suggest": "policy.replay:suggest",
    "policy import": "policy.exchange:import_rules",
    "policy export": "policy.exchange:export",
    "policy schema": "policy.schema:schema",
}
_GROUPS = {
    "book": "Run runbooks: steps that survive a crash, and are undone after a failure.",
    "agents": "Run agents: automation that looks at the machine, decides, and then acts.",
    "policy": "Show what a policy lets through, and what an edit changes.",
}
# Whatever follows the program's name is the program's, even if it looks like an option of ours.
_TAKE_A_COMMAND = {"run", "map", "check", "submit"}


def command_line(words: list[str]) -> Any:
    """The parser for these arguments."""
    named = [name for name in (" ".join(words[:2]), *words[:1]) if name in _COMMANDS]
    return _parser(named[0] if named else None)


@cache
def _parser(only: str | None) -> Any:
    app = typer.Typer(rich_markup_mode=None, context_settings=_SETTINGS)
    app.callback(invoke_without_command=True)(_reach)
    groups = {"": app}
    for name in [only] if only else _COMMANDS:
        group, _, last = name.rpartition(" ")
        if group not in groups:
            groups[group] = typer.Typer(rich_markup_mode=None, help=_GROUPS[group])
            app.add_typer(groups[group], name=group)
        module, function = _COMMANDS[name].split(":")
        command = getattr(import_module(f"reach_sandbox.cli.{module}"), function)
        settings = {"allow_interspersed_args": name not in _TAKE_A_COMMAND}
        groups[group].command(last, context_settings=settings)(command)
    return typer.main.get_command(app)


def _reach(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Run commands through policy, in a sandbox, at most once."""
    if version:
        from importlib import metadata

        print("reach", metadata.version("reach-sandbox"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())
