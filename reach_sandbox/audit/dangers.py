"""What an allow rule gives away beyond what it seems to: any code, a way out, a secret."""

import re
import shlex
from collections.abc import Iterator

from msgspec import Struct

from reach_sandbox.audit.launchpads import Launchpad, Launchpads
from reach_sandbox.audit.runners import (
    code_arguments,
    runs_any_code,
    runs_the_workspace,
    writing_arguments,
)
from reach_sandbox.audit.samples import command_line, instance, rule_samples
from reach_sandbox.effects import Programs
from reach_sandbox.effects.model import Effect, Kind, Part, Scene
from reach_sandbox.policy.bound import EffectRule
from reach_sandbox.policy.grants import NOTHING
from reach_sandbox.policy.model import Grant, Verdict
from reach_sandbox.policy.paths import is_glob, split_glob
from reach_sandbox.policy.rules import CommandPattern, EffectPattern, Keyword, Policy, Rule
from reach_sandbox.policy.secrets import looks_secret
from reach_sandbox.policy.territory import Territory
from reach_worker.paths import within

_CONTROL_SOCKET = re.compile(
    r".*/((docker|podman|containerd|crio|libvirt)[^/]*sock|(lxd|incus)/unix\.socket"
    r"|systemd/private|dbus/system_bus_socket|user/\d+/bus|tmux-\d+/[^/]+)"
)
_ANY_WRITER = Part("", None, (), ())


class Danger(Struct, frozen=True):
    code: str
    message: str
    suggestion: str
    lines: tuple[str, ...]
    """Shell lines that may show it. Only the judge can confirm one."""
    exhaustive: bool = False
    """If the policy refuses all of `lines`, another rule has closed the hole."""
    kinds: tuple[Kind, ...] = ()
    """A line shows it only if it has one of these effects."""


