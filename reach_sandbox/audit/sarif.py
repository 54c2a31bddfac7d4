"""A report as SARIF 2.1.0, which code scanning services and editors read."""

import os
import re
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import quote

from reach_sandbox.audit.report import Finding, Report, Severity, seen_from
from reach_sandbox.display import shortened, visible
from reach_sandbox.policy.load import SHIPPED, SHIPPED_DIRECTORY
from reach_sandbox.policy.rules import Origin

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_ROOT = "%SRCROOT%"
_DETAILS = ("example", "subject", "before", "after", "suggestion")

Object = dict[str, Any]


def sarif_log(report: Report, directory: Path) -> Object:
    """Files beneath `directory` are named relative to it."""
    levels: dict[str, set[Severity]] = {}
    for finding in report.findings:
        levels.setdefault(finding.code, set()).add(finding.severity)
    indices = {code: index for index, code in enumerate(sorted(levels))}
    artifact = cache(lambda file: _artifact(seen_from(directory, file)))
    whole = _whole_policy(report)
    run = {
        "tool": {
            "driver": {
                "name": "reach",
                "version": metadata.version("reach-sandbox"),
                "rules": [_rule(code, levels[code]) for code in indices],
            }
        },
        # The category keeps one audit's upload from closing the alerts of another.
        "automationDetails": {"id": f"reach/{report.audit}/"},
        "originalUriBaseIds": {_ROOT: {"uri": directory.as_uri().removesuffix("/") + "/"}},
        "results": [
            _result(one, indices[one.code], one.origin or whole, artifact)
            for one in report.findings
        ],
        "properties": {
            "outcome": report.outcome,
            "summary": visible(report.summary),
            "passed": report.passed,
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(code: str, levels: set[Severity]) -> Object:
    return {
        "id": code,
        "shortDescription": {"text": code.replace("-", " ").capitalize()},
        "defaultConfiguration": {"level": next(one for one in Severity if one in levels)},
    }


def _result(
    finding: Finding, index: int, origin: Origin, artifact: Callable[[str], Object]
) -> Object:
    place = {
        "artifactLocation": artifact(origin.file),
        "region": {"startLine": max(origin.line, 1)},
    }
    details = {name: getattr(finding, name) for name in _DETAILS}
    return {
        "ruleId": finding.code,
        "ruleIndex": index,
        "level": finding.severity,
        "message": {"text": _message(finding)},
        "locations": [{"physicalLocation": place}],
        "properties": {name: visible(text, keep="\n") for name, text in details.items() if text},
    }


def _message(finding: Finding) -> str:
    lines = [finding.message]
    if finding.example:
        notes = finding.judged()
        lines.append(f"Example: {shortened(finding.example)}" + f" ({notes})" * bool(notes))
    text = "\n".join(map(visible, lines + finding.suggestion.splitlines()))
    # In a message, {0} is a placeholder and [text](target) a link.
    text = re.sub(r"[{}]", r"\g<0>\g<0>", text)
    return re.sub(r"(?<!\\)(\\*)([\[\]])", r"\1\1\\\2", text)


def _whole_policy(report: Report) -> Origin:
    """Where to put a finding with no origin: GitHub rejects a result without a location."""
    name = report.policies[-1].name if report.policies else "."
    return Origin(os.path.join(SHIPPED_DIRECTORY, f"{name}.yaml") if name in SHIPPED else name, 1)


def _artifact(path: Path) -> Object:
    if path.is_absolute():
        return {"uri": path.as_uri()}
    return {"uri": quote(bytes(path)), "uriBaseId": _ROOT}
