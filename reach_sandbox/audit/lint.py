"""Finds the mistakes and the dangerous rules in a policy."""

from collections import Counter
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.bench import counted
from reach_sandbox.audit.lint_access import dangerous_rules, missing_grants
from reach_sandbox.audit.lint_case import Case
from reach_sandbox.audit.lint_files import writable_files
from reach_sandbox.audit.lint_loading import load_errors
from reach_sandbox.audit.lint_names import unknown_names
from reach_sandbox.audit.lint_overlaps import idle_rules
from reach_sandbox.audit.lint_roles import role_mistakes
from reach_sandbox.audit.report import Finding, Report, Severity
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.rules import Policy

# The gravest come first, while there is still time to judge examples.
_CHECKS = {
    dangerous_rules: (
        *("unconfined-code", "unconfined-workspace-code", "secret-with-open-network"),
        *("control-socket", "writable-path", "writable-startup-file"),
    ),
    writable_files: ("writable-policy",),
    unknown_names: ("unknown-program", "unknown-subcommand", "unknown-flag"),
    idle_rules: ("duplicate-rule", "shadowed-rule", "unreachable-rule"),
    role_mistakes: ("undefined-role", "unused-role"),
    missing_grants: ("missing-grant",),
}
CODES = tuple(code for codes in _CHECKS.values() for code in codes)
"""Those of a policy that loads. No other can be ignored."""


def lint_policy(
    auditor: Auditor, source: str, strict: bool = False, ignored: Collection[str] = ()
) -> Report:
    for code in ignored:
        if code not in CODES:
            close = get_close_matches(code[:80], CODES, n=1)
            hint = f"did you mean {close[0]}?" if close else f"use one of: {', '.join(CODES)}"
            raise ReachError(f"--ignore: {code[:80]!r} is no code that can be ignored", hint)
    try:
        policy = auditor.load(source)
        case = Case(auditor, policy)
    except ReachError as error:
        errors = load_errors(error, source, auditor.scene.home)
        return _report((), errors, strict, "the policy does not load")

    findings = [one for check in _CHECKS for one in check(case) if one.code not in ignored]
    scope = f"{counted(len(policy.rules), 'rule')} checked"
    if case.is_spent:
        scope += ", too many to judge an example for each"
    return _report((policy,), findings, strict, scope)


def _report(
    policies: tuple[Policy, ...], found: Iterable[Finding], strict: bool, scope: str
) -> Report:
    findings = sorted(dict.fromkeys(found), key=_place)
    counts = Counter(finding.severity for finding in findings)
    passed = not counts[Severity.ERROR] and not (strict and counts[Severity.WARNING])
    outcome = "failed" if not passed else "passed" if findings else "clean"
    tally = ", ".join(counted(counts[one], one) for one in Severity if counts[one])
    summary = f"{tally}; {scope}" if tally else scope
    return Report("lint", policies, outcome, summary, tuple(findings), passed)


def _place(finding: Finding) -> tuple[str, int]:
    return (finding.origin.file, finding.origin.line) if finding.origin else ("", 0)
