"""Whether a pattern leaves the choice of code to whoever writes the command, or the workspace."""

import os
import re
from collections.abc import Sequence
from itertools import islice, takewhile

from reach_sandbox.effects import Programs
from reach_sandbox.effects.arguments import GENERIC, Arguments
from reach_sandbox.effects.usage import WRAPPER_ROLES
from reach_sandbox.effects.words import known
from reach_sandbox.policy.paths import is_glob

_CODE_ARGUMENTS: dict[str, list[tuple[str, ...]]] = {
    "find": [(".", "-exec", "./anything", ";")],
    "git": [("-c", "core.pager=./anything", "log")],
    "tar": [("-xf", "any.tar", "--to-command=./anything")],
    "rsync": [("-e", "./anything", "a", "host:b")],
    **{name: [("run", "--privileged", "anything")] for name in ("docker", "podman", "nerdctl")},
}
_USUAL_CODE_ARGUMENTS = [("anything",), ("-f", "anything"), ("-c", "anything")]
_WRITING_ROLES = {"write", "output", "edit", "destination", "new-name", "link-name", "into"}
_CODE_ROLES = WRAPPER_ROLES | {"script", "phrase", "sed", "awk"}
# Knowledge of programs calls these `code`, as it does any program that it lacks.
_INTERPRETER = re.compile(
    r"(python|pypy|perl|ruby|php|lua|luajit|tclsh)[\d.]*|node(js)?|deno|bun|java|Rscript|julia"
    r"|(ba|da|z|k|fi|c|tc|a)?sh|pwsh|eval|source|npx|uvx|gdb|n?vim?|emacs|ssh"
)
_BUILDER = re.compile(r"g?make|just|cmake|ninja|npm|pnpm|yarn|cargo|go|gradle|mvn|pytest|tox|nox")
_RUNS_ITS_ARGUMENTS = re.compile(
    r"find|git|tar|rsync|pip3?( install)?|(uv|poetry|pipx|go|cargo)( run)?|(npm|pnpm|yarn) exec"
    r"|(docker|podman|nerdctl)( run| exec| create)?"
)


def runs_any_code(words: Sequence[str], programs: Programs) -> bool:
    """`words` are a pattern's, beginning with its program."""
    program, *rest = words = _unwrapped(words, programs)
    name = os.path.basename(program)
    if is_glob(name) and not name.strip("*?"):
        return True
    fixed = list(takewhile(lambda word: not is_glob(word), rest))
    if len(fixed) == len(rest):
        return False
    name = name.rstrip("*")
    read = Arguments(programs.get(name) or GENERIC, fixed)
    if _INTERPRETER.fullmatch(name):
        return not read.operands
    if "*" not in words:
        return False
    if _BUILDER.fullmatch(name) and not read.operands and not read.subcommands:
        return True
    chosen = filter(None, known(read.subcommands + read.operands))
    roles = read.usage.behaviour(read.flags).operands.first[len(read.operands) :]
    return bool(_RUNS_ITS_ARGUMENTS.fullmatch(" ".join([name, *chosen])) or _CODE_ROLES & {*roles})


def runs_the_workspace(words: Sequence[str], programs: Programs) -> bool:
    """Whether what runs is a script or a build file that is found from the current directory."""
    program, *rest = _unwrapped(words, programs)
    name = os.path.basename(program)
    if "/" in program and not program.startswith(("/", "~")):
        return True
    read = Arguments(programs.get(name) or GENERIC, rest)
    if _INTERPRETER.fullmatch(name) and name != "ssh" and not read.flags & {"-c", "-e", "--eval"}:
        return any(not str(script).startswith(("/", "~")) for script in read.operands[:1])
    return bool(_BUILDER.fullmatch(name)) and "--version" not in read.flags


def code_arguments(words: Sequence[str], programs: Programs) -> list[Sequence[str]]:
    """Ways to hand the program code. The judge tells which of them, if any, it takes."""
    program, *rest = _unwrapped(words, programs)
    own = _CODE_ARGUMENTS.get(os.path.basename(program), [])
    # `docker run *` has its subcommand already.
    return [one[1:] if rest[:1] == [one[0]] else one for one in own] or [*_USUAL_CODE_ARGUMENTS]


def writing_arguments(words: Sequence[str], programs: Programs, path: str) -> list[Sequence[str]]:
    """Ways to make it write `path`, if the pattern lets the caller choose what it writes."""
    program, *rest = _unwrapped(words, programs)
    usage = programs.get(os.path.basename(program))
    if not usage or "*" not in rest:
        return []
    if usage.syntax == "find":
        return [(".", "-fprint", path)]
    read = Arguments(usage, rest[: rest.index("*")])
    roles = read.usage.behaviour(read.flags).operands
    found: list[Sequence[str]] = []
    if rest[-1] == "*" and _WRITING_ROLES & {*roles.first, roles.repeated, *roles.last}:
        found += [("anything", path), (path,)]
    flags = (name for name, flag in read.usage.flags.items() if flag.role in _WRITING_ROLES)
    return found + [(name, path, "anything") for name in islice(flags, 2)]


def is_runner(program: str) -> bool:
    """Whether it is a well-known interpreter or build tool, installed here or not."""
    return any(one.fullmatch(program) for one in (_INTERPRETER, _BUILDER, _RUNS_ITS_ARGUMENTS))


def _unwrapped(words: Sequence[str], programs: Programs) -> Sequence[str]:
    """`sudo -u app python3 *` is as open as `python3 *`."""
    while usage := programs.get(os.path.basename(words[0])):
        read = Arguments(usage, words[1:])
        roles = read.usage.behaviour(read.flags).operands.first
        if not roles or roles[-1] not in WRAPPER_ROLES - {"shell"}:
            break
        inner = [str(word) for word in read.operands[len(roles) - 1 :]]
        while inner and "=" in inner[0]:
            del inner[0]
        if not inner:
            break
        words = inner
    return words
