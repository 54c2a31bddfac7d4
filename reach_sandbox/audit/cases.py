"""Reads a file of expected verdicts: `deny: git push -f` on each line, or a JSON object."""

import os
import re

from msgspec import Struct

from reach_sandbox.audit.bench import Sample, read_text, refuse_binary
from reach_sandbox.effects.model import Command, Scene
from reach_sandbox.errors import ReachError
from reach_sandbox.json_lines import read_object
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.paths import absolute
from reach_sandbox.policy.rules import Origin
from reach_sandbox.request import Request
from reach_sandbox.shell import parse

_PLAIN = re.compile(
    r"(?:[-*]\s+)?(?P<verdict>(?:not[-_ ])?\w+)(?:\s+for\s+(?P<subject>[^\s:]+))?\s*:(?P<rest>.*)",
    re.IGNORECASE,
)
# As in YAML. To a shell this would be one program with blanks in its name.
_QUOTED_WHOLE = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)')(?:\s+#.*)?""")
_EXPECTATIONS = {verdict.value: frozenset({verdict}) for verdict in Verdict} | {
    f"not-{verdict}": frozenset(Verdict) - {verdict} for verdict in Verdict
}


class Case(Struct, frozen=True):
    origin: Origin
    sample: Sample
    accepted: frozenset[Verdict]


class _Entry(Struct, forbid_unknown_fields=True):
    command: str | None = None
    argv: tuple[str, ...] | None = None
    verdict: str | None = None
    expect: str | None = None
    subject: str | None = None
    cwd: str | None = None
    env: dict[str, str] | None = None
    kind: str | None = None
    why: str | None = None


def read_cases(path: str, scene: Scene) -> list[Case]:
    name, text = read_text(path)
    refuse_binary(name, text)
    cases = []
    for number, written in enumerate(text.split("\n"), 1):
        line = written.lstrip("\ufeff").strip()
        if line and not line.startswith("#"):
            origin = Origin(name, number)
            try:
                entry = read_object(line, _Entry) if line[0] in "{[" else _from_plain(line)
                cases.append(Case(origin, _sample(entry, scene), _accepted(entry)))
            except ReachError as error:
                raise origin.error(error.message, error.hint) from None
    if not cases:
        raise ReachError(f"{name} holds no case", "write one on each line, like: deny: git push -f")
    return cases


def _from_plain(line: str) -> _Entry:
    if not (match := _PLAIN.fullmatch(line)):
        raise ReachError("expected a verdict, a colon and a command", "like: deny: git push -f")
    command = match["rest"].strip()
    if quoted := _QUOTED_WHOLE.fullmatch(command):
        double, single = quoted.groups()
        command = (
            re.sub(r'\\(["\\])', r"\1", double) if double else (single or "").replace("''", "'")
        )
    if command.startswith("#"):
        raise ReachError("the command is empty")
    # A line that is not understood asks, so a slip of the pen could pass for a test.
    if problem := parse(command).problem:
        raise ReachError(
            f"cannot read this as shell: {problem}", "if it is meant so, write the case as JSON"
        )
    return _Entry(command, verdict=match["verdict"], subject=match["subject"])


def _sample(entry: _Entry, scene: Scene) -> Sample:
    command: Command | None = entry.command if entry.argv is None else entry.argv
    if command is None or None not in (entry.command, entry.argv):
        raise ReachError("a case needs either `command` or `argv`")
    request = Request(command, entry.cwd, entry.env or {})  # refuses what a real run would
    cwd = os.path.realpath(absolute(entry.cwd, scene.cwd, scene.home)) if entry.cwd else None
    subject = entry.subject and entry.subject.strip()
    return Sample(command, subject=subject, cwd=cwd, env=tuple(request.env.items()))


def _accepted(entry: _Entry) -> frozenset[Verdict]:
    choices = f"write one of: {', '.join(_EXPECTATIONS)}"
    written = entry.verdict or entry.expect
    if not written or (entry.verdict and entry.expect):
        raise ReachError("a case needs either `verdict` or `expect`", choices)
    if not (accepted := _EXPECTATIONS.get(re.sub("[_ ]", "-", written.strip().lower()))):
        raise ReachError(f"{written!r} is not a verdict", choices)
    return accepted
