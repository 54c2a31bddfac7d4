"""Looks for a line that the real judge permits more under one policy than under the other."""

from collections.abc import Iterator
from functools import cache

from msgspec import Struct, structs

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.diff_gaps import Gap, Topic
from reach_sandbox.audit.diff_side import Audience, Side
from reach_sandbox.caller import own_files
from reach_sandbox.policy import Judge
from reach_sandbox.policy.effect_match import host_of
from reach_sandbox.policy.explain import describe_access
from reach_sandbox.policy.grants import NOTHING, Granter
from reach_sandbox.policy.model import Decision, Verdict

_STRICTNESS = list(Verdict)
_SUBJECTS_A_GAP = 3
_LINES_A_GAP = 60
# Judging a line takes time in proportion to the rules. So fewer are tried as the rules grow, or
# a policy in which everything changed would take n² steps.
_EFFORT = 40_000
_LEAST_LINES = 40
_LINES_A_JUDGE = 8


class Witness(Struct, frozen=True):
    line: str
    subject: str
    """Empty if it is a stranger."""
    strict: Verdict
    lax: Verdict
    access: str = ""
    """What more it gets under the lax policy."""
    nested: bool = False
    """Only the strict policy stops a job from starting it."""


class Search:
    def __init__(self, auditor: Auditor, strict: Side, lax: Side, subjects: list[str]) -> None:
        self._auditor, self._strict, self._lax, self._subjects = auditor, strict, lax, subjects
        rules = max(len(strict.policy.rules), len(lax.policy.rules))
        self._lines_left = max(_LEAST_LINES, _EFFORT // (rules + 25))
        self._judges = cache(self._make_judges)
        self._granter = Granter(lax.covering.territory)

    @property
    def is_spent(self) -> bool:
        return self._lines_left <= 0

    def witness(self, gap: Gap) -> Witness | None:
        for subject in self._some_of(gap.audience):
            for _, line in zip(range(_LINES_A_GAP), gap.lines(), strict=False):
                if self.is_spent:
                    return None
                self._lines_left -= 1
                if found := self._compare(line, subject, gap.topic):
                    return found
        return None

    def _some_of(self, audience: Audience) -> Iterator[str]:
        for _ in range(_SUBJECTS_A_GAP):
            if audience and not self.is_spent:
                first = audience & -audience
                audience ^= first
                yield self._subjects[first.bit_length() - 1]

    def _make_judges(self, subject: str, namespaces: bool) -> tuple[Judge, Judge]:
        self._lines_left -= _LINES_A_JUDGE
        scene, kept = self._auditor.scene, (own_files(), self._auditor.state.spellings)
        strict, lax = (
            Judge(side.policy, subject, scene, *kept, has_namespaces=lambda: namespaces)
            for side in (self._strict, self._lax)
        )
        return strict, lax

    def _compare(self, line: str, subject: str, topic: Topic) -> Witness | None:
        judges = self._judges(subject, topic is not Topic.ISOLATION)
        strict, lax = (judge.decide(line) for judge in judges)
        named = "" if subject == self._subjects[0] else subject
        found = Witness(line, named, strict.verdict, lax.verdict)
        if _STRICTNESS.index(lax.verdict) < _STRICTNESS.index(strict.verdict):
            return found
        if lax.verdict is strict.verdict and (access := self._more_access(strict, lax)):
            return structs.replace(found, access=access)
        if topic is Topic.RESTRICTION and strict.analysis.argv:
            argv, cwd = strict.analysis.argv, self._auditor.scene.cwd
            stopped, still = (judge.objection_to_nested(argv, cwd, ()) for judge in judges)
            if stopped and not still:
                return structs.replace(found, nested=True)
        return None

    def _more_access(self, strict: Decision, lax: Decision) -> str:
        had = strict.grant
        more = self._granter.unearned(lax.grant, structs.replace(had, unconfined=False))
        if had.unconfined:
            more = structs.replace(NOTHING, env=more.env, secret=more.secret)
        hosts = tuple(host for host in more.net if host_of(host) not in had.net)
        more = structs.replace(more, net=hosts)
        if lax.verdict is Verdict.ASK:  # a yes gives these where no rule says anything
            more = structs.replace(more, net=tuple({*hosts} - {"*"}), credentials=())
        return describe_access(more)
