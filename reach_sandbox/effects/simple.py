"""Following one simple command: its words, assignments and redirects."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce

from msgspec.structs import replace

from reach_sandbox.effects.arguments import GENERIC, Arguments
from reach_sandbox.effects.braces import Unexpandable, expand_braces
from reach_sandbox.effects.builtins import BUILTINS, DECLARATIONS, STATELESS, run_builtin
from reach_sandbox.effects.calls import Calls, Setting
from reach_sandbox.effects.environment import ASSIGNMENT
from reach_sandbox.effects.expansion import Expander, Substitute
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.paths import resolve
from reach_sandbox.effects.state import Outcome, State
from reach_sandbox.effects.tildes import expand_tildes
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown
from reach_sandbox.shell.tree import Assignment, Pieces, Redirect, Simple, Word, is_bare

_DESCRIPTOR = re.compile(r"[0-9]+-?|-")
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]*)")


class SimpleFlow:
    def __init__(self, calls: Calls, setting: Setting, substitute: Substitute) -> None:
        self.calls = calls
        self.setting = setting
        self.substitute = substitute
        self.listing: Unknown | None = None
        """What each line of the last command's output names, if that is known."""
        self.jumps: list[State] = []
        """The state at each `break` and `continue`, for the loops around them."""

    def shells(self, state: State) -> Iterator[Expander]:
        """An expander for each directory that the line may be in."""
        calls = self.calls
        for directory in state.directories or (self.setting.cwd,):
            cwd = directory
            if directory is not None and directory != self.setting.cwd:
                cwd = resolve(directory, None)
            here = state.moved([directory]) if len(state.directories) > 1 else state
            yield Expander(calls, here, directory, Footprint(cwd, calls.line), self.substitute)

    def run(self, command: Simple, state: State, stdin: Arg | None) -> Outcome:
        self.calls.line.spend((1 + (len(command.words) >> 2)) * len(state.directories))
        outcomes = [self._run_in(shell, command, stdin) for shell in self.shells(state)]
        if not state.directories:
            return state, state
        if len(outcomes) == 1:
            return outcomes[0]
        self.listing = None
        succeeded, failed = zip(*outcomes, strict=True)
        return reduce(State.merge, succeeded), reduce(State.merge, failed)

    def _run_in(self, shell: Expander, command: Simple, stdin: Arg | None) -> Outcome:
        argv = _expand(command.words, shell)
        if command.redirects:
            stdin = redirect(command.redirects, shell, stdin)
        before = shell.state
        for assignment in command.assignments:
            _assign(assignment, shell, export=bool(argv))
        self.listing = None
        if not argv:
            self.calls.add_shell_effects(command.text, shell.footprint)
            return shell.state, shell.state
        setting = self._setting(shell, stdin)
        shell.state = _without_assignments(shell.state, before, command.assignments)
        argv = _past_dispatchers(argv)
        name = argv[0]
        if isinstance(name, str) and name in BUILTINS and name not in STATELESS:
            return self._builtin(name, command.text, argv, shell, setting)
        self.listing = self.calls.call(
            command.text, argv, setting, shell.footprint, builtin=name in BUILTINS
        )
        return shell.state, shell.state

    def _setting(self, shell: Expander, stdin: Arg | None) -> Setting:
        state, outer = shell.state, self.setting
        exported = {name: state.variables.get(name, ONE_WORD) or "" for name in state.exported}
        return Setting(
            shell.footprint.cwd, exported, stdin, outer.elevated, state.inherits, outer.depth
        )

    def _builtin(
        self, name: str, text: str, argv: list[Arg], shell: Expander, setting: Setting
    ) -> Outcome:
        usage = self.calls.programs.get(name)
        arguments = Arguments(usage or GENERIC, argv[1:])
        succeeded, failed = run_builtin(name, arguments, shell, setting.stdin)
        self.calls.call(text, argv, setting, shell.footprint, builtin=True)
        if name == "eval":
            # It sees the shell's variables, exported or not.
            variables = {name: value or "" for name, value in shell.state.variables.items()}
            self.calls.read_words_as_script(argv[1:], replace(setting, exported=variables))
        if shell.footprint.runs_code:
            succeeded, failed = succeeded.forget(), failed.forget()
        if name in ("break", "continue"):
            self.jumps.append(succeeded)
        elif name == "exit" and len(argv) <= 2 and not shell.footprint.effects:
            return succeeded.moved([]), failed.moved([])
        return succeeded, failed


def _expand(words: Sequence[Word], shell: Expander) -> list[Arg]:
    if not words or not isinstance(words[0], str) or words[0] not in DECLARATIONS:
        return shell.arguments(words)
    args: list[Arg] = []
    for word in words:
        if isinstance(word, tuple) and _is_assignment(word):
            args.append(shell.text(expand_tildes(word, may_assign=True)))  # which does not split
        else:
            args += shell.arguments([word])
    return args


def _is_assignment(word: Pieces) -> bool:
    """Braces make several words of one, and those are expanded like any others."""
    named = is_bare(word[0]) and ASSIGNMENT.match(word[0].text)
    try:
        return bool(named) and len(expand_braces(word)) == 1
    except Unexpandable:
        return False


def _without_assignments(state: State, before: State, assignments: list[Assignment]) -> State:
    """`NAME=value command` sets NAME for that command alone, unless its value sets more."""
    if state is before:
        return before
    temporary = {assignment.name for assignment in assignments}
    changed = {name for name, _ in state.variables.items() - before.variables.items()}
    return before if changed <= temporary else before.forget()


def _past_dispatchers(argv: list[Arg]) -> list[Arg]:
    """`command cd` and `builtin cd` change this shell, as `cd` does."""
    start = 0
    for index, word in enumerate(argv):
        if word in BUILTINS:
            start = index
        if word not in ("command", "builtin") and (word != "--" or index == 0):
            break
    return argv[start:]


def _assign(assignment: Assignment, shell: Expander, export: bool) -> None:
    value = shell.text(assignment.value, assigned=True)
    if assignment.appends:
        old = shell.lookup(assignment.name) or ""
        value = old + value if isinstance(old, str) and isinstance(value, str) else ONE_WORD
    shell.assign(assignment.name, value, export)


def redirect(redirects: Sequence[Redirect], shell: Expander, stdin: Arg | None) -> Arg | None:
    """Record what the redirects open, and return what is then known of standard input."""
    for each in redirects:
        operator = each.operator
        text: Arg | None = None
        if operator in ("<<", "<<<"):
            text = shell.text(each.target)
        else:
            for target in shell.arguments([each.target]):
                _open(operator, target, shell.footprint)
        if not each.descriptor.strip("0") and (each.descriptor or operator[0] == "<"):
            stdin = Unknown(outline=text.outline) if isinstance(text, Unknown) else text
    return stdin


def _open(operator: str, target: Arg, footprint: Footprint) -> None:
    if isinstance(target, str):
        if operator in ("<&", ">&") and _DESCRIPTOR.fullmatch(target):
            return
        if socket := _SOCKET.match(target):
            footprint.add(Kind.NET, socket[1])
            return
    if operator == ">&" and (not isinstance(target, str) or re.search(r"[$`*?\[~<>]", target)):
        footprint.code("bash expands the target of >& twice")
    if "<" in operator:
        footprint.touch(Kind.READ, target, redirect=True)
    if ">" in operator:
        footprint.touch(Kind.WRITE, target, redirect=True)
