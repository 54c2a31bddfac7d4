"""What is never suggested. Stricter than lint, since nobody has thought about these rules yet."""

import os
import re

from reach_sandbox.audit.bench import Sample
from reach_sandbox.audit.dangers import Dangers, opens_network
from reach_sandbox.audit.runners import runs_any_code, runs_the_workspace
from reach_sandbox.effects import Programs
from reach_sandbox.effects.model import Effect, Kind, Part, Scene
from reach_sandbox.policy.effect_match import is_block_device, is_env_file
from reach_sandbox.policy.grants import NOTHING
from reach_sandbox.policy.model import Decision, Risk
from reach_sandbox.policy.rules import CommandPattern, Keyword, Policy, Rule
from reach_sandbox.policy.workspace import SHARED_DIRECTORIES, is_too_broad
from reach_worker.paths import within

_IN_GIT = re.compile(r"/\.git(/|$)")
# An address or a local name may be a cloud's metadata service, or Docker's port.
_PUBLIC_HOST = re.compile(r"(?!metadata\.)([\w-]+\.)+(?!local|internal$)[a-z]{2,}(:\d+)?")
_SENDS = re.compile(r"--(data|json|form|upload|request|post|method|body)")
_STANDARD_INPUT = re.compile(r"(.*=)?(-|/dev/stdin|/dev/fd/\d+|/proc/self/fd/\d+)")
_INTERACTIVE = frozenset({"-s", "-i", "code", "pdb", "asyncio", "IPython"})
_CONSOLES = re.compile(
    r"sqlite3|duckdb|psql|mysql|ipython3?|irb|R|ghci|jshell|gdb|lldb|ed|ex|n?vim?|view|emacs"
    r"|nc|ncat|netcat|socat|telnet"
)


class Caution:
    def __init__(self, policy: Policy, scene: Scene) -> None:
        self._scene = scene
        self._dangers = Dangers(policy, scene)
        self._programs = Programs(policy.programs)

    def accepts_rule(self, rule: Rule) -> bool:
        grant, pattern = rule.grant or NOTHING, rule.pattern
        # A granted variable may have any value, and many choose the code that runs.
        if grant.unconfined or grant.secret or grant.credentials or grant.socket or grant.env:
            return False
        if opens_network(rule) or any(map(_IN_GIT.search, grant.write)):
            return False
        if isinstance(pattern, CommandPattern):
            too_broad = "*" in pattern.words or self._runs_its_input(pattern)
            too_broad = too_broad or _is_shared(pattern.program, self._scene.workspace)
        else:
            too_broad = pattern.target in tuple(Keyword) or bool(_IN_GIT.search(pattern.target))
        return not (too_broad or self._dangers.of(rule))

    def accepts_decision(self, decision: Decision, sample: Sample) -> bool:
        """For a command that is allowed thanks to a new rule."""
        grant = decision.grant
        if decision.risk is Risk.CRITICAL or "*" in grant.net:
            return False
        if grant.unconfined or grant.secret or grant.credentials:
            return False
        workspace = self._scene.workspace
        if sample.workspace and sample.workspace != workspace:
            workspace = (
                None if is_too_broad(sample.workspace, self._scene.home) else sample.workspace
            )
        return all(self._is_mild(effect, workspace) for effect in decision.effects) and not any(
            _sends_data(part) or _hands_code_a_path_outside(part, workspace)
            for part in decision.analysis.parts
        )

    def _runs_its_input(self, pattern: CommandPattern) -> bool:
        """`allow: python3` has no wildcard, yet admits any program in a here-document."""
        program, words, programs = pattern.program, pattern.words, self._programs
        if _CONSOLES.fullmatch(os.path.basename(program)):
            return True
        if any(map(_STANDARD_INPUT.fullmatch, words)):
            return True
        if runs_the_workspace((os.path.basename(program),), programs):
            return False  # `make` alone runs the project's own files
        if not runs_any_code((program, "*"), programs):
            return False
        awaits_code = "-m" not in words and runs_any_code((program, *words, "*"), programs)
        return awaits_code or not _INTERACTIVE.isdisjoint(words)

    def _is_mild(self, effect: Effect, workspace: str | None) -> bool:
        kind, target = effect.kind, effect.target
        if kind is Kind.SYSTEM:
            return False
        if kind is Kind.CODE or target is None:
            return kind is not Kind.DELETE  # `git clean -fdx` loses what nobody has named
        if kind is Kind.NET:
            return bool(_PUBLIC_HOST.fullmatch(target))
        if is_env_file(target) or is_block_device(target):
            return False
        if kind is Kind.READ or not _is_outside(target, workspace):
            return True
        # Whatever makes or removes a name outside gets the whole directory.
        if kind is Kind.DELETE or effect.entry or effect.recursive:
            return False
        if within(target, home := self._scene.home):
            # Further down are `~/bin` and other projects, whose files run outside any sandbox.
            directory, name = os.path.split(target)
            return directory == home and not name.startswith(".")
        return _is_shared(target, workspace)


def _is_shared(path: str, workspace: str | None) -> bool:
    """Whether any user of the machine could have put it there."""
    return _is_outside(path, workspace) and any(within(path, one) for one in SHARED_DIRECTORIES)


def _is_outside(path: str, workspace: str | None) -> bool:
    return not (workspace and within(path, workspace))


def _sends_data(part: Part) -> bool:
    uses_network = any(effect.kind is Kind.NET for effect in part.effects)
    return uses_network and any(map(_SENDS.match, part.flags))


def _hands_code_a_path_outside(part: Part, workspace: str | None) -> bool:
    """`python3 /tmp/x.py` needs a rule to write the very file that it runs."""
    return any(effect.kind is Kind.CODE for effect in part.effects) and any(
        one.kind is Kind.WRITE and one.target and _is_outside(one.target, workspace)
        for one in part.effects
        if not one.redirect
    )
