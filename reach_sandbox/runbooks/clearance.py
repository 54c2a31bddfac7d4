"""One approval for a whole run, which binds each command's template and grant."""

import time
from collections.abc import Iterable, Sequence

from msgspec import structs

from reach_sandbox.approval import Approval
from reach_sandbox.concealing import conceal
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.explain import describe_access
from reach_sandbox.policy.grants import NOTHING, union
from reach_sandbox.policy.model import Decision, Risk, Verdict
from reach_sandbox.questions import Answer, Question
from reach_sandbox.request import Request
from reach_sandbox.runbooks import binding
from reach_sandbox.runbooks.calls import Call
from reach_sandbox.runbooks.host import Host
from reach_sandbox.runbooks.planning import Plan, Planned


class Clearance:
    def __init__(self, host: Host, plan: Plan) -> None:
        self._host, self.plan = host, plan
        self._shown: dict[str, Approval] = {}
        self._asked_at: float | None = None

    def to_ask(self, entries: Iterable[Planned]) -> list[Planned]:
        """Raises if the run could not get through all of these."""
        asked = []
        for entry in (entry for entry in entries if not entry.call.step.on):
            decision, slot = entry.decision, entry.call.slot
            for name in entry.request.needs.secret:
                if name not in self._host.caller.environ and name not in entry.request.env:
                    raise ReachError(f"{slot}: the secret {name} is not set")
            if decision.verdict is Verdict.ALLOW or self._consents(entry.request, decision):
                continue
            if decision.verdict is Verdict.ASK and self._host.approver:
                asked.append(entry)
            elif not entry.is_open:
                raise _refusal(slot, decision)
        return asked

    def ask(self, entries: Sequence[Planned], purpose: str) -> bool:
        """In one question, unless several critical targets must each be typed."""
        subject = self._host.caller.subject
        shown = {entry.call.slot: Approval.of(entry.decision, subject) for entry in entries}
        first = next(filter(None, (entry.decision.target for entry in entries)), "")
        groups: dict[str, list[Planned]] = {}
        for entry in entries:
            groups.setdefault(entry.decision.target or first, []).append(entry)
        self._asked_at = time.time()
        for group in groups.values():
            reasons = {f"{entry.call.slot} {entry.decision.reason}": None for entry in group}
            reason = f"{purpose}: {'; '.join(reasons)}"
            if not self.confirm([(entry.request, entry.decision) for entry in group], reason):
                return False
        self._shown = shown
        return True

    @property
    def has_expired(self) -> bool:
        life = self._host.approval_life
        return bool(life and self._asked_at and time.time() > self._asked_at + life)

    def confirm(self, cases: Sequence[tuple[Request, Decision]], reason: str) -> bool:
        caller, approver = self._host.caller, self._host.approver
        requests, decisions = [case[0] for case in cases], [case[1] for case in cases]
        gravest = max(decisions, key=lambda decision: binding.RISKS.index(decision.risk))
        question = Question(
            commands=tuple(request.command for request in requests),
            cwd=", ".join({caller.directory(request): None for request in requests}),
            env=tuple({f"{k}={v}": None for request in requests for k, v in request.env.items()}),
            risk=gravest.risk,
            reason=reason,
            effects=tuple({effect: None for each in decisions for effect in each.effects}),
            rules=tuple({rule: None for each in decisions for rule in each.rules}),
            grant=union(decision.grant for decision in decisions),
            target=gravest.target,
            always="",
            saves_to=None,
        )
        secrets = {*self.plan.secrets, *(one for case in cases for one in caller.secrets(*case))}
        answer = approver and approver(conceal(question, sorted(secrets, key=len, reverse=True)))
        return answer is True or answer in (Answer.ONCE, Answer.ALWAYS)

    def decide(self, request: Request) -> Decision:
        return self._host.caller.decide(request, self._host.caller.directory(request))

    def cleared(self, call: Call) -> tuple[Request, str]:
        """Its request, with the yes that covers it or else the reason why none does."""
        request = self.plan.request_for(call)
        entry, consent = self.plan.entry_for(call), self._host.consent
        shown = self._shown.get(entry.call.slot) if entry else None
        if entry is None or not (shown or entry.has_blanks):
            return structs.replace(request, consent=consent), ""
        decision = self.decide(request)
        if decision.verdict is not Verdict.ASK:
            return request, ""
        if beyond := describe_access(binding.beyond(decision.grant, entry.decision.grant)):
            return request, f"it needs more than the plan showed: {beyond}"
        if shown is None or self._consents(request, decision):
            return structs.replace(request, consent=consent), ""
        approval = Approval.of(decision, shown.by)
        if objection := binding.objection(decision, approval, entry.decision, shown):
            return request, objection
        return structs.replace(request, approval=approval), ""

    def check_ahead(self, call: Call) -> None:
        """Raises if this would be refused now."""
        request, objection = self.cleared(call)
        decision = self.decide(request)
        is_approved = request.approval or request.consents_to(decision)
        if objection:
            raise ReachError(f"{call.slot}: {objection}")
        if decision.verdict is Verdict.DENY or (
            decision.verdict is Verdict.ASK and not is_approved
        ):
            raise _refusal(call.slot, decision)

    def _consents(self, request: Request, decision: Decision) -> bool:
        consenting = structs.replace(request, consent=self._host.consent)
        return decision.verdict is Verdict.ASK and consenting.consents_to(decision)


def _refusal(slot: str, decision: Decision) -> ReachError:
    ways = [
        f"always: {rule}" for rule in decision.hint.splitlines() if not binding.BLANK.search(rule)
    ]
    if decision.verdict is Verdict.DENY:
        message = f"{slot} is denied: {decision.reason}"
    else:
        message = f"{slot} {decision.reason}, and nobody is here to approve it"
        flag = "--yes-critical" if decision.risk is Risk.CRITICAL else "--yes"
        named = structs.replace(NOTHING, unconfined=decision.grant.unconfined)
        special = describe_access(structs.replace(named, secret=decision.grant.secret))
        ways.insert(0, f"to allow it once: {flag}" + f", with needs: for {special}" * bool(special))
    return ReachError(message, "\n".join(filter(None, [*ways, decision.advice])))
