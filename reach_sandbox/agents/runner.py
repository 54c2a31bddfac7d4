"""`reach-agent MODULE:CLASS PATH`: one turn of one agent, as a job."""

import _signal  # type: ignore[import-not-found]
import os
import sys
from importlib import import_module
from types import CoroutineType, ModuleType, SimpleNamespace
lazy import asyncio
lazy from typing import Any

from reach_sandbox.agents.base import BaseAgent
from reach_sandbox.agents.link import Link
from reach_sandbox.errors import ReachError


def main() -> None:
    if len(sys.argv) != 3 or os.isatty(0):
        sys.exit("reach-agent is started by: reach agents run")
    sys.dont_write_bytecode = True
    link = Link()
    _signal.signal(_signal.SIGTERM, _leave)
    try:
        try:
            outcome, result = _take_turn(_make_agent(link, *sys.argv[1:]), link)
        finally:
            link.save_memory()
        link.ask("End", outcome=outcome, result=result)
    except ReachError as error:
        link.ask("End", outcome="failed", reason=error.message, hint=error.hint)
    except Exception as error:
        sys.excepthook(*sys.exc_info())
        link.ask("End", outcome="failed", reason=f"{type(error).__name__}: {error}"[:2000])
    finally:
        sys.stdout.flush()
    os._exit(0)  # a thread that the agent left behind must not hold up the turn


def _leave(number: int, _: object) -> None:
    """By an exception, so that the agent can tidy up."""
    sys.exit(128 + number)


def _take_turn(agent: BaseAgent, link: Link) -> tuple[str, object]:
    if not _awaited(agent.is_healthy()):
        return "unhealthy", None
    state = _awaited(agent.get_state())
    if not link.ask("Sensed", state=state):
        return "cooling_down", None
    message, handle = agent.message, getattr(agent, "handle_message", None)
    is_letter = handle and message and message.event is None
    if not (is_letter or _awaited(agent.should_execute(state))):
        return "skipped", None
    link.ask("Executing")
    result = _awaited(handle(message) if handle and is_letter else agent.execute(state))
    if result is False:
        raise ReachError("it returned False")
    return "executed", result


def _awaited(value: Any) -> Any:
    if isinstance(value, CoroutineType):
        return asyncio.run(value)
    return value


def _make_agent(link: Link, entry: str, home: str) -> BaseAgent:
    module, _, name = entry.partition(":")
    if os.path.dirname(home) not in map(os.path.realpath, sys.path):
        _load_top(module.partition(".")[0], home)
    kind = getattr(import_module(module), name, None)
    if not (isinstance(kind, type) and issubclass(kind, BaseAgent)):
        raise ReachError(f"{module} has no subclass of BaseAgent named {name}")
    agent, briefing = kind.__new__(kind), link.briefing
    agent._link = link
    agent.name, agent.config = briefing["name"], briefing["config"]
    agent.message = briefing["message"] and SimpleNamespace(**briefing["message"])
    kind.__init__(agent, **agent.config)
    return agent


def _load_top(name: str, home: str) -> None:
    """Its directory stays off the import path, since other jobs may leave files there."""
    module, file = ModuleType(name), home
    sys.modules[name] = module
    if os.path.isdir(home):
        module.__path__, module.__package__, file = [home], name, f"{home}/__init__.py"
    if os.path.exists(file):
        module.__file__ = file
        with open(file, "rb") as source:
            exec(compile(source.read(), file, "exec", dont_inherit=True), vars(module))
