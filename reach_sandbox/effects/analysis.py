"""The way in: a command and its scene, to an analysis."""

import shlex

from reach_sandbox.effects.calls import Calls, Setting
from reach_sandbox.effects.model import Analysis, Command, Scene
from reach_sandbox.effects.programs import SHIPPED, Programs
from reach_sandbox.errors import ReachError


def analyze(command: Command, scene: Scene, programs: Programs = SHIPPED) -> Analysis:
    if not command:
        raise ReachError("the command is empty")
    calls = Calls(scene, programs, lambda calls, text, *_: calls.add_code(text, "a shell line"))
    setting = Setting(scene.cwd, {name: scene.environ.get(name, "") for name in scene.passed})
    if isinstance(command, str):
        if set(command) & set("|&;<>()$`\\\"'*?[#~={\n"):
            calls.add_code(command, "a shell line")
            return Analysis(tuple(calls.parts))
        command = tuple(command.split())
    calls.call(shlex.join(command), command, setting)
    return Analysis(tuple(calls.parts), tuple(calls.variables), command, calls.parts[0].path)
