"""Following one simple command: its words, assignments and redirects."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Protocol

from reach_sandbox.effects.arguments import GENERIC, Arguments
from reach_sandbox.effects.braces import Unexpandable, expand_braces
from reach_sandbox.effects.builtins import BUILTINS, DECLARATIONS, STATELESS, run_builtin
from reach_sandbox.effects.calls import Calls
from reach_sandbox.effects.environment import ASSIGNMENT
from reach_sandbox.effects.expansion import Expander
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.paths import resolve
from reach_sandbox.effects.setting import Setting
from reach_sandbox.effects.sourcing import may_move
from reach_sandbox.effects.state import Outcome, State
from reach_sandbox.effects.tildes import expand_tildes
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown
from reach_sandbox.shell.tree import Assignment, Node, Pieces, Redirect, Simple, Word, is_bare

_DESCRIPTOR = re.compile(r"[0-9]+-?|-")
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]*)")


class Compound(Protocol):
    """Follows the commands that a simple command can hold or start in the same shell."""

    def output(self, node: Node, state: State) -> Arg | None: ...
    def evaluate(self, words: Sequence[Arg], state: State) -> Outcome: ...
    def invoke(self, name: str, args: Sequence[Arg], state: State) -> State: ...


class SimpleFlow:
    def __init__(self, calls: Calls, setting: Setting, compound: Compound) -> None:
        self.calls = calls
        self.setting = setting
        self.compound = compound
        self.output: Arg | None = None
        """What is known of the last command's output."""
        self.returns: list[list[State]] = []
        """For each function that is running, the state at each of its `return`s."""
        self.jumps: list[State] = []
        """The state at each `break` and `continue`, for the loops around them."""

    def shells(self, state: State) -> Iterator[Expander]:
        """An expander for each directory that the line may be in."""
        calls = self.calls
        for directory in state.directories or (self.setting.cwd,):
            cwd = directory
            if directory is not None and directory != self.setting.cwd:
                calls.line.spend(directory.count("/") >> 2)
                cwd = resolve(directory, None)
            here = state.moved([directory]) if len(state.directories) > 1 else state
            yield Expander(calls, here, directory, Footprint(cwd, calls.line), self.compound.output)

    def run(self, command: Simple, state: State, stdin: Arg | None, heard: bool) -> Outcome:
        ways = max(1, 3 * len(state.directories) - 2)  # each further one must be merged too
        self.calls.line.spend((1 + (len(command.words) >> 2)) * ways)
        heard = heard and all(map(_keeps_output, command.redirects))
        outcomes, outputs = [], []
        for shell in self.shells(state):
            outcomes.append(self._run_in(shell, command, stdin, heard))
            outputs.append(self.output)
        if not state.directories:
            return state, state
        if len(outcomes) == 1:
            return outcomes[0]
        self.output = outputs[0] if len(set(outputs)) == 1 else None
        succeeded, failed = zip(*outcomes, strict=True)
        return reduce(State.merge, succeeded), reduce(State.merge, failed)

    def _run_in(self, shell: Expander, command: Simple, stdin: Arg | None, heard: bool) -> Outcome:
        argv = _expand(command.words, shell)
        if shell.substituted and isinstance(stdin, str):
            stdin = Unknown(outline=stdin)
        if command.redirects:
            stdin = redirect(command.redirects, shell, stdin)
        before = shell.state
        for assignment in command.assignments:
            _assign(assignment, shell, export=bool(argv))
        self.output = None
        if not argv:
            self.calls.add_shell_effects(command.text, shell.footprint)
            return shell.state, shell.state
        if shell.state.functions and (outcome := self._in_function(command, argv, shell)):
            return outcome
        setting = self._setting(shell, stdin)
        during = shell.state
        shell.state = _without_assignments(during, before, command.assignments)
        argv = _past_dispatchers(argv)
        name = argv[0]
        if name == "eval":
            self.calls.call(command.text, argv, setting, shell.footprint, builtin=True)
            succeeded, failed = self.compound.evaluate(argv[1:], during)
            self.output = None
            return (
                (succeeded.forget(), failed.forget())
                if command.assignments
                else (succeeded, failed)
            )
        if isinstance(name, str) and name in BUILTINS and name not in STATELESS:
            return self._builtin(name, command.text, argv, shell, setting, heard)
        self.output = self.calls.call(
            command.text, argv, setting, shell.footprint, name in BUILTINS, heard
        )
        if heard and argv in (["pwd"], ["pwd", "-P"]) and shell.footprint.cwd:
            self.output = f"{shell.footprint.cwd if argv[1:] else shell.pwd}\n"
        return shell.state, shell.state

    def _in_function(self, command: Simple, argv: list[Arg], shell: Expander) -> Outcome | None:
        """Follow a call or a `return`. None for any other command."""
        name, state = argv[0], shell.state
        if isinstance(name, str) and state.functions.get(name):
            state = self.compound.invoke(name, argv[1:], state)
            state = state.forget() if command.assignments else state
            self.output = None
        elif name == "return" and self.returns:
            self.returns[-1].append(state)
        else:
            if name in state.functions:
                shell.footprint.code(f"{name} may be a function")
            elif name == "local" and self.returns:
                argv[0] = "declare"  # which means the same in a function
            return None
        self.calls.add_shell_effects(command.text, shell.footprint)
        return state, state

    def _setting(self, shell: Expander, stdin: Arg | None) -> Setting:
        state, outer = shell.state, self.setting
        exported = {name: state.variables.get(name, ONE_WORD) or "" for name in state.exported}
        return Setting(
            shell.footprint.cwd, exported, stdin, outer.elevated, state.inherits, outer.depth
        )

    def _builtin(
        self, name: str, text: str, argv: list[Arg], shell: Expander, setting: Setting, heard: bool
    ) -> Outcome:
        usage = self.calls.programs.get(name)
        arguments = Arguments(usage or GENERIC, argv[1:])
        if name == "command" and (shell.state.functions or not BUILTINS.isdisjoint(argv[1:])):
            heard = False  # for these, `command -v` prints a name and no path
        succeeded, failed = run_builtin(name, arguments, shell, setting.stdin)
        self.output = self.calls.call(text, argv, setting, shell.footprint, True, heard)
        if name in ("source", ".") and argv[1:] and may_move(argv[1], shell.footprint):
            succeeded = failed = succeeded.merge(succeeded.moved([None]))
        if shell.footprint.runs_code:
            succeeded, failed = succeeded.forget(), failed.forget()
        if name in ("break", "continue"):
            self.jumps.append(succeeded)
        elif name == "exit" and len(argv) <= 2 and not shell.footprint.effects:
            return succeeded.moved([]), failed.moved([])
        return succeeded, failed