class Dangers:
    """For one workspace and PATH. The policy's own rules play no part."""

    def __init__(self, policy: Policy, scene: Scene) -> None:
        self._territory = Territory(policy, scene, (), ())
        self._programs = Programs(policy.programs)
        self._launchpads = Launchpads(scene)

    def of(self, rule: Rule) -> list[Danger]:
        """Empty for a harmless rule. Several may have one code."""
        if rule.verdict is not Verdict.ALLOW:
            return []
        found = list(self._of_grant(rule, rule.grant)) if rule.grant else []
        if isinstance(rule.pattern, EffectPattern) and rule.pattern.kind is Kind.WRITE:
            found += self._of_writing(rule, rule.pattern)
        return found

    def _of_grant(self, rule: Rule, grant: Grant) -> Iterator[Danger]:
        pattern, lines = rule.pattern, tuple(rule_samples(rule))
        if isinstance(pattern, CommandPattern):
            words = (pattern.program, *pattern.words)
            any_code = runs_any_code(words, self._programs)
            editable = runs_the_workspace(words, self._programs)
            ways = code_arguments(words, self._programs)
            with_code = tuple(command_line(pattern, one) for one in ways)
            if grant.unconfined:
                yield from self._of_free_writing(pattern)
        else:
            any_code, editable, with_code = pattern.kind is Kind.CODE, False, lines

        if grant.unconfined and any_code:
            message = f"{pattern} runs any code, outside the sandbox"
            advice = "spell out the arguments, or grant paths and hosts in place of unconfined"
            # What find starts is judged on its own, so this rule alone may not let it run.
            nests = isinstance(pattern, CommandPattern) and pattern.program == "find"
            kinds = (Kind.CODE, Kind.SYSTEM)
            yield Danger("unconfined-code", message, advice, with_code, nests, kinds)
        elif grant.unconfined and isinstance(pattern, EffectPattern):
            message = f"any program that has the effect {pattern} leaves the sandbox"
            yield Danger("unconfined-code", message, "grant unconfined to one command", lines)
        elif grant.unconfined and editable:
            message = f"{pattern} runs files of the workspace, which jobs can edit, unconfined"
            advice = "name a script outside the workspace, or make it an ask rule"
            yield Danger("unconfined-workspace-code", message, advice, lines)

        secrets = secrets_of(rule) or ("its credentials",) * (any_code and bool(grant.credentials))
        if secrets and opens_network(rule):
            message = f"{pattern} gets {', '.join(secrets)} and can reach any host"
            yield Danger("secret-with-open-network", message, "list its hosts under net", lines)
        for socket in filter(_CONTROL_SOCKET.fullmatch, grant.socket):
            message = f"{socket} starts programs outside the sandbox for whoever connects"
            if any_code or editable or not _is_exact(rule):
                advice = "grant it to exact commands only"
                yield Danger(
                    "control-socket", message, advice, with_code if any_code else lines, any_code
                )
        for tree in self._territory.granted(grant.write):
            for place in self._launchpads.touching(tree):
                # Git's hooks are opened only by a grant that names them.
                if "/.git/" not in place.path or ".git" in tree:
                    yield _writable(place, lines, exhaustive=False)

    def _of_free_writing(self, pattern: CommandPattern) -> Iterator[Danger]:
        words = (pattern.program, *pattern.words)
        if ways := writing_arguments(words, self._programs, "~/.bashrc"):
            message = f"{pattern} writes any file, outside the sandbox: a shell's start-up file too"
            advice = "grant write on the paths that it needs, in place of unconfined"
            lines = tuple(command_line(pattern, one) for one in ways)
            kinds = (Kind.WRITE, Kind.DELETE)
            yield Danger("writable-startup-file", message, advice, lines, True, kinds)

    def _of_writing(self, rule: Rule, pattern: EffectPattern) -> Iterator[Danger]:
        territory = self._territory
        glob = (
            "/" if pattern.target in (Keyword.ANY, Keyword.SYSTEM_DIRECTORIES) else pattern.target
        )
        if glob in tuple(Keyword):
            return
        base, rest = split_glob(glob, territory.anchor, territory.home)
        base = territory.trusted(base)
        if not (places := self._launchpads.touching(base)):
            return
        bound = EffectRule(rule, pattern, territory, self._programs)
        for place in places:
            paths = [f"{place.path}/anything" if place.is_directory else place.path]
            if place.is_directory and within(base, place.path):
                paths.append(base + instance(rest))
            for path in paths:
                effect = Effect(Kind.WRITE, path)
                if bound.covers(_ANY_WRITER, effect, territory.zone(effect, _ANY_WRITER)):
                    lines = (f"echo anything >> {shlex.quote(path)}", f"touch {shlex.quote(path)}")
                    yield _writable(place, lines, exhaustive=True)
                    break


def secrets_of(rule: Rule) -> tuple[str, ...]:
    grant = rule.grant or NOTHING
    return (*grant.secret, *filter(looks_secret, grant.env))


def opens_network(rule: Rule) -> bool:
    """Whether it admits hosts that anybody can own: `*` or `*.com`, but not `*.example.com`."""
    hosts = list((rule.grant or NOTHING).net)
    if isinstance(rule.pattern, EffectPattern) and rule.pattern.kind is Kind.NET:
        hosts.append("*" if rule.pattern.target == Keyword.ANY else rule.pattern.target)
    domains = (".".join(host.split(".")[-2:]) for host in hosts if re.search(r"^\*|[a-z]", host))
    return rule.verdict is Verdict.ALLOW and any(map(is_glob, domains))


def _is_exact(rule: Rule) -> bool:
    return isinstance(rule.pattern, CommandPattern) and not is_glob(rule.pattern.text)


def _writable(place: Launchpad, lines: tuple[str, ...], exhaustive: bool) -> Danger:
    message = f"a job can write {place.path}, which {place.role}: its code would run unconfined"
    return Danger(place.code, message, "allow a narrower path", lines, exhaustive)
