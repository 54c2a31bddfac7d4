"""One command with places for checked values."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import structs

from reach_sandbox.adapters.outputs import PARSERS
from reach_sandbox.caller import PathLike
from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.options import Duration, make_limits
from reach_sandbox.policy.model import Grant
from reach_sandbox.request import Request
from reach_sandbox.result import Result, Status
from reach_sandbox.runbooks.params import Param, bind
from reach_sandbox.runbooks.references import spell
from reach_sandbox.runbooks.splitting import split_words
from reach_sandbox.runbooks.templates import CommandTemplate, Template

_NAME = re.compile(r"[A-Za-z][\w-]{0,63}", re.ASCII)
_TYPES = {str: "string", int: "int", float: "float", bool: "bool", list: "list"}
_NO_ACCESS = Grant()


class AdapterResult(Result, kw_only=True):
    data: Any = None
    """What `parse_output` made of a success."""
    encoding: str = "utf-8"

    @property
    def stdout(self) -> str:
        return self.stdout_bytes.decode(self.encoding, "replace")

    @property
    def stderr(self) -> str:
        return self.stderr_bytes.decode(self.encoding, "replace")


class CommandAdapter:
    def __init__(
        self,
        name: str,
        command: str,
        args: Sequence[str] = (),
        description: str = "",
        timeout: Duration | None = None,
        env: Mapping[str, str] | None = None,
        cwd: PathLike | None = None,
        encoding: str = "utf-8",
        *,
        params: Mapping[str, Param | Mapping[str, Any] | type] | None = None,
        switches: Mapping[str, str] | None = None,
        parse_output: str | Callable[[str], Any] = "text",
        needs: Grant = _NO_ACCESS,
    ) -> None:
        if not _NAME.fullmatch(name):
            raise ReachError(f"{name[:80]!r} cannot name an adapter", "use A-Z a-z 0-9 _ -")
        if isinstance(args, str):
            raise ReachError(f"the args of {name} must be a list of words")
        try:
            "".encode(encoding)  # unlike a look-up, this refuses hex and the like
        except LookupError:
            raise ReachError(f"unknown encoding {encoding[:80]!r}") from None
        if isinstance(parse_output, str) and parse_output not in PARSERS:
            raise ReachError(f"unknown parser {parse_output!r}", suggestion(parse_output, PARSERS))
        self.name, self.description, self.encoding = name, description, encoding
        self._parser = PARSERS[parse_output] if isinstance(parse_output, str) else parse_output
        self._limits, self._needs = make_limits(timeout), needs
        self._switches = dict(switches or {})
        head = split_words(command)
        self._before_switches = len(head)
        self._template = CommandTemplate.of_templates(
            command, [*head, *(Template.parse(str(word)) for word in args)]
        ).within(
            {variable: Template.parse(value) for variable, value in (env or {}).items()},
            None if cwd is None else Template.parse(os.fspath(cwd)),
        )
        self.params = self._all_params({key: _param(one) for key, one in (params or {}).items()})

    def parse_output(self, text: str) -> Any:
        """A subclass may override this. An exception makes the result a failure."""
        return self._parser(text)

    def request(self, given: Mapping[str, object]) -> Request:
        """Bad values make one that is recorded as an error."""
        try:
            values = bind(self.params, given)
            flags = [
                Template.of(flag, [flag]) for key, flag in self._switches.items() if values[key]
            ]
            words, at = self._template.words, self._before_switches
            template = structs.replace(self._template, words=(*words[:at], *flags, *words[at:]))
            filled = template.fill({"params": values})
            limits, needs = self._limits, self._needs
            return Request(filled.command, filled.cwd, filled.env, limits=limits, needs=needs)
        except ReachError as error:
            return Request((self.name,), flaw="; ".join(filter(None, (error.message, error.hint))))

    def finish(self, result: Result) -> AdapterResult:
        finished = AdapterResult(**structs.asdict(result), encoding=self.encoding)
        is_parsed = self._parser is not PARSERS["text"] or (
            type(self).parse_output is not CommandAdapter.parse_output
        )
        if finished.ok and is_parsed:
            try:
                # Where the rest could not be kept, nothing tells which stream was cut.
                if result.stdout_path or (result.truncated and not result.stderr_path):
                    raise ReachError("it is longer than 1 MiB")
                text = result.stdout_bytes.decode(self.encoding)
                finished.data = self.parse_output(text.removeprefix("\N{BYTE ORDER MARK}"))
            except Exception as error:
                finished.status = Status.FAILED
                finished.reason = f"it ran, but its output cannot be parsed: {error}"
        return finished

    def _all_params(self, declared: dict[str, Param]) -> dict[str, Param]:
        """One that is used and not declared is required text."""
        used = {key: Param(type="bool", default=False) for key in self._switches}
        for reference in self._template.references:
            if reference[0] != "params" or len(reference) < 2:
                hint = f"write ${{params.{reference[-1]}}}"
                raise ReachError(f"{self.name} cannot fill in ${{{spell(reference)}}}", hint)
            used.setdefault(str(reference[1]), Param())
        for key in declared.keys() - used.keys():
            raise ReachError(
                f"{self.name} never uses {key}", f"write ${{params.{key}}} in its args"
            )
        if "dry_run" in used:
            raise ReachError("dry_run cannot name a parameter", "it is an option of execute()")
        for key in declared.keys() & self._switches.keys():
            if declared[key].type != "bool":
                raise ReachError(f"the switch {key} must be of type bool")
        return used | declared


def _param(given: Param | Mapping[str, Any] | type) -> Param:
    if isinstance(given, Param):
        return given
    fields: dict[str, Any] = {"type": given} if isinstance(given, type) else dict(given)
    if (kind := _TYPES.get(fields.get("type", str), fields.get("type"))) not in _TYPES.values():
        raise ReachError(f"unknown type {kind!r}", f"use one of: {', '.join(_TYPES.values())}")
    for key in fields.keys() - set(known := Param.__struct_fields__):
        raise ReachError(f"a parameter has no {key!r}", suggestion(key, known))
    fields.update(type=kind, choices=tuple(fields.get("choices", ())))
    return Param(**fields)
