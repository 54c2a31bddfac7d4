"""The way in: a command and its scene, to an analysis."""

import os
import shlex
from collections.abc import Sequence
from typing import TypeGuard

from reach_sandbox.effects.builtins import BUILTINS
from reach_sandbox.effects.calls import Calls
from reach_sandbox.effects.flow import follow, read_script
from reach_sandbox.effects.model import Analysis, Command, Scene
from reach_sandbox.effects.novelty import mark_noticed
from reach_sandbox.effects.programs import SHIPPED, Programs
from reach_sandbox.effects.setting import Setting
from reach_sandbox.effects.stages import find_stages
from reach_sandbox.errors import ReachError
from reach_sandbox.shell import parse
from reach_sandbox.shell.tree import Simple, Word

MAX_ARGV = 2 * 1024 * 1024
"""In characters: about what Linux lets a program start with."""


def analyze(command: Command, scene: Scene, programs: Programs = SHIPPED) -> Analysis:
    """Read a command without running it. Safe to call from several threads.

    Raises ReachError if it is empty, holds a NUL, or is past a limit on size or nesting.
    """
    text = command if isinstance(command, str) else " ".join(command)
    _check(text)
    calls = Calls(scene, programs, read_script, len(text))
    environ = scene.environ
    setting = Setting(scene.cwd, {name: environ[name] for name in scene.passed if name in environ})
    if not isinstance(command, str):
        return _direct(calls, shlex.join(command), command, setting)
    script = parse(command)
    body = script.body
    if isinstance(body, Simple) and not (script.problem or body.assignments or body.redirects):
        words: Sequence[Word] = body.words
        if _all_final(words) and words[0] not in BUILTINS:
            return _direct(calls, body.text, words, setting)
    try:
        after, _ = follow(calls, command, script, setting)
    except RecursionError:  # functions that each nest deeply, and call one another
        raise ReachError("the line's functions nest too deep", "put it in a script") from None
    # The tree does not tell `|&` from `|`.
    stages = () if script.problem or "|&" in command else find_stages(body, scene)
    # Loops repeat their parts.
    parts = mark_noticed(tuple(dict.fromkeys(calls.parts)))
    return Analysis(parts, tuple(calls.variables), stages=stages, ends_in=after.directories)


def _check(text: str) -> None:
    if not text or text.isspace():
        raise ReachError("the command is empty")
    if len(text) > MAX_ARGV:
        raise ReachError(f"the command is longer than {MAX_ARGV:,} characters", "split it up")
    if "\0" in text:
        raise ReachError("the command holds a NUL, which no program can be given")
    if not text.isascii():
        try:
            os.fsencode(text)
        except UnicodeEncodeError:
            raise ReachError("the command holds a character that cannot be encoded") from None


def _all_final(words: Sequence[Word]) -> TypeGuard[Sequence[str]]:
    return tuple not in map(type, words)


def _direct(calls: Calls, text: str, argv: Sequence[str], setting: Setting) -> Analysis:
    calls.call(text, argv, setting)
    return Analysis(tuple(calls.parts), tuple(calls.variables), tuple(argv), calls.parts[0].path)
