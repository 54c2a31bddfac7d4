"""Who asks, from where, and under which policy. Ambient state is read here and nowhere below."""

import copy
import os
import pwd
import site
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache

import reach_policies
from msgspec import structs

import reach_worker
from reach_sandbox.concealing import secret_values
from reach_sandbox.effects.model import Scene
from reach_sandbox.effects.paths import agent_runner
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import Judge, find_workspace, load_policy
from reach_sandbox.policy.model import Decision
from reach_sandbox.policy.paths import absolute
from reach_sandbox.policy.rules import Policy
from reach_sandbox.request import Request
from reach_sandbox.state import State, home_directory
from reach_worker.paths import outermost
from reach_worker.probe import has_namespaces
lazy from reach_sandbox.policy.saving import save_rules

PathLike = str | os.PathLike[str]


class Caller:
    def __init__(
        self,
        policy: PathLike | Policy | None,
        workspace: PathLike | None,
        state: State,
        environ: Mapping[str, str],
        cwd: str | None = None,
        umask: int | None = None,
        kept: tuple[str, ...] = (),
        subject: str | None = None,
        hidden: tuple[str, ...] = (),
    ) -> None:
        """`cwd` and `umask` are this thread's own unless given.

        No job can change `kept`, or even read `hidden`.
        """
        self.environ = dict(environ)
        self.subject = subject or user_name()
        self.umask = _umask() if umask is None else umask
        self.home = home_directory(environ)
        self._state, self._kept = state, (*own_files(), *kept)
        self._hidden = (*state.spellings, *hidden)
        self._shown: tuple[str, ...] = ()
        self.cwd = cwd or _current_directory()
        named = None if workspace is None else os.fspath(workspace)
        self.workspace = find_workspace(named, self.cwd, self.home)
        if self.workspace and os.path.commonpath([self.workspace, self.cwd]) != self.workspace:
            self.cwd = self.workspace
        self._has_named_policy = policy is not None or bool(environ.get("REACH_POLICY"))
        self._load(policy)

    def _load(self, source: PathLike | Policy | None) -> None:
        policy = source if isinstance(source, Policy) else load_policy(source, self.environ)
        scene = Scene(self.cwd, self.home, self.environ, self.workspace)
        self.judge = Judge(policy, self.subject, scene, self._kept, self._hidden, has_namespaces)
        self.policy, self.baseline = policy, self.judge.baseline
        if self._shown:
            readable = outermost((*self.baseline.read, *filter(os.path.exists, self._shown)))
            self.baseline = structs.replace(self.baseline, read=readable)

    def keeping(self, paths: tuple[str, ...]) -> Caller:
        """The same caller, whose jobs cannot change these either, and can run our own code."""
        twin = copy.copy(self)
        twin._kept, twin._shown = (*self._kept, *paths), own_files()
        twin._load(self.policy)
        return twin

    def save_rules(self, rules: str) -> None:
        """Add allow rules to the policy's file. They apply from now on."""
        self._state.create()
        save_rules(self.policy, rules, f"{self._state.locks}/policy", self.environ)
        self._load(self.policy.saves_to)

    @property
    def named_policy(self) -> str | None:
        """None if it is whichever the user's config directory has."""
        return self.policy.name if self._has_named_policy else None

    @property
    def key_space(self) -> str:
        return self.workspace or self.cwd

    def directory(self, request: Request) -> str:
        if request.cwd is None:
            return self.cwd
        return os.path.realpath(os.path.join(self.cwd, request.cwd))

    def decide(self, request: Request, cwd: str) -> Decision:
        needs = request.needs
        if needs.read or needs.write or needs.socket:
            paths = {name: getattr(needs, name) for name in ("read", "write", "socket")}
            resolved = {name: self._resolved(each, cwd) for name, each in paths.items()}
            needs = structs.replace(needs, **resolved)
        return self.judge.decide(request.command, cwd, request.env or None, needs)

    def secrets(self, request: Request, decision: Decision | None = None) -> tuple[str, ...]:
        return secret_values(request, self.environ, decision.grant if decision else request.needs)

    def _resolved(self, paths: tuple[str, ...], cwd: str) -> tuple[str, ...]:
        return tuple(os.path.realpath(absolute(path, cwd, self.home)) for path in paths)


def _current_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise ReachError("the current directory no longer exists") from None


def user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def _umask() -> int:
    # Reading it means setting it. Another thread's new file errs on the private side meanwhile.
    umask = os.umask(0o077)
    os.umask(umask)
    return umask


@cache
def own_files() -> tuple[str, ...]:
    """Whoever can write one of these decides what the next `reach` does."""
    paths = [
        os.path.dirname(__file__),
        *reach_worker.__path__,
        *reach_policies.__path__,
        sys.executable,
        agent_runner(),
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
    ]
    if sys.prefix != sys.base_prefix:
        paths.append(sys.prefix)
    if site.ENABLE_USER_SITE:
        paths.append(site.getusersitepackages())
    # An installation of its own is kept whole. /usr and /usr/local may hold a workspace too.
    if sys.base_prefix not in ("/", "/usr", "/usr/local"):
        paths.append(sys.base_prefix)
    return tuple(sorted({os.path.realpath(path) for path in paths}))
