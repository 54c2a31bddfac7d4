"""Judges every command of a runbook before any of it runs."""

import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from msgspec import Struct, structs

from reach_sandbox.caller import Caller
from reach_sandbox.concealing import conceal, secret_values
from reach_sandbox.effects.model import Analysis, Kind
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Decision, Grant, Risk, Verdict
from reach_sandbox.policy.rules import CommandPattern, Keyword, Policy
from reach_sandbox.request import Request
from reach_sandbox.runbooks.calls import Call
from reach_sandbox.runbooks.model import Runbook, Step
from reach_sandbox.runbooks.record import Phase
from reach_sandbox.runbooks.references import Scope
from reach_sandbox.runbooks.templates import Template
from reach_sandbox.runbooks.values import is_known, items_of, with_placeholders
lazy from reach_sandbox.fleet.members import find_member
lazy from reach_sandbox.fleet.messages import Order

_LEFT_TO_THE_HOST = Decision(
    Verdict.ALLOW, Risk.HIGH, "its host judges it when it starts", (), (), Grant(), Analysis(())
)


class Planned(Struct, frozen=True):
    call: Call
    request: Request
    cwd: str
    decision: Decision
    has_blanks: bool
    """It was judged with placeholders for values that only the run will give."""
    is_open: bool
    """With the real values, an allow rule may yet cover it."""

    def to_dict(self) -> dict[str, Any]:
        call, request = self.call, self.request
        return {
            "id": call.step.id,
            "phase": str(call.phase),
            "slot": call.slot,
            "item": call.item,
            "on": call.step.on and call.step.on.text,
            "after": list(call.step.after),
            "when": call.step.when and call.step.when.text,
            "approve": call.step.approve,
            "command": request.command,
            "cwd": self.cwd,
            "env": dict(request.env),
            "open": self.is_open,
            **self.decision.to_dict(),
        }


class Plan:
    def __init__(
        self, caller: Caller, runbook: Runbook, params: Mapping[str, object], key: str | None
    ) -> None:
        self._caller = caller
        self._scope: dict[str, object] = {"params": params}
        if key is not None:
            self._scope["run"] = {"key": key, "name": runbook.name}
        self.fleet = find_member("sender", None, caller.environ) if runbook.uses_fleet else None
        if self.fleet:
            self._scope["labels"] = self.fleet.labels
        self._runbook = runbook
        self._directory: str | None = None
        texts = {name: value for name, value in params.items() if isinstance(value, str)}
        self._secret_params = secret_values(Request("true", env=texts), {}, Grant())
        self.entries: dict[str, Planned] = {}
        self.left_out: list[Step] = []
        """The parameters already rule these out."""
        self.secrets: tuple[str, ...] = self._secret_params

    def judge(self, directory: str) -> Plan:
        self._directory = None if directory == self._caller.cwd else directory
        phases = {Phase.STEP: self._runbook.steps, Phase.ON_FAILURE: self._runbook.on_failure}
        for phase, steps in phases.items():
            for step in steps:
                try:
                    for call in self._calls(step, phase):
                        self.entries[call.slot] = self._planned(call)
                except ReachError as error:
                    message = conceal(f"{step.id}: {error.message}", self.secrets)
                    raise ReachError(f"{step.action.origin}: {message}", error.hint) from None
        return self

    def entry_for(self, call: Call) -> Planned | None:
        exact, general = call.slots_in_plan()
        return self.entries.get(exact) or self.entries.get(general)

    def request_for(self, call: Call) -> Request:
        entry = self.entries.get(call.slot)
        if entry and entry.call.action is call.action and not entry.has_blanks:
            return entry.request
        return call.request(self._directory)

    def _calls(self, step: Step, phase: Phase) -> Iterator[Call]:
        whole = Call(step, phase, step.id, step.action, self._scope)
        calls = [call for call in self._items(whole) if not _is_ruled_out(step, call.scope)]
        if not calls:
            self.left_out.append(step)
        for call in calls:
            for each in (call, *call.undos()):
                yield from filter(None, (each, each.probe()))

    def _items(self, whole: Call) -> list[Call]:
        if (source := whole.step.for_each) is None:
            return [whole]
        if isinstance(source, Template):
            if not is_known(source.references[0], self._scope):
                return [structs.replace(whole, slot=f"{whole.slot}.*")]
        elif not all(is_known(one, self._scope) for item in source for one in item.references):
            return [structs.replace(whole, slot=f"{whole.slot}.*")]
        items = items_of(whole.step, self._scope)
        return [whole.for_item(number, item) for number, item in enumerate(items, 1)]

    def _planned(self, call: Call) -> Planned:
        caller, references = self._caller, call.action.command.references
        has_blanks = not all(is_known(reference, call.scope) for reference in references)
        scope = with_placeholders(call.scope, references) if has_blanks else call.scope
        request = structs.replace(call, scope=scope).request(self._directory)
        if self.fleet and (on := call.step.on):
            if all(is_known(reference, call.scope) for reference in on.references):
                self.fleet.choose([on.fill(call.scope)])
            Order.of(request)
            return Planned(call, request, "", _LEFT_TO_THE_HOST, has_blanks, False)
        decision = caller.decide(request, cwd := caller.directory(request))
        if secrets := caller.secrets(request, decision):
            self.secrets = tuple(sorted({*self.secrets, *secrets}, key=len, reverse=True))
        recorded = conceal(request.command, secrets)
        if conceal(recorded, self._secret_params) != recorded:
            raise ReachError(
                "a parameter that is named like a secret would be recorded with this command",
                "pass it with env:, or rename it if it is no secret",
            )
        is_open = has_blanks and _may_yet_be_allowed(decision, caller.policy)
        return Planned(call, request, cwd, decision, has_blanks, is_open)


def _is_ruled_out(step: Step, scope: Scope) -> bool:
    if (when := step.when) is None or when.wishes:
        return False
    return all(is_known(one, scope) for one in when.references) and not when.holds(scope)


def _may_yet_be_allowed(decision: Decision, policy: Policy) -> bool:
    """No rule speaks against it, and one that depends on arguments or paths could speak for it."""
    if decision.verdict is not policy.otherwise or decision.rules:
        return False
    programs = {part.program or "" for part in decision.analysis.parts}
    kinds = {effect.kind for effect in decision.effects} - {Kind.READ}
    for pattern in (rule.pattern for rule in policy.rules if rule.verdict is Verdict.ALLOW):
        if isinstance(pattern, CommandPattern):
            if any(fnmatchcase(program, os.path.basename(pattern.program)) for program in programs):
                return True
        elif pattern.kind in kinds and pattern.target not in list(Keyword):
            return True
    return False
