"""Commands to try a policy on, and the judging of each where it belongs."""

import os
from collections.abc import Iterable, Iterator

from msgspec import Struct, structs

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.report import Finding, Severity
from reach_sandbox.effects.model import Command
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import Judge
from reach_sandbox.policy.command_match import Match
from reach_sandbox.policy.load import SHIPPED_DIRECTORY
from reach_sandbox.policy.model import Decision, Grant, Verdict
from reach_sandbox.policy.rules import Origin, Policy, Rule
from reach_sandbox.policy.workspace import is_too_broad

STANDARD_INPUT = "-"


class Recorded(Struct, frozen=True):
    """What the ledger says of a job's decision."""

    verdict: Verdict
    digest: str
    targets: frozenset[tuple[str, str | None]]
    """The kind and target of each effect."""
    created: tuple[str, ...]
    """Files outside the workspace that did not exist yet."""
    declined: bool


class Sample(Struct, frozen=True):
    """Equal samples get equal decisions. What is None is as for whoever runs the audit."""

    command: Command
    prelude: str = ""
    """Earlier lines of its script that it depends on."""
    subject: str | None = None
    workspace: str | None = None
    cwd: str | None = None
    env: tuple[tuple[str, str], ...] = ()
    needs: Grant = Grant()
    recorded: Recorded | None = None


Place = Origin | int
"""A line of a file, or a job's id."""


class Sighting(Struct):
    sample: Sample
    first: Place
    count: int = 0


def tally(found: Iterable[tuple[Place, Sample]]) -> list[Sighting]:
    """Each distinct sample once, the most frequent first."""
    sightings: dict[Sample, Sighting] = {}
    for place, sample in found:
        sightings.setdefault(sample, Sighting(sample, place)).count += 1
    return sorted(sightings.values(), key=lambda one: -one.count)


class Bench:
    """One policy's judges: one for each subject and workspace that the samples name."""

    def __init__(self, auditor: Auditor, policy: Policy) -> None:
        self.policy = policy
        self._auditor = auditor
        self._judges: dict[tuple[str | None, str | None], Judge] = {}

    def decide(self, sample: Sample) -> Decision:
        command = f"{sample.prelude}\n{sample.command}" if sample.prelude else sample.command
        return self._judge(sample).decide(command, sample.cwd, dict(sample.env), sample.needs)

    def rules_matching(self, sample: Sample, decision: Decision) -> dict[Rule, Match]:
        return self._judge(sample).rules_matching(decision, sample.needs)

    def _judge(self, sample: Sample) -> Judge:
        key = subject, workspace = sample.subject, sample.workspace
        if key not in self._judges:
            scene = self._auditor.scene
            if workspace and workspace != scene.workspace:
                # For a job that had no workspace, the ledger holds its caller's directory.
                inside = None if is_too_broad(workspace, scene.home) else workspace
                scene = structs.replace(scene, cwd=workspace, workspace=inside)
            self._judges[key] = self._auditor.judge(self.policy, subject, scene)
        return self._judges[key]


def surely(matching: dict[Rule, Match]) -> list[Rule]:
    """A command with an unknown program may match every rule, which exercises none."""
    return [rule for rule, match in matching.items() if match is Match.YES]


def unreached(
    policy: Policy, reached: set[Rule], code: str, severity: Severity, message: str
) -> Iterator[Finding]:
    """Shipped rules are not the user's to tend, unless a shipped policy is the one at hand."""
    all_count = not os.path.isabs(policy.name) or is_shipped(policy.name)
    for rule in policy.rules:
        if rule not in reached and (all_count or not is_shipped(rule.origin.file)):
            yield Finding(
                code, severity, f"{message} `{rule.verdict}: {rule.pattern}`", rule.origin
            )


def is_shipped(path: str) -> bool:
    return os.path.dirname(path) == str(SHIPPED_DIRECTORY)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def read_text(path: str) -> tuple[str, str]:
    """The name to cite it by, and its text. Stray bytes survive, as in file names."""
    name, source = ("<stdin>", os.dup(0)) if path == STANDARD_INPUT else (path, path)
    try:
        with open(source, encoding="utf-8-sig", errors="surrogateescape") as file:
            # The judge gets the file's own bytes, whatever the locale.
            return name, os.fsdecode(file.read().encode(errors="surrogateescape"))
    except OSError as error:
        raise ReachError(f"cannot read {name}: {error.strerror}") from None


def refuse_binary(name: str, text: str) -> None:
    if (at := text.find("\0")) >= 0:
        raise Origin(name, text.count("\n", 0, at) + 1).error("not UTF-8 text", "save it as UTF-8")
