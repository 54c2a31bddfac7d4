"""From a program and its arguments to parts: its own, and those of whatever it starts."""

import os
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from reach_sandbox.effects.arguments import GENERIC, Arguments
from reach_sandbox.effects.conditions import read_condition
from reach_sandbox.effects.environment import HARMLESS, STEERING
from reach_sandbox.effects.find import Search
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.line import Line
from reach_sandbox.effects.links import heed_links, read_through_links
from reach_sandbox.effects.model import Kind, Part, Scene
from reach_sandbox.effects.outputs import location_of, output_of
from reach_sandbox.effects.patches import heed_patches
from reach_sandbox.effects.paths import DEFAULT_PATH, SYSTEM_BIN, find_program
from reach_sandbox.effects.programs import Programs
from reach_sandbox.effects.roles import Roles
from reach_sandbox.effects.setting import Setting, deeper, take_assignments
from reach_sandbox.effects.usage import Usage
from reach_sandbox.effects.words import ONE_WORD, SCRATCH, Arg, known
from reach_sandbox.effects.xargs import xargs_command

_BASH_ONLY = re.compile(r"\$['\"]|\[\[|&>|(?<!\$)\(\(|\w=\(|\bfunction\s")


ScriptReader = Callable[["Calls", str, Setting, Sequence[Arg]], None]


class Calls:
    """Gathers the parts of one command."""

    __slots__ = ("line", "parts", "programs", "read_script", "scene", "variables")

    def __init__(
        self, scene: Scene, programs: Programs, read_script: ScriptReader, length: int
    ) -> None:
        self.scene = scene
        self.programs = programs
        self.read_script = read_script
        self.parts: list[Part] = []
        self.variables: dict[str, None] = {}
        self.line = Line(scene.home, length)

    def add_shell_effects(self, text: str, footprint: Footprint) -> None:
        """A part for what the shell does by itself, if it does anything."""
        if footprint.effects:
            self.parts.append(
                Part(
                    text,
                    None,
                    (),
                    footprint.unique(),
                    sees_host=footprint.sees_host,
                    sees_owners=footprint.sees_owners,
                    needs_unconfined=footprint.needs_unconfined,
                )
            )

    def add_code(self, text: str, why: str) -> None:
        footprint = Footprint(None, self.line)
        footprint.code(why)
        self.add_shell_effects(text, footprint)

    def call(
        self,
        text: str,
        argv: Sequence[Arg],
        setting: Setting,
        footprint: Footprint | None = None,
        builtin: bool = False,
        heard: bool = False,
    ) -> Arg | None:
        """Add the parts of one command. If its output is `heard`, returns what is known of it."""
        footprint = footprint or Footprint(setting.cwd, self.line)
        word, args = argv[0], argv[1:]
        name = word[word.rfind("/") + 1 :] if isinstance(word, str) else None
        path, trusted = (None, True) if builtin else self._locate(word, setting)
        usage = self.programs.get(name) if name else None
        arguments = Arguments(usage or GENERIC, args)
        behaviour = arguments.usage.behaviour(arguments.flags)
        roles = Roles(behaviour, footprint)
        search = None
        if usage is None:
            footprint.code(f"runs {word}" if name else "runs a program that is not known")
        else:
            # A namesake is code, but is read as its name suggests too, so that denials hold.
            self._doubt(name if trusted else None, arguments, footprint)
            if usage.syntax == "find":
                search = Search(args, footprint)
                footprint.sees_owners |= search.sees_owners
                footprint.sees_host |= "-writable" in args or "-fstype" in args
                if "-L" in args or "-follow" in args:
                    read_through_links(footprint)
            elif usage.syntax == "test":
                read_condition(args, footprint)
            else:
                _apply(roles, arguments, args, setting.stdin)
        assigned = self._heed_variables(arguments.usage, setting, footprint, builtin)
        for variable in roles.deferred.get("variable", ()):
            if isinstance(variable, str) and variable in self.scene.environ:
                self.variables[variable] = None
        script = _shell_script(roles, arguments, setting, name) if roles.wrapped else None
        if footprint.runs_code:
            _read_named_files(args, path, footprint)
        needs = roles.behaviour.needs
        if "network" in needs and not any(each.kind is Kind.NET for each in footprint.effects):
            footprint.add(Kind.NET, None)
        self.parts.append(
            Part(
                text,
                name,
                known(args),
                footprint.unique(),
                path,
                trusted,
                frozenset(arguments.flags),
                known(arguments.subcommands + arguments.operands),
                setting.elevated or behaviour.elevates,
                assigned,
                sees_host=footprint.sees_host or "host" in needs,
                sees_owners=footprint.sees_owners or "owners" in needs,
                needs_unconfined=footprint.needs_unconfined or "unconfined" in needs,
                credentials=arguments.usage.credentials if "credentials" in needs else (),
            )
        )
        if search:
            for execution in search.executions:
                cwd = None if execution.elsewhere else setting.cwd
                self._start(execution.argv, replace(deeper(setting), cwd=cwd))
            return search.listing
        if roles.wrapped or "script" in roles.deferred:
            self._unwrap(roles, arguments, script, setting)
        elif heard and name and not footprint.runs_code:
            if name in ("which", "command") and setting.inherits:
                return location_of(name, arguments, self._search_path(setting), footprint)
            output = output_of(name, arguments, setting.stdin, footprint)
            return None if output == SCRATCH and "TMPDIR" in setting.exported else output
        return None

    def _search_path(self, setting: Setting) -> Arg:
        return setting.exported.get("PATH", self.scene.environ.get("PATH", DEFAULT_PATH))

    def _locate(self, word: Arg, setting: Setting) -> tuple[str | None, bool]:
        search = self._search_path(setting)
        if not isinstance(word, str) or not isinstance(search, str):
            return None, False
        return find_program(word, search, setting.cwd, self.scene.workspace)

    def _doubt(self, genuine_name: str | None, arguments: Arguments, footprint: Footprint) -> None:
        if genuine_name is None:
            footprint.code("runs a file that only bears a known program's name")
        if arguments.doubt:
            footprint.code(arguments.doubt)
        if arguments.stray and not arguments.usage.reader:
            footprint.code("an unknown word could be a flag")

    def _heed_variables(
        self, usage: Usage, setting: Setting, footprint: Footprint, builtin: bool
    ) -> tuple[str, ...]:
        """Note the variables that the program obeys, and return those that are set for it."""
        environ = self.scene.environ
        for name in usage.obeys:
            if name in environ:
                self.variables[name] = None
        for name in usage.configured_by:
            if environ.get(name) and setting.inherits:
                self.variables[name] = None
                footprint.read_if_present(environ[name])
                footprint.code(f"{name} gives it further flags")
        if not setting.exported:
            return ()
        assigned = tuple(name for name in setting.exported if not HARMLESS.fullmatch(name))
        for name in assigned:
            if name == "PATH" and (builtin or setting.exported[name] == environ.get(name)):
                continue
            pages = name.endswith("PAGER") and setting.exported[name] not in ("", "cat")
            if (
                pages
                or STEERING.fullmatch(name)
                or (usage.steered_by and usage.steered_by.match(name))
            ):
                footprint.code(f"{name} can make it run other code")
        return assigned

    def _unwrap(
        self, roles: Roles, arguments: Arguments, script: Arg | None, outer: Setting
    ) -> None:
        behaviour = roles.behaviour
        setting = replace(
            deeper(outer),
            cwd=roles.footprint.cwd,
            elevated=outer.elevated or behaviour.elevates,
        )
        if behaviour.clears_environment:
            # A variable may or may not survive, so its name stays and its value goes.
            setting = replace(
                setting, inherits=False, exported=dict.fromkeys(outer.exported, ONE_WORD)
            )
        for line in roles.deferred.get("script", ()):
            self._script(line, setting, ())
        role, words = roles.wrapped or ("", [])
        if role == "shell" and script is not None:
            positional = words[1:] if "-c" in arguments.flags else [ONE_WORD, *words]
            self._script(script, replace(setting, stdin=None), positional)
        elif role == "xargs":
            command = xargs_command(roles, arguments, setting.stdin, self.programs)
            self._start(command, replace(setting, stdin=None))
        elif role == "environment":
            self._start(*take_assignments(words, setting))
        elif role == "command":
            self._start(words, setting)

    def _start(self, argv: list[Arg], setting: Setting) -> None:
        if argv:
            self.line.spend(1 + (len(argv) >> 4))
            self.call(
                " ".join(word if isinstance(word, str) else "…" for word in argv), argv, setting
            )

    def _script(self, script: Arg, setting: Setting, positional: Sequence[Arg]) -> None:
        if isinstance(script, str):
            self.read_script(self, script, setting, positional)
        else:
            self.add_code(script.outline, "a shell gets a script that is not known")
            self.read_script(self, script.outline, deeper(setting), ())


