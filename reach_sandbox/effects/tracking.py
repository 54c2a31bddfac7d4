"""Whether git will set or drop a branch's upstream, which it keeps in the guarded config."""

import os
import re

from reach_sandbox.effects.arguments import Arguments

MAX_REFS_FILE = 1 << 24

_CREATES = frozenset(["-b", "-B", "--create", "--force-create"])
_DECLINES = frozenset(["--no-track", "--detach"])


def changes_upstream(arguments: Arguments, dot_git: str) -> bool:
    flags, operands = arguments.flags, arguments.operands
    if "--track" in flags:
        return True
    if arguments.subcommands == ["branch"] and flags & {"--delete", "-D"}:
        tracked = _sections(dot_git, "branch")
        return any(name in tracked if isinstance(name, str) else tracked for name in operands)
    if not operands or not isinstance(start := operands[-1], str) or flags & _DECLINES:
        return False
    if arguments.subcommands == ["branch"]:
        creates = len(operands) == 2 and flags <= {"--quiet", "--force"}
        return creates and _has_ref(dot_git, "remotes", start)
    if flags & _CREATES:
        return _has_ref(dot_git, "remotes", start)
    # A name that only a remote has becomes a branch of one's own.
    return not _has_ref(dot_git, "heads", start) and any(
        _has_ref(dot_git, "remotes", f"{remote}/{start}") for remote in _sections(dot_git, "remote")
    )


def _has_ref(dot_git: str, kind: str, name: str) -> bool:
    store, ref = _common_directory(dot_git), f"refs/{kind}/{name}"
    return os.path.isfile(f"{store}/{ref}") or f" {ref}\n" in _text(f"{store}/packed-refs")


def _sections(dot_git: str, kind: str) -> list[str]:
    config = _text(f"{_common_directory(dot_git)}/config")
    return re.findall(rf'^\[{kind} "(.+)"\]', config, re.MULTILINE)


def _common_directory(dot_git: str) -> str:
    """In a linked work tree or a submodule, `.git` is a file that says where the rest is."""
    if os.path.isdir(dot_git):
        return dot_git
    own = os.path.join(os.path.dirname(dot_git), _text(dot_git).removeprefix("gitdir:").strip())
    return os.path.join(own, _text(f"{own}/commondir").strip())


def _text(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, errors="surrogateescape") as file:
            return file.read(MAX_REFS_FILE)
    except OSError:
        return ""
