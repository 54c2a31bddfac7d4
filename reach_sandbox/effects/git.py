"""The roles that only git's arguments have."""

import os
import re

from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.tracking import changes_upstream
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown

GIT_ROLES = frozenset(
    ["ref", "refspec", "revision", "discard", "branch-or-path", "repo-setting", "user-setting"]
) | {"git-option", "tracking"}

_REFSPEC_FLAGS = {"+": "--force", ":": "--delete"}
_HARMLESS_OPTION = re.compile(
    r"(?:color\.[\w.]+|advice\.\w+|user\.(?:name|email)|core\.(?:quotepath|abbrev|filemode)"
    r"|diff\.(?:renames|noprefix|algorithm|context)|log\.(?:date|decorate)|init\.defaultbranch)=.*"
    r"|core\.pager=(?:cat)?|(?:core\.fsmonitor|commit\.gpgsign|log\.showsignature)=false",
    re.IGNORECASE,
)
"""Settings for `git -c` that name no program and no file."""
_PATHSPEC_MAGIC = re.compile(r"\A:|[*?\[]")


def in_repository(name: str, cwd: str | None) -> Arg:
    """A path from the top of the work tree around `cwd`, or from `cwd` if there is none."""
    if cwd is None:
        return ONE_WORD
    directory = cwd
    while directory and not os.access(f"{directory}/.git", os.F_OK):
        directory = directory[: directory.rfind("/")]
    return (directory or cwd) + name


def apply_git_role(role: str, arg: Arg, arguments: Arguments, footprint: Footprint) -> None:
    match role:
        case "ref":
            footprint.touch(Kind.WRITE, in_repository("/.git", footprint.cwd), recursive=True)
        case "refspec" if isinstance(arg, str) and arg[:1] in _REFSPEC_FLAGS:
            arguments.flags.add(_REFSPEC_FLAGS[arg[0]])  # so that rules see `+main` as --force
        case "revision":  # a path may stand in the same place
            footprint.read_if_present(arg)
        case "discard":
            _discard(arg, footprint)
        case "branch-or-path" if _is_path(arg, arguments, footprint):
            _discard(arg, footprint)
        case "git-option" if not (isinstance(arg, str) and _HARMLESS_OPTION.fullmatch(arg)):
            footprint.code("a setting that can make git run another program")
        case "repo-setting":
            footprint.touch(Kind.WRITE, in_repository("/.git/config", footprint.cwd), entry=True)
        case "tracking" if isinstance(arg, str) and changes_upstream(arguments, arg):
            footprint.touch(Kind.WRITE, f"{arg}/config", entry=True)
        case "user-setting":
            footprint.touch(Kind.WRITE, f"{footprint.line.home}/.gitconfig", entry=True)


def _is_path(arg: Arg, arguments: Arguments, footprint: Footprint) -> bool:
    """`git checkout NAME` switches branch, unless NAME is a path, whose changes it drops."""
    if not isinstance(arg, str) or arg in arguments.after_dashes or arg.startswith((".", "/")):
        return True
    path = footprint.resolve(arg, follow=False)
    return path is None or os.path.lexists(path) or bool(_PATHSPEC_MAGIC.search(arg))


def _discard(arg: Arg, footprint: Footprint) -> None:
    if isinstance(arg, str) and _PATHSPEC_MAGIC.search(arg):
        arg = ONE_WORD
    elif (path := footprint.resolve(arg, follow=False)) and os.path.isdir(path):
        arg = Unknown(under=(path,))
    footprint.touch(Kind.DELETE, arg)
