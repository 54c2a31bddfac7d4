"""A job's environment, which is built from nothing."""

import os
from collections.abc import Mapping
from functools import lru_cache

from reach_sandbox.caller import Caller, user_name
from reach_sandbox.effects.paths import DEFAULT_PATH
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.readable import LOCATING_VARIABLES
from reach_sandbox.pool.caches import cache_variables
from reach_sandbox.request import Request

_SHAPING_OUTPUT = (
    *("LANG", "LANGUAGE", "TZ", "TERM", "COLUMNS", "NO_COLOR", "LS_COLORS", "GREP_COLORS"),
    *("BLOCK_SIZE", "BLOCKSIZE", "DF_BLOCK_SIZE", "DU_BLOCK_SIZE", "LS_BLOCK_SIZE"),
    *("TIME_STYLE", "QUOTING_STYLE", "PS_FORMAT", "OMP_NUM_THREADS", "OMP_THREAD_LIMIT"),
)
_CHOOSING_A_TOOLCHAIN = (
    *("PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "GOENV_VERSION", "RUSTUP_TOOLCHAIN"),
    *("CC", "CXX", "GOPATH", "XDG_CONFIG_HOME", "GIT_CONFIG_NOSYSTEM"),
)
_INHERITED = frozenset({"PATH", *_SHAPING_OUTPUT, *_CHOOSING_A_TOOLCHAIN, *LOCATING_VARIABLES})
_PAGERS = ("PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER")


def environment(
    caller: Caller, request: Request, grant: Grant, cwd: bytes, cache: str | None = None
) -> dict[bytes, bytes]:
    """What a line expands, or a request passes, goes before the cache's variables."""
    built = {**_common(caller), b"PWD": cwd}
    if cache:
        built |= _encoded(cache_variables(caller, cache, online=bool(grant.net)))
    for name in grant.env + grant.secret + grant.credentials:
        if name in caller.environ and name != "PWD":
            built[os.fsencode(name)] = os.fsencode(caller.environ[name])
    if request.env:
        built |= _encoded(request.env)
    return built


def is_inherited(name: str) -> bool:
    return name in _INHERITED or name.startswith("LC_")


@lru_cache(maxsize=64)
def _common(caller: Caller) -> dict[bytes, bytes]:
    common = {
        "PATH": DEFAULT_PATH,
        "HOME": caller.environ.get("HOME") or caller.home,
        **dict.fromkeys(("USER", "LOGNAME"), user_name()),
        **dict.fromkeys(_PAGERS, "cat"),
    }
    for name, value in caller.environ.items():
        if is_inherited(name):
            common[name] = value
    return _encoded(common)


def _encoded(variables: Mapping[str, str]) -> dict[bytes, bytes]:
    return {os.fsencode(name): os.fsencode(value) for name, value in variables.items()}
