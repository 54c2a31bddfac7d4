"""Puts an `ask` to the person at an MCP client. The model never sees the question."""

import os
from contextlib import suppress
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from msgspec import structs

from reach_sandbox.api import Reach
from reach_sandbox.display import visible
from reach_sandbox.policy.model import Risk
from reach_sandbox.questions import Asker, Question
from reach_sandbox.request import Request
from reach_sandbox.wording import describe_question

ANSWER_WITHIN = 3600
_MOST_OPEN = 256
_FIELD = "approve"


class Elicitation:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        self._open: dict[str, tuple[Request, Question, Request]] = {}
        """By a token that counts once: the request, its question, and the request after a yes."""

    async def answered(
        self,
        context: ServerRequestContext[Any],
        call: types.CallToolRequestParams,
        request: Request,
    ) -> Request | types.InputRequiredResult:
        """Since 2026, a question ends the call, and the client calls again with the answer."""
        answer: object = (call.input_responses or {}).get(_FIELD)
        asked, question, approved = self._open.pop(call.request_state or "", (None, None, request))
        if asked != request or question is None:
            question, approved = self._question(request)
            if question is None or not _can_ask(context):
                return request
            answer, form = None, _form(question)
            if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return self._put(form, (request, question, approved))
            with suppress(MCPError):
                ask = context.session.elicit_form
                answer = await ask(form.message, form.requested_schema, context.request_id)
        return approved if _is_yes(answer, question) else structs.replace(request, declined=True)

    def _question(self, request: Request) -> tuple[Question | None, Request]:
        """The yes is bound to things as they are now, before anyone is asked."""
        heard: list[Question] = []

        def note(question: Question) -> bool:
            heard.append(structs.replace(question, always=""))
            return True

        (approved,) = Asker(self._reach.caller, self._reach.state, note, ANSWER_WITHIN).ask(
            [request]
        )
        return next(iter(heard), None), approved

    def _put(
        self, form: types.ElicitRequestFormParams, case: tuple[Request, Question, Request]
    ) -> types.InputRequiredResult:
        if len(self._open) >= _MOST_OPEN:
            del self._open[next(iter(self._open))]
        self._open[token := os.urandom(16).hex()] = case
        requests: types.InputRequests = {_FIELD: types.ElicitRequest(params=form)}
        return types.InputRequiredResult(input_requests=requests, request_state=token)


def _can_ask(context: ServerRequestContext[Any]) -> bool:
    able = context.session.client_capabilities
    offer = able.elicitation if able else None
    return offer is not None and (offer.form is not None or offer.url is None)


def _form(question: Question) -> types.ElicitRequestFormParams:
    field: dict[str, object] = {"type": "boolean", "title": "Run it", "default": False}
    if question.risk is Risk.CRITICAL:
        field = {"type": "string", "title": f"To run it, type {visible(question.target)}"}
    return types.ElicitRequestFormParams(
        message="\n".join(map(visible, describe_question(question, None))),
        requested_schema={"type": "object", "properties": {_FIELD: field}, "required": [_FIELD]},
    )


def _is_yes(answer: object, question: Question) -> bool:
    if not isinstance(answer, types.ElicitResult) or answer.action != "accept":
        return False
    given = (answer.content or {}).get(_FIELD)
    return given == visible(question.target) if question.risk is Risk.CRITICAL else given is True
