"""Finds the lines that need no shell: a pipeline of programs with fixed words and plain redirects.

Starting bash costs more than most small jobs do.
"""

import os

from reach_sandbox.effects.builtins import BUILTINS
from reach_sandbox.effects.model import Scene, Stage
from reach_sandbox.effects.paths import DEFAULT_PATH, find_program
from reach_sandbox.shell.tree import Node, Pipeline, Redirect, Simple

MAX_STAGES = 16

_CREATE = os.O_WRONLY | os.O_CREAT
_OPEN_FLAGS = {"<": os.O_RDONLY, ">": _CREATE | os.O_TRUNC, ">>": _CREATE | os.O_APPEND}
_STANDARD = {"0": 0, "1": 1, "2": 2}


def find_stages(body: Node, scene: Scene) -> tuple[Stage, ...]:
    """None at all, unless starting these is everything that bash would do."""
    commands = body.commands if isinstance(body, Pipeline) else [body]
    if len(commands) > MAX_STAGES:
        return ()
    stages = []
    for command in commands:
        if not (isinstance(command, Simple) and (stage := _stage(command, scene))):
            return ()
        stages.append(stage)
    return tuple(stages)


def _stage(command: Simple, scene: Scene) -> Stage | None:
    argv = tuple(word for word in command.words if isinstance(word, str))
    if not argv or len(argv) < len(command.words) or command.assignments:
        return None
    builtin = argv[0] in BUILTINS
    if builtin and not _has_exact_twin(argv):
        return None
    redirects = tuple(filter(None, map(_redirect, command.redirects)))
    if len(redirects) < len(command.redirects):
        return None
    search = scene.environ.get("PATH", DEFAULT_PATH)
    executable, genuine = find_program(argv[0], search, scene.cwd, scene.workspace)
    if executable is None or (builtin and not genuine):
        return None
    return Stage(executable, argv, redirects)


def _has_exact_twin(argv: tuple[str, ...]) -> bool:
    """Whether the program of the same name does just what the builtin does."""
    if argv[0] == "echo":
        return not any(word.startswith("-") or "\\" in word for word in argv[1:])
    return argv in (("true",), ("false",))


def _redirect(redirect: Redirect) -> tuple[int, str | int, int] | None:
    target, operator = redirect.target, redirect.operator
    fd = _STANDARD.get(redirect.descriptor or ("0" if operator == "<" else "1"))
    if fd is None or not isinstance(target, str):
        return None
    if operator == ">&" and target in _STANDARD:
        return fd, _STANDARD[target], 0
    # Bash gives its own meaning to names under /dev.
    if operator in _OPEN_FLAGS and (target == os.devnull or not target.startswith("/dev/")):
        return fd, target, _OPEN_FLAGS[operator]
    return None
