"""A job's environment, which is built from nothing."""

import os
from functools import lru_cache

from reach_sandbox.caller import Caller
from reach_sandbox.effects.paths import DEFAULT_PATH
from reach_sandbox.policy.model import Grant
from reach_sandbox.request import Request

_INHERITED = ("PATH", "LANG", "LANGUAGE", "TZ", "TERM")
_PAGERS = ("PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER")


def environment(caller: Caller, request: Request, grant: Grant, cwd: bytes) -> dict[bytes, bytes]:
    built = {**_common(caller), b"PWD": cwd}
    for name in grant.env + grant.secret + grant.credentials:
        if name in caller.environ and name != "PWD":
            built[os.fsencode(name)] = os.fsencode(caller.environ[name])
    for name, value in request.env.items():
        built[os.fsencode(name)] = os.fsencode(value)
    return built


@lru_cache(maxsize=64)
def _common(caller: Caller) -> dict[bytes, bytes]:
    common = {
        "PATH": DEFAULT_PATH,
        "HOME": caller.environ.get("HOME") or caller.home,
        "USER": caller.subject,
        "LOGNAME": caller.subject,
        **dict.fromkeys(_PAGERS, "cat"),
    }
    for name, value in caller.environ.items():
        if name in _INHERITED or name.startswith("LC_"):
            common[name] = value
    return {os.fsencode(name): os.fsencode(value) for name, value in common.items()}
