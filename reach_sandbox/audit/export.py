"""The casbin model and rows of a policy, in a form that casbin's own file adapter reads whole."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec import Struct, to_builtins

from reach_sandbox.policy.csv_form import EXPORT_MARK
from reach_sandbox.policy.rulebook import MODEL_FILE, policy_rows
from reach_sandbox.policy.rules import Policy, Rule

# The adapter knows no quoting: it splits at commas, and pairs up brackets across fields.
_BREAKS_A_ROW = re.compile(r"[%,()\[\]]")


class Export(Struct, frozen=True):
    policy: Policy
    model: str
    rows: list[list[str]]
    """`p` rows end in an index into the policy's rules."""

    def to_dict(self) -> dict[str, Any]:
        rules = [_described(rule) for rule in self.policy.rules]
        named = {"policy": self.policy.name, "digest": self.policy.digest}
        return {**named, "model": self.model, "rows": self.rows, "rules": rules}

    def files(self) -> dict[str, str]:
        lines = [EXPORT_MARK, f"# {json.dumps(self.policy.name)}, digest {self.policy.digest}"]
        for row in self.rows:
            if row[0] == "p":
                lines.append(f"# {json.dumps(_described(self.policy.rules[int(row[-1])]))}")
            lines.append(", ".join(_BREAKS_A_ROW.sub(lambda c: quote(c[0]), one) for one in row))
        return {"model.conf": self.model, "policy.csv": "".join(f"{line}\n" for line in lines)}


def export_policy(policy: Policy) -> Export:
    rows = [["p", *row] for row in policy_rows(policy)]
    rows += [["g", link.member, link.role] for link in policy.roles]
    return Export(policy, Path(MODEL_FILE).read_text(encoding="utf-8"), rows)


def _described(rule: Rule) -> dict[str, Any]:
    fields = {
        "verdict": rule.verdict,
        "pattern": str(rule.pattern),
        "except": [str(pattern) for pattern in rule.exceptions],
        "grant": to_builtins(rule.grant),
        "origin": str(rule.origin),
    }
    return {name: value for name, value in fields.items() if value}
