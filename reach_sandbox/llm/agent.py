"""The Python interface to a model that works on a task."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing

from reach_sandbox.adapters.load import Adapters
from reach_sandbox.api import Reach
from reach_sandbox.caller import PathLike
from reach_sandbox.errors import ReachError
from reach_sandbox.llm.loop import Loop
from reach_sandbox.llm.memory import Memory
from reach_sandbox.llm.models import KEY_VARIABLES, Model, model_named
from reach_sandbox.llm.record import AgentResult, Step
from reach_sandbox.llm.transcript import Transcript
from reach_sandbox.policy.load import load_readonly
from reach_sandbox.questions import Approver

WHOLE_INPUT = 100_000
CONTEXT = 200_000
_SHORTEST_KEY = 8


class Agent:
    """Read-only unless a `policy` is named."""

    def __init__(
        self,
        llm: Model | str,
        tools: Adapters = (),
        max_turns: int = 25,
        *,
        policy: PathLike | None = None,
        workspace: PathLike | None = None,
        approver: Approver | None = None,
        ask_user: Callable[[str], str] | None = None,
        on_step: Callable[[Step], None] = lambda step: None,
        memory: bool = True,
        context: int = CONTEXT,
        environ: Mapping[str, str] = os.environ,
    ) -> None:
        if max_turns < 1:
            raise ReachError("max_turns must be at least 1")
        self._model = model_named(llm) if isinstance(llm, str) else llm
        self._tools, self._policy, self._workspace = list(tools), policy, workspace
        self._approver, self._ask_user, self._on_step = approver, ask_user, on_step
        self._max_turns, self._has_memory, self._context = max_turns, memory, context
        self._environ = environ

    def run(self, task: str, input: str | bytes | Iterable[bytes] = ()) -> AgentResult:
        if not task.strip():
            raise ReachError("the task is empty")
        environ = _without_keys(self._environ, self._model.api_key or "")
        policy = load_readonly(environ) if self._policy is None else self._policy
        settings = {"adapters": self._tools, "approver": self._approver, "environ": environ}
        with Reach(policy, self._workspace, 1, **settings) as reach:  # type: ignore[arg-type]
            memory = Memory(reach.state, reach.caller.key_space) if self._has_memory else None
            loop = Loop(self._model, reach, memory, self._ask_user, self._on_step)
            with closing(loop.toolbox.shelf) as shelf:
                chunks = [os.fsencode(input)] if isinstance(input, str | bytes) else input
                data = shelf.show(chunks, min(WHOLE_INPUT, self._context // 2))
                notes = memory.recall() if memory else []
                transcript = Transcript(reach.caller, task, data, notes, self._context)
                return loop.run(transcript, self._max_turns)


def _without_keys(environ: Mapping[str, str], key: str) -> dict[str, str]:
    """What the caller does not have, no rule and no yes can give to a job."""
    return {
        name: value
        for name, value in environ.items()
        if name not in KEY_VARIABLES and not (len(key) >= _SHORTEST_KEY and key in value)
    }
