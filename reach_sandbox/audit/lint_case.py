"""The policy that is being linted, and the real judge's word on examples."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from msgspec import structs

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.bench import is_shipped, surely
from reach_sandbox.audit.diff_side import Side, subjects_of
from reach_sandbox.audit.report import Finding
from reach_sandbox.policy import Judge
from reach_sandbox.policy.load import SHIPPED
from reach_sandbox.policy.model import Decision
from reach_sandbox.policy.rules import Policy, Rule

# Judging a line takes time in proportion to the rules, so the larger a policy, the fewer lines.
_EFFORT = 50_000
_LEAST_LINES = 40
_LINES_A_JUDGE = 12

Shows = Callable[[Decision, list[Rule]], bool]
"""Whether a decision, with the rules that had a say in it, bears a finding out."""


class Case:
    def __init__(self, auditor: Auditor, policy: Policy) -> None:
        self.policy, self.scene = policy, auditor.scene
        self.auditor, self._subjects = auditor, subjects_of(policy)
        self.side = Side(policy, self._subjects, self.scene)
        self.programs = self.side.covering.programs
        all_count = policy.name in SHIPPED or is_shipped(policy.name)
        self.rules = [one for one in policy.rules if all_count or not is_shipped(one.origin.file)]
        """Those that are the author's to mend."""
        self.restrictions = self.side.covering.index(self.side.restrictions)
        self._lines_left = max(_LEAST_LINES, _EFFORT // (len(policy.rules) + 50))
        self._judge = cache(self._make_judge)

    @property
    def is_spent(self) -> bool:
        return self._lines_left <= 0

    def binds_all(self, other: Rule, rule: Rule) -> bool:
        """Whether `other` binds everyone whom `rule` does."""
        return not self.side.audience(rule) & ~self.side.audience(other)

    def confirmed(
        self, finding: Finding, rules: Iterable[Rule], lines: Iterable[str], shows: Shows
    ) -> Finding | None:
        """With the first line that shows it, judged for someone whom all of `rules` bind."""
        audience = self.side.everyone
        for rule in rules:
            audience &= self.side.audience(rule)
        first = (audience & -audience).bit_length() - 1
        for line in self._affordable(lines) if audience else ():
            judge = self._judge(self._subjects[first])
            decision = judge.decide(line)
            if shows(decision, surely(judge.rules_matching(decision))):
                subject = self._subjects[first] if first else ""
                return structs.replace(
                    finding, example=line, subject=subject, after=decision.verdict
                )
        return None

    def _affordable(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            if self.is_spent:
                return
            self._lines_left -= 1
            yield line

    def _make_judge(self, subject: str) -> Judge:
        self._lines_left -= _LINES_A_JUDGE
        return self.auditor.judge(self.policy, subject)


def cited(rule: Rule) -> str:
    return f"`{rule.verdict}: {rule.pattern}`"
