"""What an edit to a policy changes: a proof where there is one, and else an example."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain

from msgspec import structs

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.diff_gaps import Gap, Topic, direct_gaps
from reach_sandbox.audit.diff_limits import limit_changes
from reach_sandbox.audit.diff_sharing import sharing_gaps
from reach_sandbox.audit.diff_side import Side, subjects_of
from reach_sandbox.audit.diff_witness import Search, Witness
from reach_sandbox.audit.report import Finding, Report, Severity
from reach_sandbox.policy.rules import Policy


class Change(StrEnum):
    """A finding's code."""

    LOOSER = "looser"
    UNPROVEN = "maybe-looser"
    TIGHTER = "tighter"
    MAYBE_TIGHTER = "maybe-tighter"


_SEVERITIES = {Change.LOOSER: Severity.ERROR, Change.UNPROVEN: Severity.WARNING}

# For a gap towards looser, and for one towards tighter.
_MESSAGES = {
    Topic.ALLOW: ("{} allows more than before", "{} is gone, or allows less"),
    Topic.RESTRICTION: ("{} is gone, or stops less", "{} stops more than before"),
    Topic.ASK: ("{} asks where `otherwise` denied", "{} no longer asks where `otherwise` denies"),
    Topic.SHARING: ("{} no longer holds back a line whose other parts would share its grant",),
    Topic.OTHERWISE: ("{} asks where it denied", "{} denies where it asked"),
    Topic.ISOLATION: ("{} is lower, on hosts without namespaces", "{} is higher"),
    Topic.PROTECTED: ("{} is no longer protected", "{} is now protected"),
    Topic.PROGRAMS: ("`programs` says something else about {}",) * 2,
}
_LIMITED = "ls"
_NO_EXAMPLE = "none of the commands tried shows it"
_TOO_MANY = "too many changes to try each"


def compare(auditor: Auditor, old: Policy, new: Policy) -> Report:
    # No job may write a policy's own files. Where the two lie is no part of the edit.
    files = tuple(dict.fromkeys(old.files + new.files))
    subjects = subjects_of(old, new)
    before, after = (
        Side(structs.replace(policy, files=files), subjects, auditor.scene) for policy in (old, new)
    )
    loosening = chain(direct_gaps(before, after), sharing_gaps(before, after))
    findings = [
        *_limits(auditor, old, new),
        *_examine(loosening, Search(auditor, before, after, subjects), looser=True),
        *_examine(direct_gaps(after, before), Search(auditor, after, before, subjects), False),
    ]
    findings.sort(key=lambda finding: list(Change).index(Change(finding.code)))
    counts = Counter(Change(finding.code) for finding in findings)
    outcome = _outcome(counts)
    passed = outcome in ("equal", "tighter")
    return Report("diff", (old, new), outcome, _summary(counts), tuple(findings), passed)


def _outcome(counts: Counter[Change]) -> str:
    if counts[Change.LOOSER]:
        return "mixed" if counts[Change.TIGHTER] else "looser"
    if counts[Change.UNPROVEN]:
        return "unproven"
    return "tighter" if counts else "equal"


def _summary(counts: Counter[Change]) -> str:
    if not counts:
        return "both permit the same"
    told = ", ".join(f"{count} {change.replace('-', ' ')}" for change, count in counts.items())
    if counts[Change.LOOSER]:
        return told
    if counts[Change.UNPROVEN]:
        return f"{told}; no proof that nothing is looser, and no example of it"
    return f"{told}; nothing is looser"


def _limits(auditor: Auditor, old: Policy, new: Policy) -> Iterator[Finding]:
    changes = list(limit_changes(old.limits, new.limits))
    if changes:
        was, now = (auditor.judge(policy).decide(_LIMITED).verdict for policy in (old, new))
        for one in changes:
            finding = _finding(Change.LOOSER if one.looser else Change.TIGHTER, one.message)
            yield structs.replace(finding, example=_LIMITED, before=was, after=now)


def _examine(gaps: Iterable[Gap], search: Search, looser: bool) -> Iterator[Finding]:
    for gap in gaps:
        message = _MESSAGES[gap.topic][not looser].format(gap.about)
        if witness := search.witness(gap):
            finding = _shown_by(witness, message, looser)
        elif gap.topic is Topic.ISOLATION:  # it bears on approved code too, whatever the verdict
            finding = _finding(Change.LOOSER if looser else Change.TIGHTER, message)
        else:
            why = _TOO_MANY if search.is_spent else _NO_EXAMPLE
            change = Change.UNPROVEN if looser else Change.MAYBE_TIGHTER
            finding = _finding(change, f"not ruled out: {message} ({why})")
        yield structs.replace(finding, origin=gap.origin)


def _shown_by(witness: Witness, message: str, looser: bool) -> Finding:
    if witness.access:
        message += f": the example {'also gets' if looser else 'loses'} {witness.access}"
    if witness.nested:
        message += f": a job may {'now' if looser else 'no longer'} start the example by itself"
    verdicts = (witness.strict, witness.lax)
    before, after = verdicts if looser else verdicts[::-1]
    finding = _finding(Change.LOOSER if looser else Change.TIGHTER, message)
    return structs.replace(
        finding, example=witness.line, subject=witness.subject, before=before, after=after
    )


def _finding(change: Change, message: str) -> Finding:
    return Finding(change.value, _SEVERITIES.get(change, Severity.NOTE), message)
