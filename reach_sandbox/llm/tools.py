"""What a model can ask for, and what it is told. None of its words is more than a command."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import structs

from reach_sandbox.api import Reach
from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.llm.shelf import Shelf
from reach_sandbox.options import make_limits
from reach_sandbox.request import Request
from reach_sandbox.result import RAN, Result, Status
from reach_sandbox.runbooks.params import Param, bind

TIMEOUT = 300

_JSON_TYPES = {"string": "string", "int": "integer", "float": "number", "bool": "boolean"}
_BOUNDS = {"string": ("minLength", "maxLength"), "list": ("minItems", "maxItems")}


class Tool(NamedTuple):
    name: str
    description: str
    params: Mapping[str, Param]

    @property
    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {name: _schema(param) for name, param in self.params.items()},
            "required": [name for name, param in self.params.items() if param.default is None],
        }


COMMAND = Param(description="A bash command line")
RUN = Tool(
    "run",
    "Run a command in a sandbox, if the policy allows it. Each call starts in the workspace.",
    {
        "command": COMMAND,
        "timeout": Param(type="float", min=0.1, max=86400, default=TIMEOUT, description="Seconds"),
    },
)


class Toolbox:
    """`run` and the adapters, beside tools of its owner's."""

    def __init__(self, reach: Reach, others: tuple[Tool, ...]) -> None:
        self._reach, self.shelf = reach, Shelf()
        self.tools = {tool.name: tool for tool in (RUN, *others)}
        for name, adapter in reach.adapters.items():
            if name in self.tools:
                raise ReachError(f"an adapter cannot be named {name}", "rename it")
            self.tools[name] = Tool(name, adapter.description or name, adapter.params)

    def values(self, name: str, arguments: Mapping[str, object]) -> dict[str, Any]:
        if name not in self.tools:
            raise ReachError(f"there is no tool named {name[:80]!r}", suggestion(name, self.tools))
        return bind(self.tools[name].params, _given(arguments))

    def request(self, name: str, arguments: Mapping[str, object]) -> Request:
        if adapter := self._reach.adapters.get(name):
            request = adapter.request(_given(arguments))
            limits = request.limits if request.limits.timeout else make_limits(TIMEOUT)
            return structs.replace(request, limits=limits)
        values = self.values(name, arguments)
        return Request(values["command"], limits=make_limits(values["timeout"]))

    def tell(self, name: str, result: Result) -> tuple[Result, str]:
        stdout, stderr, path = result.stdout_bytes, result.stderr_bytes, result.stdout_path
        if adapter := self._reach.adapters.get(name):
            result = finished = adapter.finish(result)
            stdout, stderr = finished.stdout.encode(), finished.stderr.encode()
            if finished.data is not None:
                stdout = json.dumps(finished.data, default=str).encode()
        parts = [_headline(result), self.shelf.show_output(stdout, path)]
        if result.truncated and not (path or result.stderr_path):
            parts.append("[The output was too long to keep: its middle is lost]")
        if errors := self.shelf.show_output(stderr, result.stderr_path):
            parts += ["standard error:", errors]
        return result, printable("\n".join(part.removesuffix("\n") for part in parts if part))


def printable(text: str) -> str:
    """A stray byte of a file's name would make the whole message unsendable."""
    return text.encode(errors="backslashreplace").decode()


def _given(arguments: Mapping[str, object]) -> dict[str, object]:
    """Models write null for what they leave out."""
    return {name: value for name, value in arguments.items() if value is not None}


def _headline(result: Result) -> str:
    """Without the hints on flags and rules, which are for a person."""
    if result.ok or (result.status is Status.FAILED and result.exit_code):
        return f"exit code {result.exit_code}" + f"\n{result.hint}" * bool(result.hint)
    ending = "" if result.status in RAN else "\nIt did not run."
    return f"{result.status}: {result.reason}{ending}"


def _schema(param: Param) -> dict[str, Any]:
    item = {
        "type": _JSON_TYPES.get(param.type, "string"),
        "enum": list(param.choices) or None,
        "pattern": param.pattern and f"^(?:{param.pattern})$",
    }
    schema = {"type": "array", "items": _set(item)} if param.type == "list" else item
    least, most = _BOUNDS.get(param.type, ("minimum", "maximum"))
    notes = {"description": param.description or None, "default": param.default}
    return _set({**schema, least: param.min, most: param.max, **notes})


def _set(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
