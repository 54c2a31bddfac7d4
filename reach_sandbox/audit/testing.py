"""Tries a policy on its rules' examples and on expected verdicts."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from tempfile import TemporaryDirectory

from msgspec import structs

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.bench import Bench, Sample, counted, is_shipped, surely, unreached
from reach_sandbox.audit.cases import Case, read_cases
from reach_sandbox.audit.report import Finding, Report, Severity
from reach_sandbox.display import spelled
from reach_sandbox.policy.command_match import Match
from reach_sandbox.policy.model import Decision, Verdict
from reach_sandbox.policy.rules import EVERYONE, Policy, Rule


def run_tests(auditor: Auditor, policy: Policy, files: Sequence[str], strict: bool) -> Report:
    cases = [case for file in files for case in read_cases(file, auditor.scene)]
    tester = _Tester(auditor, policy)
    with TemporaryDirectory(prefix="reach-") as scratch:
        repository = os.path.join(os.path.realpath(scratch), "workspace")
        os.makedirs(os.path.join(repository, ".git"))
        results = [*tester.try_examples(repository), *map(tester.try_case, cases)]
    findings = [finding for finding in results if finding]
    failed = sum(finding.severity is Severity.ERROR for finding in findings)
    severity = Severity.ERROR if strict else Severity.NOTE
    untested = list(unreached(policy, tester.reached, "untested-rule", severity, "no test reaches"))
    passed = not failed and not (strict and untested)
    summary = f"{counted(len(results), 'test')}, {failed:,} failed"
    summary += f"; {counted(len(untested), 'rule')} that no test reaches" * bool(untested)
    outcome = "passed" if passed else "failed"
    return Report("test", (policy,), outcome, summary, (*findings, *untested), passed)


class _Tester:
    def __init__(self, auditor: Auditor, policy: Policy) -> None:
        self._bench = Bench(auditor, policy)
        allowing = tuple(rule for rule in policy.rules if rule.verdict is Verdict.ALLOW)
        self._allowing_only = Bench(auditor, structs.replace(policy, rules=allowing))
        self._has_workspace = auditor.scene.workspace is not None
        self.reached: set[Rule] = set()

    def try_examples(self, empty_repository: str) -> Iterator[Finding | None]:
        # An entry with several patterns gave a rule for each. Any of them may match.
        entries: dict[object, list[Rule]] = defaultdict(list)
        for rule in self._bench.policy.rules:
            entries[structs.replace(rule, pattern=None)].append(rule)
        for entry in entries.values():
            # Shipped examples speak of some repository, whatever this directory holds.
            anywhere = is_shipped(entry[0].origin.file) or not self._has_workspace
            workspace = empty_repository if anywhere else None
            for name in entry[0].subjects:
                subject = None if name == EVERYONE else name
                for command in entry[0].examples:
                    yield self._try_example(entry, Sample(command, "", subject, workspace))
                for command in entry[0].counterexamples:
                    yield self._try_counterexample(entry, Sample(command, "", subject, workspace))

    def try_case(self, case: Case) -> Finding | None:
        decision, _ = self._try(case.sample)
        if decision.verdict in case.accepted:
            return None
        accepted = [verdict for verdict in Verdict if verdict in case.accepted]
        return Finding(
            "wrong-verdict",
            Severity.ERROR,
            f"expected {' or '.join(accepted)}, got {decision.verdict}: {decision.reason}",
            case.origin,
            "\n".join(f"rule {rule}" for rule in decision.rules),
            spelled(case.sample.command),
            case.sample.subject or "",
            before=accepted[0] if len(accepted) == 1 else None,
            after=decision.verdict,
        )

    def _try_example(self, entry: list[Rule], sample: Sample) -> Finding | None:
        decision, match = self._try(sample, entry)
        verdict = entry[0].verdict
        if not match:
            problem = "the rule does not match its example"
        elif match is Match.MAYBE and verdict is Verdict.DENY:
            problem = "the rule only may match its example, which is not enough to deny it"
        elif decision.verdict is not verdict and not is_shipped(entry[0].origin.file):
            problem = f"the rule matches its example, but does not settle it: {decision.reason}"
            return _finding("example-overruled", Severity.WARNING, problem, entry, sample, decision)
        else:
            return None
        return _finding("example-unmatched", Severity.ERROR, problem, entry, sample, decision)

    def _try_counterexample(self, entry: list[Rule], sample: Sample) -> Finding | None:
        decision, match = self._try(sample, entry)
        if not match:
            return None
        # `allow: curl *` with one host granted has a say in a call to another, but does not let
        # it through. That a `deny` rule stops the command is no credit to this rule, though.
        allows = entry[0].verdict is Verdict.ALLOW
        if allows and self._allowing_only.decide(sample).verdict is not Verdict.ALLOW:
            return None
        problem = f"the rule {'matches' if match is Match.YES else 'may match'} its counterexample"
        return _finding("counterexample-matched", Severity.ERROR, problem, entry, sample, decision)

    def _try(self, sample: Sample, entry: Sequence[Rule] = ()) -> tuple[Decision, Match]:
        decision = self._bench.decide(sample)
        matching = self._bench.rules_matching(sample, decision)
        self.reached.update(surely(matching))
        return decision, max((matching.get(rule, Match.NO) for rule in entry), default=Match.NO)


def _finding(
    code: str, severity: Severity, text: str, entry: list[Rule], sample: Sample, decision: Decision
) -> Finding:
    example, subject = spelled(sample.command), sample.subject or ""
    return Finding(
        code, severity, text, entry[0].origin, "", example, subject, None, decision.verdict
    )