def _keeps_output(redirect: Redirect) -> bool:
    if redirect.descriptor == "2":
        return redirect.target == "/dev/null"
    return not redirect.descriptor and redirect.operator[0] == "<"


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
    if assignment.elements is not None:
        shell.assign(assignment.name, _array(assignment, assignment.elements, shell), export)
        return
    value = shell.text(assignment.value, assigned=True)
    if assignment.appends:
        old = shell.lookup(assignment.name) or ""
        value = old + value if isinstance(old, str) and isinstance(value, str) else ONE_WORD
    shell.assign(assignment.name, value, export)


def _array(assignment: Assignment, elements: list[Word], shell: Expander) -> Unknown:
    items = tuple(shell.arguments(elements, may_assign=False))
    if not assignment.appends:
        return Unknown(items=items)
    old = shell.lookup(assignment.name)
    if isinstance(old, Unknown) and old.items is not None:
        shell.calls.line.spend(len(old.items) >> 4)
        return Unknown(items=old.items + items)
    return ONE_WORD


def redirect(redirects: Sequence[Redirect], shell: Expander, stdin: Arg | None) -> Arg | None:
    """Record what the redirects open, and return what is then known of standard input."""
    for each in redirects:
        operator = each.operator
        text: Arg | None = None
        if operator in ("<<", "<<<"):
            text = shell.text(each.target)
            text = f"{text}\n" if operator == "<<<" and isinstance(text, str) else text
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
