"""A report as one page for a reviewer: the outcome, the findings, then the policies."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from msgspec import Struct, structs, to_builtins

from reach_sandbox.audit.report import Finding, Report, Severity, seen_from
from reach_sandbox.pages import render
from reach_sandbox.policy.load import SHIPPED, SHIPPED_DIRECTORY
from reach_sandbox.policy.rules import Origin, Policy, Rule
from reach_sandbox.units import format_size


class _Row(Struct, frozen=True):
    rule: Rule
    grant: dict[str, Any]
    anchor: str
    """Set on the row that findings about this line link to."""
    mark: str
    """How it differs from the other policy of a comparison: added, removed or changed."""


class _Side(Struct, frozen=True):
    label: str
    policy: Policy
    files: dict[str, list[_Row]]
    """The policy's own file first, then those that it extends."""
    protected: dict[str, str]
    """Each path with its mark."""


def report_page(report: Report, directory: Path) -> str:
    """Files beneath `directory` are named relative to it."""
    name_of = cache(partial(_name_of, directory))
    policies = report.policies
    labels = ("Old", "New") if len(policies) == 2 else ("The",) * len(policies)
    anchors: dict[Origin, str] = {}
    # The new policy goes first, so that a rule of both is linked to there.
    sides = [
        _side(label, policy, other, anchors)
        for label, policy, other in zip(labels[::-1], policies[::-1], policies, strict=True)
    ]
    return render(
        "audit/report.html",
        report=report,
        findings=_grouped(report.findings),
        settings=_side_by_side([_settings(policy, name_of) for policy in policies]),
        sides=sides[::-1],
        anchors=anchors,
        name_of=name_of,
        split_at_quotes=_split_at_quotes,
    )


def _split_at_quotes(text: str) -> list[str]:
    """Every second part stood in backticks. A command's own backticks leave the text whole."""
    parts = re.split(r"(?<![^\s(])`([^`]+)`(?![^\s.,:;?)])", text)
    return [text] if any("`" in part for part in parts) else parts


def _name_of(directory: Path, file: str) -> str:
    path = Path(file)
    if file in SHIPPED or path.parent == Path(SHIPPED_DIRECTORY):
        return f"{path.stem} (shipped)"
    return str(seen_from(directory, file))


def _grouped(findings: Sequence[Finding]) -> dict[Severity, dict[str, list[Finding]]]:
    groups: dict[Severity, dict[str, list[Finding]]] = {severity: {} for severity in Severity}
    for finding in findings:
        groups[finding.severity].setdefault(finding.code, []).append(finding)
    return {severity: by_code for severity, by_code in groups.items() if by_code}


def _side(label: str, policy: Policy, other: Policy, anchors: dict[Origin, str]) -> _Side:
    """Adds the lines that have no anchor yet to `anchors`."""
    only_here = "removed" if label == "Old" else "added"
    meanings, others = set(map(_meaning, policy.rules)), set(map(_meaning, other.rules))
    edited = {meaning[:2] for meaning in others - meanings}
    files: dict[str, list[_Row]] = {}
    for rule in policy.rules:
        anchor = ""
        if rule.origin not in anchors:
            anchor = anchors[rule.origin] = f"rule-{len(anchors)}"
        meaning = _meaning(rule)
        mark = "" if meaning in others else "changed" if meaning[:2] in edited else only_here
        row = _Row(rule, to_builtins(rule.grant) or {}, anchor, mark)
        files.setdefault(rule.origin.file, []).append(row)
    lone_paths = set(policy.protected) - set(other.protected)
    protected = {path: only_here if path in lone_paths else "" for path in policy.protected}
    return _Side(label, policy, dict(reversed(files.items())), protected)


def _meaning(rule: Rule) -> tuple[object, ...]:
    return rule.verdict, rule.pattern, rule.subjects, rule.exceptions, rule.grant


def _settings(policy: Policy, name_of: Callable[[str], str]) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {
        "otherwise": [policy.otherwise],
        "isolation": [policy.isolation],
    }
    for name, amount in structs.asdict(policy.limits).items():
        if amount is not None:
            settings[f"limit {name}"] = [_amount(name, amount)]
    for link in sorted(policy.roles, key=lambda link: (link.role, link.member)):
        settings.setdefault(f"role {link.role}", []).append(link.member)
    if policy.programs:
        settings["programs"] = list(map(name_of, policy.programs))
    return settings


def _side_by_side(columns: list[dict[str, list[str]]]) -> dict[str, list[list[str]]]:
    names = dict.fromkeys(name for column in columns for name in column)
    return {name: [column.get(name, []) for column in columns] for name in names}


def _amount(limit: str, amount: float) -> str:
    if limit in ("memory", "file_size"):
        return format_size(int(amount))
    if limit == "procs":
        return str(amount)
    for unit, seconds in (("h", 3600), ("m", 60)):
        if amount and not amount % seconds:
            return f"{amount / seconds:.0f}{unit}"
    return f"{amount:.10g}s"
