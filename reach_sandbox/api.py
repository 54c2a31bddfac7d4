"""The Python interface."""

import atexit
import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from concurrent.futures import wait
from types import TracebackType
from typing import Any, Self, Unpack, cast
lazy import asyncio  # slow to import, and already there for whoever awaits this

from msgspec import structs

from reach_sandbox.batch import Keys
from reach_sandbox.caller import Caller, PathLike
from reach_sandbox.coordinator import MAX_QUEUED, Coordinator
from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.job import Job
from reach_sandbox.keywords import Access, Options, SingleOptions, make_request
from reach_sandbox.options import Duration, Words, as_command, spool
from reach_sandbox.policy.model import Decision
from reach_sandbox.policy.rules import Policy
from reach_sandbox.pool.workers import IDLE_LIFE
from reach_sandbox.questions import Approver, Asker
from reach_sandbox.request import Request
from reach_sandbox.result import Result, Status
from reach_sandbox.state import State
from reach_sandbox.stream import Numbered, Stream
from reach_sandbox.units import parse_duration
lazy from reach_sandbox.adapters.adapter import AdapterResult
lazy from reach_sandbox.adapters.load import Adapters, by_name
lazy from reach_sandbox.preview.review import Preview


class Reach:
    """Runs commands through policy, in a sandbox, on the record. Safe to share between threads.

    A `str` is a shell line. A list is a program and its arguments, which no shell reads.
    A refused or failed command is a result, not an exception.
    """

    def __init__(
        self,
        policy: PathLike | Policy | None = None,
        workspace: PathLike | None = None,
        workers: int | None = None,
        *,
        state_dir: PathLike | None = None,
        approver: Approver | None = None,
        max_queued: int = MAX_QUEUED,
        idle_life: Duration = IDLE_LIFE,
        environ: Mapping[str, str] = os.environ,
        adapters: Adapters = (),
        before: Callable[[str, dict[str, Any]], object] | None = None,
        after: Callable[[str, dict[str, Any], AdapterResult], object] | None = None,
    ) -> None:
        if max_queued < 0:
            raise ReachError("max_queued cannot be negative")
        self.state = State.find(environ) if state_dir is None else State(state_dir)
        given = adapters if isinstance(adapters, str) else list(adapters)
        self.adapters = by_name(given) if given else {}
        self._before, self._after = before, after
        files = (os.path.abspath(each) for each in given if isinstance(each, str | os.PathLike))
        self.caller = Caller(policy, workspace, self.state, environ, kept=tuple(files))
        self._asker = Asker(self.caller, self.state, approver) if approver else None
        self._pool_settings = (workers, max_queued, parse_duration(idle_life))
        self._started: Coordinator | None = None
        self._closed = False
        self._lock = threading.Lock()
        self._pid = os.getpid()

    def check(
        self,
        command: Words,
        *,
        cwd: PathLike | None = None,
        env: Mapping[str, str] | None = None,
        **access: Unpack[Access],
    ) -> Decision:
        """What would be decided. Nothing runs, and nothing is recorded."""
        options = cast(SingleOptions, {"cwd": cwd, "env": env, **access})
        request = make_request(command, options if cwd is not None or env or access else {})
        return self.caller.decide(request, self.caller.directory(request))

    def submit(self, command: Words | Request, **options: Unpack[SingleOptions]) -> Job:
        """Returns a `concurrent.futures.Future`. Waits while the queue is full."""
        return self._start(make_request(command, options), options.get("input"))

    def _start(self, request: Request, data: str | bytes | None) -> Job:
        coordinator = self._coordinator()
        if not data:
            return self._submit(coordinator, request)
        file, spooled = spool([os.fsencode(data)], self.state)
        job = self._submit(coordinator, structs.replace(request, input=spooled))
        job.add_done_callback(lambda _: file.close())
        return job

    def _submit(self, coordinator: Coordinator, request: Request) -> Job:
        if self._asker:
            (request,) = self._asker.ask([request])
        return coordinator.submit(self.caller, request)

    def run(self, command: Words | Request, **options: Unpack[SingleOptions]) -> Result:
        self._refuse_in_callback()
        return _await(self.submit(command, **options))

    def preview(self, command: Words, **options: Unpack[SingleOptions]) -> Preview:
        """Run it on a copy-on-write view of the workspace, to apply or discard afterwards."""
        self._refuse_in_callback()
        request = structs.replace(make_request(command, options), preview=True)
        job = self._start(request, options.get("input"))
        try:
            _await(job)
        except BaseException:
            if job.view:
                job.view.release()  # the next sweep removes it
            raise
        return Preview(job, self.state, self._asker.approves if self._asker else None)

    async def arun(self, command: Words | Request, **options: Unpack[SingleOptions]) -> Result:
        """Cancelling it stops the job, and returns once the job is dead."""

        submitting = asyncio.ensure_future(asyncio.to_thread(self.submit, command, **options))
        try:
            return await asyncio.shield(asyncio.wrap_future(await asyncio.shield(submitting)))
        except asyncio.CancelledError:
            # By a callback, since anyio cancels each further await too.
            submitting.add_done_callback(_stop_when_submitted)
            await asyncio.shield(asyncio.wrap_future(await asyncio.shield(submitting)))
            raise

    async def execute(self, name: str, /, dry_run: bool = False, **params: Any) -> AdapterResult:
        """Run an adapter. An unknown name or a bad value comes back as an error result."""
        if (adapter := self.adapters.get(name)) is None:
            cause, hint = f"no adapter is named {name!r}", suggestion(name, self.adapters)
            return AdapterResult(command=(name,), status=Status.ERROR, reason=cause, hint=hint)
        if self._before and await _settled(self._before(name, params)) is False:
            return AdapterResult(command=(name,), status=Status.SKIPPED, reason="before() said no")
        request = structs.replace(adapter.request(params), dry_run=dry_run)
        result = adapter.finish(await self.arun(request))
        if self._after:
            await _settled(self._after(name, params, result))
        return result

    def map(
        self, commands: Iterable[Words], *, name: str | None = None, **options: Unpack[Options]
    ) -> list[Result]:
        """Results in the order of `commands`. With a `name`, each runs at most once."""
        return [result for _, result in sorted(self.stream(commands, name=name, **options))]

    def stream(
        self, commands: Iterable[Words], *, name: str | None = None, **options: Unpack[Options]
    ) -> Iterator[Numbered]:
        """Positions and results as they finish, in bounded memory. Leaving early stops the rest."""
        self._refuse_in_callback()
        if isinstance(commands, str):
            raise TypeError("commands must be a list of commands, not one string")
        if single := options.keys() & {"key", "input"}:
            raise TypeError(f"{single.pop()!r} is for one command, not for many")
        template = make_request("true", cast(SingleOptions, options))
        each = (structs.replace(template, command=as_command(words)) for words in commands)
        requests: Iterator[Request] = map(Keys(name, self.caller.directory).give, each)
        if self._asker:
            requests = self._asker.ask_lazily(requests)
        for burst in Stream(self._coordinator(), self.caller, requests):
            yield from burst

    def close(self, stop: bool = False) -> None:
        """Wait for the jobs, or with `stop` end them. Then end the workers."""
        self._refuse_in_callback()
        with self._lock:
            self._closed = True
        atexit.unregister(self.close)
        if self._started and self._pid == os.getpid():
            if stop:
                self._started.stop()
            try:
                self._started.close()
            except KeyboardInterrupt:
                self._started.stop(at_once=stop)
                self._started.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close(stop=error is not None)

    def _coordinator(self) -> Coordinator:
        """Started on first use, so that `check` needs neither workers nor a ledger."""
        if self._pid != os.getpid():
            raise ReachError("a Reach does not survive a fork", "make a new one in the child")
        with self._lock:
            if self._closed:
                raise ReachError("this Reach is closed")
            if self._started is None:
                self._started = Coordinator(self.state, *self._pool_settings)
                atexit.register(self.close)
            return self._started

    def _refuse_in_callback(self) -> None:
        if self._started and self._started.in_loop:
            raise ReachError("a future's callback cannot wait for a job", "use submit() there")


def _stop_when_submitted(submitting: asyncio.Future[Job]) -> None:
    if submitting.exception() is None:
        submitting.result().stop()


async def _settled(value: object) -> object:
    return await value if isinstance(value, Awaitable) else value


def _await(job: Job) -> Result:
    try:
        return job.result()
    except BaseException:  # Ctrl-C, as a rule
        job.stop()
        wait([job])
        raise
