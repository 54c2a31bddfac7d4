"""Asks a person or a program about the commands that need a yes, like ones together."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from enum import StrEnum
from functools import cache
from itertools import islice

from msgspec import Struct, structs

from reach_sandbox.approval import Approval
from reach_sandbox.caller import Caller
from reach_sandbox.concealing import conceal
from reach_sandbox.effects.model import Command, Effect, Kind
from reach_sandbox.ledger.database import Database
from reach_sandbox.ledger.keys import Intent, look_up
from reach_sandbox.policy.grants import union
from reach_sandbox.policy.model import Decision, Grant, Risk, Verdict
from reach_sandbox.preview.containment import obstacle
from reach_sandbox.request import Request
from reach_sandbox.state import State

_MOST_RULES = 8
_TOO_BROAD = re.compile(r': (any|workspace)}| \*([ ",]|$)')
"""A rule that would cover more than the commands at hand."""
_ASKED_TOGETHER = 1024


class Answer(StrEnum):
    NO = "no"
    ONCE = "once"
    ALWAYS = "always"
    PREVIEW = "preview"


class Question(Struct, frozen=True):
    """One or more like commands, and what a yes to them all would give."""

    commands: tuple[Command, ...]
    cwd: str
    env: tuple[str, ...]
    """The variables that the requests pass, as NAME=VALUE."""
    risk: Risk
    reason: str
    effects: tuple[Effect, ...]
    rules: tuple[str, ...]
    """The `ask` rules that matched. None did if the policy's `otherwise` asks."""
    grant: Grant
    target: str
    """For a critical risk, what a person has to type."""
    always: str
    """The rules that `Answer.ALWAYS` saves. If it is empty, that answer counts as `ONCE`."""
    saves_to: str | None
    previewable: bool = False
    """Whether `Answer.PREVIEW` is on offer. If not, it counts as `NO`."""

    @property
    def command(self) -> Command:
        return self.commands[0]


Approver = Callable[[Question], Answer | bool]
_Pending = tuple[int, Decision, Approval]


class Asker:
    def __init__(
        self, caller: Caller, state: State, approver: Approver, valid_for: float | None = None
    ) -> None:
        """A yes is void `valid_for` seconds after the question."""
        self._caller, self._state, self._approver = caller, state, approver
        self._valid_for = valid_for

    def ask(self, requests: Sequence[Request], offer_preview: bool = False) -> list[Request]:
        """The same requests, with the answers attached."""
        answered = list(requests)
        for (cwd, *_), group in self._groups(requests).items():
            question = self._question(str(cwd), requests, group)
            if offer_preview and all(self._can_preview(requests[at], one) for at, one, _ in group):
                question = structs.replace(question, previewable=True)
            expires = None if self._valid_for is None else time.time() + self._valid_for
            answer = self._answer(question)
            agreed, preview = answer is Answer.ONCE, answer is Answer.PREVIEW
            for position, _, approval in group:
                request = requests[position]
                answered[position] = structs.replace(
                    request,
                    approval=structs.replace(approval, expires=expires) if agreed else None,
                    declined=not agreed,
                    preview=preview,
                )
        return answered

    def approves(self, request: Request, decision: Decision) -> bool:
        """For a decision that was made earlier: that of a preview, which is to be applied."""
        group = [(0, decision, Approval.of(decision, self._caller.subject))]
        question = self._question(self._caller.directory(request), [request], group)
        return self._answer(question) is Answer.ONCE

    def _answer(self, question: Question) -> Answer:
        """Once the rules are saved, `ALWAYS` comes to `ONCE`."""
        answer = self._approver(question)
        if answer == Answer.ALWAYS and question.always:
            self._caller.save_rules(question.always)
        # Nothing but a plain yes is one: not None, and not the string "false".
        if answer is True or answer in (Answer.ONCE, Answer.ALWAYS):
            return Answer.ONCE
        return Answer.PREVIEW if answer == Answer.PREVIEW and question.previewable else Answer.NO

    def _can_preview(self, request: Request, decision: Decision) -> bool:
        grant = decision.grant
        return bool(grant.write) and not (grant.basic or obstacle(self._caller, request, decision))

    def ask_lazily(self, requests: Iterable[Request]) -> Iterator[Request]:
        remaining = iter(requests)
        while some := list(islice(remaining, _ASKED_TOGETHER)):
            yield from self.ask(some)

    def _groups(self, requests: Sequence[Request]) -> dict[tuple[object, ...], list[_Pending]]:
        groups: dict[tuple[object, ...], list[_Pending]] = {}
        caller = self._caller
        with ExitStack() as stack:
            ledger = cache(lambda: stack.enter_context(closing(Database(self._state))))
            for position, request in enumerate(requests):
                if request.dry_run or request.flaw or request.preview:
                    continue
                cwd = caller.directory(request)
                decision = caller.decide(request, cwd)
                if decision.verdict is not Verdict.ASK or request.consents_to(decision):
                    continue
                if decision.names_no_program and len(requests) == 1:
                    continue  # in a batch, an earlier job may still make the program
                if request.key is not None and look_up(ledger(), Intent(caller, request, cwd)):
                    continue  # it will not run again
                # Bound before anyone is asked, so that a change during the prompt voids it too.
                pending = (position, decision, Approval.of(decision, caller.subject))
                groups.setdefault((cwd, *_likeness(decision)), []).append(pending)
        return groups

    def _question(self, cwd: str, requests: Sequence[Request], group: list[_Pending]) -> Question:
        decisions = [decision for _, decision, _ in group]
        first, saves_to = decisions[0], self._caller.policy.saves_to
        targets = {decision.target for decision in decisions}
        asked = [requests[position] for position, _, _ in group]
        found = {
            value
            for values in map(self._caller.secrets, asked, decisions, strict=True)
            for value in values
        }
        secrets = sorted(found, key=len, reverse=True)
        effects = {effect: None for each in decisions for effect in each.effects}
        always = _rules_for(decisions) if saves_to else ""
        question = Question(
            commands=tuple(request.command for request in asked),
            cwd=cwd,
            env=tuple({f"{name}={text}": None for one in asked for name, text in one.env.items()}),
            risk=first.risk,
            reason=first.reason,
            effects=tuple(effects),
            rules=first.rules,
            grant=union(decision.grant for decision in decisions),
            target=first.target if len(targets) == 1 else os.path.commonpath(list(targets)),
            always=always if always == conceal(always, secrets) else "",
            saves_to=saves_to,
        )
        return conceal(question, secrets)


def _likeness(decision: Decision) -> tuple[object, ...]:
    """Like commands differ only in which files they name, within the same directories."""
    grant = decision.grant
    places = frozenset(one if os.path.isdir(one) else os.path.dirname(one) for one in grant.write)
    deeds = frozenset(
        (effect.kind, effect.recursive, effect.target is None)
        if effect.kind in (Kind.WRITE, Kind.DELETE)
        else (effect.kind, effect.target)
        for effect in decision.effects
        if effect.kind is not Kind.READ
    )
    return (
        decision.risk,
        os.path.dirname(decision.target) or decision.target,
        decision.rules,
        tuple(dict.fromkeys(part.program for part in decision.analysis.parts)),
        deeds,
        places,
        structs.replace(grant, read=(), write=(), create=()),
    )


def _rules_for(decisions: list[Decision]) -> str:
    rules = {rule: None for decision in decisions for rule in decision.hint.splitlines()}
    narrow = len(rules) <= _MOST_RULES and not any(map(_TOO_BROAD.search, rules))
    return "\n".join(rules) if narrow and all(decision.hint for decision in decisions) else ""
