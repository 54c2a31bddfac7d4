"""Who asks, from where, and under which policy. Ambient state is read here and nowhere below."""

import os
import pwd
import site
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache

import reach_policies

import reach_worker
from reach_sandbox.effects.model import Scene
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import Judge, find_workspace, load_policy
from reach_sandbox.policy.model import Decision
from reach_sandbox.request import Request
from reach_sandbox.state import State, home_directory

PathLike = str | os.PathLike[str]


class Caller:
    def __init__(
        self,
        policy: PathLike | None,
        workspace: PathLike | None,
        state: State,
        environ: Mapping[str, str],
    ) -> None:
        self.environ = dict(environ)
        self.subject = user_name()
        self.umask = _umask()
        self.home = home_directory(environ)
        self.policy = load_policy(policy, environ)
        self.cwd = _current_directory()
        named = None if workspace is None else os.fspath(workspace)
        self.workspace = find_workspace(named, self.cwd, self.home)
        if self.workspace and os.path.commonpath([self.workspace, self.cwd]) != self.workspace:
            self.cwd = self.workspace
        scene = Scene(self.cwd, self.home, self.environ, self.workspace)
        self._judge = Judge(self.policy, self.subject, scene, _own_files(), (state.root,))
        self.baseline = self._judge.baseline

    @property
    def key_space(self) -> str:
        return self.workspace or self.cwd

    def directory(self, request: Request) -> str:
        if request.cwd is None:
            return self.cwd
        return os.path.realpath(os.path.join(self.cwd, request.cwd))

    def decide(self, request: Request, cwd: str) -> Decision:
        return self._judge.decide(request.command, cwd, request.env or None)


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
def _own_files() -> tuple[str, ...]:
    """Whoever can write one of these decides what the next `reach` does."""
    paths = [
        os.path.dirname(__file__),
        *reach_worker.__path__,
        *reach_policies.__path__,
        sys.executable,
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