def _apply(roles: Roles, arguments: Arguments, args: Sequence[Arg], stdin: Arg | None) -> None:
    roles.apply(arguments)
    if roles.behaviour.follows_links:
        read_through_links(roles.footprint)
    if roles.deferred:
        heed_links(roles, args)
        if patches := roles.deferred.get("patch"):
            heed_patches(patches, arguments, stdin, roles.footprint)


def _shell_script(
    roles: Roles, arguments: Arguments, setting: Setting, name: str | None
) -> Arg | None:
    """The text that a shell is given. One that reads it from elsewhere runs code."""
    role, words = roles.wrapped or ("", [])
    if role != "shell":
        return None
    script: Arg | None = None
    if "-c" in arguments.flags:
        script = words[0] if words else ""
    elif not words or "-s" in arguments.flags:
        script = setting.stdin
    if script is None:
        roles.footprint.code("runs a shell script")
    elif name != "bash" and isinstance(script, str) and _BASH_ONLY.search(script):
        roles.footprint.code(f"{name} may read this script differently from bash")
    return script


def _read_named_files(args: Sequence[Arg], program: str | None, footprint: Footprint) -> None:
    for arg in args:
        footprint.read_if_present(arg)
    if program and os.path.dirname(program) not in SYSTEM_BIN:
        footprint.touch(Kind.READ, program)
