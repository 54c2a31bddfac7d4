"""The table of commands. Each is imported only when it is called, or listed in help."""

from collections.abc import Callable
from importlib import import_module

COMMANDS = {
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
    "ask": "ask:ask",
    "mcp": "mcp:mcp",
    "hook install": "hook_install:install",
    "hook claude": "hook:claude",
    "hook codex": "hook:codex",
    "hook gemini": "hook:gemini",
    "hook run": "hook_run:run",
    "fleet init": "fleet_setup:init",
    "fleet worker": "fleet_setup:worker",
    "fleet run": "fleet:run",
    "fleet batch": "fleet:batch",
    "fleet status": "fleet:status",
    "policy lint": "policy.lint:lint",
    "policy test": "policy.testing:test",
    "policy diff": "policy.diff:diff",
    "policy replay": "policy.replay:replay",
    "policy suggest": "policy.replay:suggest",
    "policy import": "policy.exchange:import_rules",
    "policy export": "policy.exchange:export",
    "policy schema": "policy.schema:schema",
}
GROUPS = {
    "book": "Run runbooks: steps that survive a crash, and are undone after a failure.",
    "agents": "Run agents: automation that looks at the machine, decides, and then acts.",
    "fleet": "Run the same requests on many hosts, each under its own policy.",
    "hook": "Put the commands of Claude Code, Codex and Gemini CLI through policy and sandbox.",
    "policy": "Show what a policy lets through, and what an edit changes.",
}
# Whatever follows the program's name is the program's, even if it looks like an option of ours.
TAKE_A_COMMAND = {"run", "map", "check", "submit", "fleet run"}


def named_by(words: list[str]) -> str | None:
    return next((name for name in (" ".join(words[:2]), *words[:1]) if name in COMMANDS), None)


def function_of(name: str) -> Callable[..., int]:
    module, function = COMMANDS[name].split(":")
    command: Callable[..., int] = getattr(import_module(f"reach_sandbox.cli.{module}"), function)
    return command
