"""`reach agents list` and `log`"""

import time
from contextlib import closing
from typing import Annotated, Any

from msgspec import to_builtins

from reach_sandbox.agents.locate import installed_plugins
from reach_sandbox.agents.model import Agent, Setting, full_name
from reach_sandbox.agents.record import TROUBLE
from reach_sandbox.agents.registry import Roster
from reach_sandbox.agents.store import Store
from reach_sandbox.cli.agents import ChoiceFlags, ConfigFile, describe
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import Json, with_flags
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.runbooks.run_lock import is_live
from reach_sandbox.units import format_duration

_HEADINGS = ("AGENT", "VERSION", "TASK", "STATUS", "MAIL", "HANDLED", "MEAN", "LONGEST", "LAST")


@with_flags
def list_agents(
    flags: ChoiceFlags,
    origins: Annotated[
        bool, Option("--origins", help="Show each value, and where it comes from.")
    ] = False,
    plugins: Annotated[bool, Option("--plugins", help="Show the installed plug-ins.")] = False,
    json: Json = False,
) -> int:
    """Show each agent's state, mailbox and handling times."""
    if plugins:
        for plugin in installed_plugins():
            line = f"{plugin.distribution}/{plugin.name}  {plugin.version}  {plugin.entry}"
            say_json(plugin._asdict()) if json else say(line)
        return 0
    roster = flags.roster()
    agents = list(filter(flags.choice().names, roster.config.agents))
    if origins:
        _show_origins(None, roster.config.settings, json)
        for agent in agents:
            _show_origins(agent, agent.settings, json)
        return 0
    with closing(Store(ambient().state, roster.config.identity)) as store:
        rows = [_row(agent, roster, store) for agent in agents]
    if json:
        for row in rows:
            say_json(row)
    else:
        _show_table([_HEADINGS, *map(_cells, rows)])
    return 0


def log(
    agent: Annotated[str | None, Argument(metavar="[AGENT]", help="Of one agent.")] = None,
    config: ConfigFile = None,
    count: Annotated[int, Option("-n", metavar="N", min=1, max=10**6, help="How many.")] = 20,
    json: Json = False,
) -> int:
    """Show the latest turns, and the messages that wait."""
    roster = ChoiceFlags(config).roster()
    with closing(Store(ambient().state, roster.config.identity)) as store:
        turns = store.latest(agent and full_name(agent), count)
    if agent and not turns:
        roster.addressee(full_name(agent))
    for turn in turns:
        if json:
            say_json(turn.to_dict())
        else:
            arrived = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(turn.arrived))
            evidence = turn.run or " ".join(map(str, turn.jobs[-5:]))
            say(f"{arrived}  {describe(turn)}" + f"  [{evidence}]" * bool(evidence))
    return 0


def _row(agent: Agent, roster: Roster, store: Store) -> dict[str, Any]:
    name, standing = agent.name, store.standing(agent.name)
    status = "error" if standing.outcome in TROUBLE else "idle"
    if roster.in_force.get(name) is not agent:
        status = "unused" if agent.enabled else "disabled"
    elif store.in_progress(name):
        status = "processing" if is_live(ambient().state, roster.config.space, name) else "error"
    fields = ("name", "namespace", "description", "task", "target", "strategy", "dependencies")
    return {
        **{field: getattr(agent, field) for field in fields},
        "version": str(agent.version),
        "status": status,
        "mailbox": store.waiting(name),
        "cooldown_left_s": standing.cooldown_left(agent.cooldown, time.time()),
        "memory": store.memory(name),
        **to_builtins(standing),
    }


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    task = " ".join(filter(None, (row["task"], row["target"], row["strategy"])))
    known = (row["name"], row["version"], task, row["status"])
    if row["status"] in ("unused", "disabled"):
        return (*known, "", "", "", "", "")
    times = map(format_duration, (row["total_s"] / (row["handled"] or 1), row["longest_s"]))
    last = ": ".join(filter(None, (row["outcome"], row["reason"])))
    return (*known, str(row["mailbox"]), str(row["handled"]), *times, last)


def _show_table(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def _show_origins(agent: Agent | None, settings: dict[str, Setting], as_json: bool) -> None:
    if agent and not as_json:
        say(f"{agent.name}:")
    for key, (value, origin) in settings.items():
        if as_json:
            say_json({"agent": agent and agent.name, "key": key, "value": value, "origin": origin})
        else:
            say(f"{'  ' * bool(agent)}{key}: {value}  ({origin})")
