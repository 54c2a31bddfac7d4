"""Which commands of the past a policy would judge otherwise."""

import os
from collections import Counter
from collections.abc import Sequence

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.bench import Bench, Recorded, Sample, Sighting, counted, surely, unreached
from reach_sandbox.audit.report import Finding, Report, Severity
from reach_sandbox.audit.typed_secrets import TypedSecrets, as_line
from reach_sandbox.concealing import conceal
from reach_sandbox.display import spelled
from reach_sandbox.policy.load import SHIPPED
from reach_sandbox.policy.model import Decision, Verdict
from reach_sandbox.policy.rules import Origin, Policy, Rule

_LOOSER, _TIGHTER, _UNCERTAIN = "replay-looser", "replay-tighter", "replay-uncertain"
_SEVERITIES = {_LOOSER: Severity.ERROR, _TIGHTER: Severity.WARNING, _UNCERTAIN: Severity.NOTE}
_STRICTNESS = list(Verdict).index


def replay(auditor: Auditor, old: Policy, new: Policy, sightings: Sequence[Sighting]) -> Report:
    """`old` is the policy in force. A job from the ledger is compared with its own instead."""
    if not sightings:
        return Report("replay", (new,), "empty", "there are no commands to replay", (), passed=True)
    replayer = _Replayer(auditor, old, new)
    counts = Counter[str]()
    findings = []
    for sighting in sightings:
        if finding := replayer.compare(sighting):
            counts[finding.code] += sighting.count
            findings.append(finding)
    findings.sort(key=lambda finding: list(_SEVERITIES).index(finding.code))
    idle = list(unreached(new, replayer.fired, "unfired-rule", Severity.NOTE, "no command fires"))

    looser, tighter = counts[_LOOSER], counts[_TIGHTER]
    total = counted(sum(one.count for one in sightings), "command")
    remarks = {
        f"{counts[_UNCERTAIN]:,} uncertain": counts[_UNCERTAIN],
        f"{counted(replayer.drifted, 'job')} whose files or variables have changed since, "
        "which is not the policy's doing": replayer.drifted,
        f"{counted(len(idle), 'rule')} never fired": len(idle),
    }
    summary = f"of {total} ({len(sightings):,} distinct), {looser:,} looser and {tighter:,} tighter"
    summary = "; ".join([summary, *(remark for remark, number in remarks.items() if number)])
    outcome = ("mixed" if tighter else "looser") if looser else "tighter" if tighter else "same"
    if outcome == "same" and counts[_UNCERTAIN]:
        outcome = "uncertain"
    from_ledger = any(one.sample.recorded for one in sightings)
    policies = (new,) if from_ledger else (old, new)
    return Report("replay", policies, outcome, summary, (*findings, *idle), passed=not looser)


class _Replayer:
    def __init__(self, auditor: Auditor, old: Policy, new: Policy) -> None:
        at_hand = (*map(auditor.load, SHIPPED), old, new)
        self._by_digest = {policy.digest: Bench(auditor, policy) for policy in at_hand}
        self._old, self._new = self._by_digest[old.digest], self._by_digest[new.digest]
        self._secrets = TypedSecrets(auditor.environ)
        self._subject = auditor.subject
        self.fired: set[Rule] = set()
        self.drifted = 0

    def compare(self, sighting: Sighting) -> Finding | None:
        sample, recorded = sighting.sample, sighting.sample.recorded
        decision = self._new.decide(sample)
        self.fired.update(surely(self._new.rules_matching(sample, decision)))
        doubt = ""
        if recorded and recorded.digest not in self._by_digest:
            before, doubt = recorded.verdict, _drift(sample, recorded, decision)
        else:
            # Both see today's files, so only the policies can differ.
            bench = self._by_digest[recorded.digest] if recorded else self._old
            before = (decision if bench is self._new else bench.decide(sample)).verdict
            self.drifted += sighting.count * bool(recorded and recorded.verdict is not before)
        if before is decision.verdict:
            return None
        return self._finding(sighting, before, decision, doubt)

    def _finding(self, sighting: Sighting, before: Verdict, now: Decision, doubt: str) -> Finding:
        sample, first = sighting.sample, sighting.first
        code = _LOOSER if _STRICTNESS(now.verdict) < _STRICTNESS(before) else _TIGHTER
        code = _UNCERTAIN if doubt else code
        times = counted(sighting.count, "time")
        times += "" if isinstance(first, Origin) else f", first as job {first}"
        line = as_line(sample.command)
        secrets = self._secrets.around(f"{sample.prelude}\n{line}")
        caveat = f"the policy may not be the cause: {doubt}" if doubt else ""
        return Finding(
            code,
            _SEVERITIES[code],
            f"{times}: {conceal(now.reason, secrets)}",
            first if isinstance(first, Origin) else None,
            caveat,
            spelled(conceal(sample.command, secrets)),
            subject="" if sample.subject == self._subject else sample.subject or "",
            before=before,
            after=now.verdict,
        )


def _drift(sample: Sample, recorded: Recorded, now: Decision) -> str:
    """What else may have changed, for a job whose policy is no longer at hand."""
    if sample.cwd and not os.path.isdir(sample.cwd):
        return "its directory is gone"
    if any(map(os.path.lexists, recorded.created)):
        return "a file that it was to create exists now"
    if recorded.targets != {(effect.kind, effect.target) for effect in now.effects}:
        return "its effects are not the recorded ones, so files or variables have changed"
    return ""
