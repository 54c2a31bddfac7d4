"""`reach agents run` and `send`"""

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import Annotated

from msgspec import structs

from reach_sandbox.agents.load import find_config, load_config
from reach_sandbox.agents.load_values import parse_version
from reach_sandbox.agents.model import Setting, full_name
from reach_sandbox.agents.protocol import parse_data
from reach_sandbox.agents.record import TROUBLE, Message, Outcome, Turn
from reach_sandbox.agents.registry import Choice, Roster
from reach_sandbox.agents.store import Store
from reach_sandbox.cli import exits
from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import SessionFlags, with_flags
from reach_sandbox.cli.parameters import Argument, Option
from reach_sandbox.cli.printing import complain, copy_output, flush, say, say_json
from reach_sandbox.errors import ReachError
from reach_sandbox.result import Result
from reach_sandbox.slots import parse_interval
from reach_sandbox.units import format_duration
lazy from reach_sandbox.agents.crew import Crew
lazy from reach_sandbox.agents.duty import Agents
lazy from reach_sandbox.cli.serve import host_for
lazy from reach_sandbox.cli.session import open_session
lazy from reach_sandbox.runbooks.engine import Host
lazy from reach_sandbox.service.loop import Duty, Service

ConfigFile = Annotated[str | None, Option("--config", metavar="FILE", help="The agents file.")]


@dataclass(frozen=True)
class ChoiceFlags:
    config: ConfigFile = None
    task: Annotated[str | None, Option(metavar="NAME", help="A task, or one agent.")] = None
    target: Annotated[str | None, Option(metavar="NAME", help="Those with this target.")] = None
    strategy: Annotated[str | None, Option(metavar="NAME", help="Those with this strategy.")] = None
    pin: Annotated[
        list[str] | None, Option(metavar="AGENT=VERSION", help="Use this version of an agent.")
    ] = None
    interval: Annotated[
        str | None, Option(metavar="TIME", help="Between a daemon's ticks. Default: 5m.")
    ] = None

    def choice(self) -> Choice:
        written = (each.partition("=") for each in self.pin or ())
        pins = {full_name(name): parse_version(version) for name, _, version in written}
        return Choice(self.task, self.target, self.strategy, pins)

    def roster(self) -> Roster:
        config, choice = load_config(find_config(self.config, ambient().environ)), self.choice()
        settings = dict(config.settings)
        for name, version in choice.pins.items():
            settings[f"pins.{name}"] = Setting(str(version), "--pin")
        if self.interval is not None:
            config = structs.replace(config, interval=parse_interval(self.interval))
            settings["interval"] = Setting(self.interval, "--interval")
        return Roster(structs.replace(config, settings=settings), choice, os.uname().nodename)


@dataclass(frozen=True)
class AgentFlags(SessionFlags, ChoiceFlags):
    pass


@with_flags
def run(
    flags: AgentFlags,
    daemon: Annotated[bool, Option("--daemon", help="Go on, with a tick each interval.")] = False,
) -> int:
    """Give each agent a turn, and handle the messages that follow."""
    if flags.interval is not None and not daemon:
        raise ReachError("--interval needs --daemon")
    return _keep_running(flags) if daemon else _run_once(flags)


def send(
    agent: Annotated[str, Argument(metavar="AGENT")],
    data: Annotated[str, Argument(metavar="[JSON]", show_default=False)] = "null",
    config: ConfigFile = None,
    priority: Annotated[int, Option(metavar="N", help="Higher goes first.")] = 0,
) -> int:
    """Put a message in an agent's mailbox."""
    roster = ChoiceFlags(config).roster()
    name = roster.addressee(full_name(agent)).name
    message = Message(data=parse_data(data), priority=priority)
    with (
        closing(Store(ambient().state, roster.config.identity)) as store,
        store.database.transaction(durable=True),
    ):
        store.check_delivery(name, message)
        store.post(name, message)
    return 0


def agents_duty(service: Service, choice: ChoiceFlags, flags: SessionFlags) -> Duty:
    make_host, report = partial(host_for, service, flags), partial(_report, flags.json)
    return Agents(service, lambda: choice.roster().decided(), make_host, report)


def _keep_running(flags: AgentFlags) -> int:
    here = ambient()
    service = Service(here.state, partial(here.caller, flags.policy, flags.workspace), complain)
    try:
        service.duties.append(agents_duty(service, flags, flags))
    except BaseException:
        service.close()
        raise
    service.run("the agents are running")
    return 0


def _run_once(flags: AgentFlags) -> int:
    roster, outcomes, bell = flags.roster().decided(), set[Outcome](), SimpleQueue[None]()

    def report(turn: Turn, result: Result | None) -> None:
        outcomes.add(turn.outcome)
        _report(flags.json, turn, result)

    with open_session(flags, None) as session, session.approver() as approver:
        coordinator, caller = session.coordinator, session.caller.keeping(roster.config.files)
        host = Host(coordinator, caller, flags.consent(), approver, session.approval_life)
        crew = Crew(coordinator.state, roster, lambda: host, report, partial(bell.put, None))
        session.on_stop = crew.stop
        session.catch_signals()
        with closing(crew):
            crew.tick(agent for agent in roster.chosen if agent.ticks)
            while (pause := crew.tend()) is not None or not crew.is_idle:
                with suppress(Empty):
                    bell.get(timeout=pause)
    if not outcomes and not session.signalled:
        complain("no agent had a tick or a message to take")
    if session.signalled:
        return 128 + session.signalled
    if outcomes & TROUBLE:
        return exits.NOT_ALL_WELL
    return exits.TRY_AGAIN if Outcome.BUSY in outcomes else 0


def _report(as_json: bool, turn: Turn, result: Result | None) -> None:
    if as_json:
        say_json(turn.to_dict())
    else:
        if result:
            copy_output(result)
        say(describe(turn))
        for line in turn.hint.splitlines():
            say(f"  {line}")
    flush()


def describe(turn: Turn) -> str:
    line = f"{turn.agent}: {turn.outcome}"
    if message := turn.message:
        line += f" on {message.event or 'a message'}"
        if message.sender:
            line += f" from {message.sender}"
    if turn.duration_s:
        line += f" in {format_duration(turn.duration_s)}"
    return f"{line}: {turn.reason}" if turn.reason else line
