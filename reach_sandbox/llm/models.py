"""A conversation in no maker's form, and the two forms that their SDKs take."""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

lazy import anthropic
lazy import openai

from reach_sandbox.errors import ReachError, require_extra
from reach_sandbox.llm.tools import Tool, printable
from reach_sandbox.options import Duration
from reach_sandbox.units import parse_duration

KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_KEY_HINT = "set it, or name a local server's URL"


class Call(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any] | None
    """None if they are not a JSON object."""


class Reply(NamedTuple):
    text: str
    calls: Sequence[Call] = ()
    is_cut_short: bool = False
    original: Any = None
    """To be sent back as it came, with any signed thinking in it."""


class Answer(NamedTuple):
    text: str
    is_error: bool


class Exchange(NamedTuple):
    reply: Reply
    answers: Sequence[Answer]
    """One for each call, or for a reply without calls, what we have to say to it."""


class Model(Protocol):
    api_key: str | None

    def reply(
        self, system: str, task: str, exchanges: Sequence[Exchange], tools: Sequence[Tool]
    ) -> Reply: ...


class OpenAIModel:
    """Any server that speaks OpenAI's chat completions."""

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: Duration = 120,
        retries: int = 3,
    ) -> None:
        require_extra("openai", "openai")
        self.model, self.api_key = model, api_key or os.environ.get("OPENAI_API_KEY")
        if not (self.api_key or base_url or os.environ.get("OPENAI_BASE_URL")):
            raise ReachError("OPENAI_API_KEY is not set", _KEY_HINT)
        self._client = openai.OpenAI(
            api_key=self.api_key or "none",
            base_url=base_url,
            timeout=parse_duration(timeout),
            max_retries=retries,
        )

    def reply(
        self, system: str, task: str, exchanges: Sequence[Exchange], tools: Sequence[Tool]
    ) -> Reply:
        messages: list[Any] = [{"role": "system", "content": system}, _from_user(task)]
        for reply, answers in exchanges:
            messages.append({"role": "assistant", "content": reply.text, **reply.original})
            for call, answer in zip(reply.calls, answers, strict=False):
                messages.append({"role": "tool", "tool_call_id": call.id, "content": answer.text})
            messages += [_from_user(answer.text) for answer in answers if not reply.calls]
        offered: list[Any] = [
            {"type": "function", "function": {**_named(tool), "parameters": tool.schema}}
            for tool in tools
        ]
        create = self._client.chat.completions.create
        choice = create(model=self.model, messages=messages, tools=offered).choices[0]
        asked: list[Any] = choice.message.tool_calls or []
        calls = [
            Call(each.id or f"call{n}", each.function.name or "", _object(each.function.arguments))
            for n, each in enumerate(asked)
        ]
        # Some servers refuse a history with the broken JSON that they produced themselves.
        echoes = [
            each.to_dict(warnings=False)
            | {"id": id, "function": {"name": name, "arguments": json.dumps(arguments or {})}}
            for each, (id, name, arguments) in zip(asked, calls, strict=True)
        ]
        text = printable(choice.message.content or choice.message.refusal or "")
        original = {"tool_calls": echoes} if calls else {}
        return Reply(text, calls, choice.finish_reason == "length", original)


class AnthropicModel:
    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: Duration = 120,
        retries: int = 3,
        max_tokens: int = 8192,
    ) -> None:
        require_extra("anthropic", "anthropic")
        self.model, self._max_tokens = model, max_tokens
        self._client = anthropic.Anthropic(
            api_key=api_key, base_url=base_url, timeout=parse_duration(timeout), max_retries=retries
        )
        self.api_key = self._client.api_key or self._client.auth_token
        if not self.api_key:
            if not (base_url or os.environ.get("ANTHROPIC_BASE_URL")):
                raise ReachError("ANTHROPIC_API_KEY is not set", _KEY_HINT)
            self._client.api_key = "none"

    def reply(
        self, system: str, task: str, exchanges: Sequence[Exchange], tools: Sequence[Tool]
    ) -> Reply:
        messages: list[Any] = [_from_user(task)]
        for reply, answers in exchanges:
            results = [
                {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": failed}
                for call, (text, failed) in zip(reply.calls, answers, strict=False)
            ]
            messages.append({"role": "assistant", "content": reply.original or "(nothing)"})
            messages.append(_from_user(results or answers[0].text))
        offered: list[Any] = [{**_named(tool), "input_schema": tool.schema} for tool in tools]
        message = self._client.messages.create(
            model=self.model,
            system=system,
            messages=messages,
            tools=offered,
            max_tokens=self._max_tokens,
        )
        blocks = [block.to_dict(warnings=False) for block in message.content]
        blocks = [block for block in blocks if block.get("text") != ""]
        uses: list[Any] = [block for block in blocks if block["type"] == "tool_use"]
        calls = [Call(use["id"], use["name"], _object(use.get("input"))) for use in uses]
        for use, call in zip(uses, calls, strict=True):
            use["input"] = call.arguments or {}
        text = "".join(str(block["text"]) for block in blocks if block["type"] == "text")
        return Reply(printable(text), calls, message.stop_reason == "max_tokens", blocks)


def model_named(name: str, base_url: str | None = None, timeout: Duration = 120) -> Model:
    maker, _, model = name.partition(":")
    if maker not in ("openai", "anthropic") or not model:
        hint = "write openai:MODEL (for any compatible server) or anthropic:MODEL"
        raise ReachError(f"{name[:80]!r} names no model", hint)
    return (OpenAIModel if maker == "openai" else AnthropicModel)(model, base_url, timeout=timeout)


def _from_user(content: object) -> dict[str, object]:
    return {"role": "user", "content": content}


def _named(tool: Tool) -> dict[str, str]:
    return {"name": tool.name, "description": tool.description}


def _object(arguments: object) -> dict[str, Any] | None:
    try:
        parsed = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except ValueError, RecursionError:
        return None
    return parsed if isinstance(parsed, dict) else None
