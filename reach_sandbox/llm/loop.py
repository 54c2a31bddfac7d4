"""Turn after turn, until the model finishes or is seen to be stuck."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from msgspec import structs

from reach_sandbox.api import Reach
from reach_sandbox.concealing import conceal
from reach_sandbox.display import shortened
from reach_sandbox.errors import ReachError
from reach_sandbox.llm.memory import Memory
from reach_sandbox.llm.models import Answer, Call, Exchange, Model, Reply
from reach_sandbox.llm.record import AgentResult, Ending, Step
from reach_sandbox.llm.tools import Tool, Toolbox, printable
from reach_sandbox.llm.transcript import Transcript
from reach_sandbox.runbooks.params import Param

STUCK_AT = 3
MAX_CALLS = 32

_AGAIN = "\n[You have made this call twice. Call finish with your answer, or do something else.]"
_NOTES = Param(type="list", default=[], description="Facts for later runs, each as 'topic: fact'")
_FINISH = Tool(
    "finish",
    "End the task.",
    {
        "answer": Param(description="The result, or why the task cannot be done"),
        "success": Param(type="bool", default=True),
    },
)
_ASK_USER = Tool(
    "ask_user",
    "Ask the user for something that only they know. An answer approves no command.",
    {"question": Param()},
)


class _OverError(Exception):
    def __init__(self, status: Ending, error: str | None = None, output: str = "") -> None:
        self.status, self.error, self.output = status, error, output


class Loop:
    def __init__(
        self,
        model: Model,
        reach: Reach,
        memory: Memory | None,
        ask_user: Callable[[str], str] | None,
        on_step: Callable[[Step], None],
    ) -> None:
        self._model, self._reach, self._memory = model, reach, memory
        self._ask_user, self._on_step = ask_user, on_step
        finish = _FINISH._replace(params={**_FINISH.params, "remember": _NOTES})
        others = (finish if memory else _FINISH, *[_ASK_USER] * bool(ask_user))
        self.toolbox = Toolbox(reach, others)
        self._result = AgentResult()
        self._calls: list[object] = []
        self._errors = defaultdict[str, set[int]](set)
        """The turns that met each since the last success: within one, the model cannot learn."""

    def run(self, transcript: Transcript, max_turns: int) -> AgentResult:
        result = self._result
        try:
            for result.turns in range(1, max_turns + 1):
                reply = self._next_reply(transcript)
                transcript.add(Exchange(reply, self._answers(reply)))
            result.error = f"it had not finished after {max_turns} turns"
        except _OverError as end:
            result.status, result.error, result.output = end.status, end.error, end.output
        except KeyboardInterrupt:
            result.status, result.error = Ending.CANCELLED, "stopped on request"
        return result

    def _next_reply(self, transcript: Transcript) -> Reply:
        tools = list(self.toolbox.tools.values())
        try:
            return self._model.reply(
                transcript.system, transcript.task, transcript.exchanges, tools
            )
        except Exception as error:  # an SDK passes on a malformed response as it is
            cause = f"{type(error).__name__}: {error}"
            if error.__cause__:  # "Connection error." alone would not tell what to mend
                cause += f" ({error.__cause__})"
            cause = conceal(cause, [self._model.api_key or "\0"])
            raise _OverError(Ending.MODEL_ERROR, shortened(cause)) from None

    def _answers(self, reply: Reply) -> list[Answer]:
        # The last call of a reply that was cut short may be the start of another command.
        flaw = "your reply was cut short: write less" if reply.is_cut_short else ""
        flaw = flaw or f"make at most {MAX_CALLS} calls at once" * (len(reply.calls) > MAX_CALLS)
        if reply.calls and not flaw:
            return [self._take(call, len(reply.calls) == 1) for call in reply.calls]
        if reply.text.strip() and not flaw:
            raise _OverError(Ending.COMPLETED, output=reply.text.strip())
        text = f"error: {flaw or 'your reply was empty'}"
        return [self._note(Step(self._result.turns, "", None, text, True))] * (
            len(reply.calls) or 1
        )

    def _take(self, call: Call, is_alone: bool) -> Answer:
        self._calls = [*self._calls[1 - STUCK_AT :], call[1:]]
        if call.arguments is not None and self._calls.count(call[1:]) == STUCK_AT:
            raise _OverError(Ending.REPEATED_CALL, f"it made one call {STUCK_AT} times in a row")
        step = Step(self._result.turns, call.name, call.arguments, "", False)
        try:
            if call.arguments is None:
                raise ReachError("the arguments are not a JSON object")
            step = self._perform(step, call.arguments, is_alone)
        except ReachError as error:
            step = structs.replace(step, output=printable(f"error: {error}"), is_error=True)
        answer = self._note(step)
        return answer._replace(text=answer.text + _AGAIN * (self._calls[-2:] == [call[1:]] * 2))

    def _perform(self, step: Step, arguments: dict[str, Any], is_alone: bool) -> Step:
        if step.tool == _FINISH.name:
            values = self.toolbox.values(step.tool, arguments)
            if not is_alone:
                raise ReachError("call finish by itself, once you have seen the other results")
            if self._memory:
                self._memory.keep(values["remember"])
            if values["success"]:
                raise _OverError(Ending.COMPLETED, output=values["answer"])
            raise _OverError(Ending.GAVE_UP, "the model could not do the task", values["answer"])
        if step.tool == _ASK_USER.name and self._ask_user:
            answer = self._ask_user(self.toolbox.values(step.tool, arguments)["question"])
            return structs.replace(step, output=printable(answer) or "(no answer)")
        request = self.toolbox.request(step.tool, arguments)
        result, text = self.toolbox.tell(step.tool, self._reach.run(request))
        return structs.replace(step, output=text, is_error=not result.ok, result=result)

    def _note(self, step: Step) -> Answer:
        self._result.steps.append(step)
        self._on_step(step)
        if not step.is_error:
            self._errors.clear()
        elif step.output != "exit code 1":  # which is how grep and test say no
            self._errors[step.output].add(step.turn)
            if len(self._errors[step.output]) == STUCK_AT:
                again = f"it met one error {STUCK_AT} times: {shortened(step.output, 300)}"
                raise _OverError(Ending.REPEATED_ERROR, again)
        return Answer(step.output, step.is_error)
