"""Answers an agent's process. That is sandboxed code, so nothing that it says is trusted."""

import json
import os
import select
import threading
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack, suppress
from typing import Any, cast

from msgspec import structs

from reach_sandbox.agents import protocol
from reach_sandbox.agents.desk import Desk
from reach_sandbox.agents.link import MAX_LINE
from reach_sandbox.display import shortened, spelled
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.keywords import SingleOptions, make_request
from reach_sandbox.options import spool
from reach_sandbox.policy.grants import NOTHING
from reach_sandbox.readings import sensors
from reach_sandbox.request import Input, Request
from reach_sandbox.result import Result
from reach_sandbox.runbooks import binding
from reach_sandbox.runbooks.actions import why

_LOOK_EVERY = 0.25


class Conversation:
    def __init__(self, desk: Desk, may_execute: bool) -> None:
        self._desk, self._may_execute = desk, may_execute
        self.ending: protocol.End | None = None
        self.has_hung = self.overflowed = False
        self._alarm: threading.Timer | None = None
        self._ear = select.poll()

    def hold(self, request: Request) -> Result:
        self._needs = request.needs
        (its_input, replies), (requests, its_output) = os.pipe(), os.pipe()
        with ExitStack() as stack:
            heard = stack.enter_context(open(requests, "rb"))
            stack.callback(os.close, replies)
            self._ear.register(heard, select.POLLIN)
            its_ends = stack.enter_context(ExitStack())
            for fd in (its_input, its_output, nowhere := os.open(os.devnull, os.O_WRONLY)):
                its_ends.callback(os.close, fd)
            streams = {"input": Input(its_input), "sinks": (its_output, nowhere)}
            self._job = job = self._desk.submit(structs.replace(request, **streams))
            close_its_ends = its_ends.pop_all().close
            job.add_done_callback(lambda _: close_its_ends())
            self._set_alarm()
            try:
                _write(replies, self._briefing())
                while (line := heard.readline(MAX_LINE)).endswith(b"\n"):
                    _write(replies, self._reply(line))
                self.overflowed = len(line) == MAX_LINE
            finally:
                self._clear_alarm()
                job.stop(at_once=True)  # it is dead already, unless it has said too much
                result = self._desk.result_of(job)
        return result

    def _set_alarm(self) -> None:
        if not self._desk.has_acted:
            self._alarm = threading.Timer(self._desk.agent.probe_timeout, self._give_up)
            self._alarm.start()

    def _clear_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def _give_up(self) -> None:
        self.has_hung = True
        self._job.stop(at_once=True)

    def _briefing(self) -> dict[str, object]:
        agent, message = self._desk.agent, self._desk.turn.message
        return {
            "name": agent.name,
            "config": agent.config,
            "memory": self._desk.store.memory(agent.name),
            "message": message and structs.asdict(message),
        }

    def _reply(self, line: bytes) -> dict[str, object]:
        try:
            return {"value": self._answer(protocol.decode(line))}
        except ReachError as error:
            return {"error": (error.message, error.hint)}
        except (ValueError, TypeError, AttributeError) as error:
            return {"error": (f"a wrong argument: {error}",)}

    def _answer(self, said: protocol.Said) -> object:
        desk = self._desk
        match said:
            case protocol.Remember(memory):
                with desk.store.database.transaction(durable=False):
                    desk.store.keep(desk.agent.name, "memory", memory)
            case protocol.Sensed(state):
                desk.turn.state = state
                return self._may_execute
            case protocol.Executing():
                desk.has_acted = True
                self._clear_alarm()
            case protocol.Upstream(name):
                return desk.upstream(name)
            case protocol.Read(name, path, over):
                return self._read(sensors.Wish.of(name, path, over))
            case protocol.Emit(event, data, priority):
                desk.emit(event, data, priority)
            case protocol.Send(agent, data, priority):
                desk.send(agent, data, priority)
            case protocol.Run(command, options):
                return self._run(command, options)
            case protocol.End():
                self.ending = said
                self._clear_alarm()
        return None

    def _read(self, wish: sensors.Wish) -> object:
        if wish.window:  # waiting for that is not hanging
            self._clear_alarm()

        def given_up() -> bool:
            return self._job.done() or self._desk.stopping.is_set()

        reading = sensors.read([wish], self._job.intent.cwd, given_up)[wish]
        if wish.window:
            self._set_alarm()
        return reading.to_dict()

    def _run(self, command: str | list[str], options: dict[str, Any]) -> object:
        if options.keys() & {"yes", "yes_critical"}:
            raise ReachError("an agent cannot approve its own command")
        options["cwd"] = os.path.join(self._job.intent.cwd, options.get("cwd") or "")
        request = make_request(command, cast(SingleOptions, options))
        # --yes gives only the access that the file asks for, never what the code thinks of.
        is_foreseen = binding.beyond(request.needs, self._needs) == NOTHING
        with ExitStack() as stack:
            if text := options.get("input"):
                file, spooled = spool([os.fsencode(text)], self._desk.host.coordinator.state)
                stack.enter_context(file)
                request = structs.replace(request, input=spooled)
            job = self._desk.submit(request, is_foreseen)
            self._see_out(job)
            result = self._desk.result_of(job)
        trouble = "" if result.ok else f"{shortened(spelled(result.command), 200)}: {why(result)}"
        return {**result.to_dict(), "ok": result.ok, "trouble": trouble}

    def _see_out(self, job: Job) -> None:
        """An agent that speaks before its reply has stopped waiting, as at its timeout."""
        while job not in wait([job, self._job], _LOOK_EVERY, FIRST_COMPLETED).done:
            if self._job.done() or self._ear.poll(0):
                job.stop()
                return


def _write(fd: int, reply: object) -> None:
    with suppress(BrokenPipeError), open(fd, "wb", closefd=False) as pipe:
        pipe.write(json.dumps(reply).encode() + b"\n")
