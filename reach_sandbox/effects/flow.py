"""Following a line through its branches and loops, taking every way that it could go."""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import takewhile

from msgspec.structs import replace

from reach_sandbox.effects.builtins import SPECIAL_BUILTINS
from reach_sandbox.effects.calls import Calls
from reach_sandbox.effects.conditions import read_condition
from reach_sandbox.effects.expansion import Expander
from reach_sandbox.effects.setting import Setting
from reach_sandbox.effects.simple import SimpleFlow, redirect
from reach_sandbox.effects.state import Outcome, State
from reach_sandbox.effects.words import (
    NUMBER,
    ONE_WORD,
    Arg,
    Unknown,
    is_listing,
    is_number,
    outline,
)
from reach_sandbox.errors import ReachError
from reach_sandbox.shell import MAX_NESTING, parse, tree

MAX_ROUNDS = 256
"""Loops over known words are followed word by word, up to this many rounds in all."""
MAX_CALL_DEPTH = 8

_POSITIONAL = (*"123456789", "@")


def read_script(calls: Calls, text: str, setting: Setting, positional: Sequence[Arg]) -> None:
    calls.line.spend(len(text) >> 5)
    follow(calls, text, parse(text, calls.line.nesting), setting, positional)


def follow(
    calls: Calls, text: str, script: tree.Script, setting: Setting, positional: Sequence[Arg] = ()
) -> Outcome:
    # An array does not pass to another shell.
    variables: dict[str, Arg | None] = {
        name: replace(value, items=None) if isinstance(value, Unknown) else value
        for name, value in setting.exported.items()
    }
    if positional and not _is_many(positional[0]):
        variables |= {"0": positional[0], **_parameters(positional[1:])}
    state = State((setting.cwd,), variables, frozenset(setting.exported), setting.inherits)
    flow = _Flow(calls, setting)
    outcome = flow.script(text, script, state)
    flow.follow_uncalled()
    return outcome


def _is_many(word: Arg) -> bool:
    return isinstance(word, Unknown) and word.many


def _parameters(args: Sequence[Arg]) -> dict[str, Arg]:
    """`$@`, and those of `$1` to `$9` that are known."""
    leading = takewhile(lambda word: not _is_many(word), args)
    return {**dict(zip("123456789", leading, strict=False)), "@": Unknown(items=tuple(args))}


class _Flow:
    def __init__(self, calls: Calls, setting: Setting) -> None:
        self.calls = calls
        self.simple = SimpleFlow(calls, setting, self)
        self.rounds = 1
        self.running: list[str] = []
        """The functions whose bodies are being followed."""
        self.uncalled: dict[int, tuple[tree.Function, State]] = {}

    def script(self, text: str, script: tree.Script, state: State) -> Outcome:
        line = self.calls.line
        if script.problem:
            self.calls.add_code(text, f"shell syntax: {script.problem}")
        outer, line.nesting = line.nesting, script.nesting + 1
        outcome = self.run(script.body, state)
        line.nesting = outer
        return outcome

    def evaluate(self, words: Sequence[Arg], state: State) -> Outcome:
        """`eval` runs its words in this very shell."""
        text = " ".join(map(outline, words))
        line = self.calls.line
        if line.nesting > MAX_NESTING:
            raise ReachError(f"eval nests more than {MAX_NESTING} deep", "put it in a script")
        line.spend(len(text) >> 5)
        outcome = self.script(text, parse(text, line.nesting), state)
        if Unknown not in map(type, words):
            return outcome
        after = State.merge(*outcome).merge(state.moved([None])).forget()
        return after, after

    def invoke(self, name: str, args: Sequence[Arg], state: State) -> State:
        function = state.functions[name]
        if function is None or name in self.running or len(self.running) >= MAX_CALL_DEPTH:
            self.calls.add_code(name, "a function that calls itself, or calls too deep")
            return state.forget()
        if name != "command_not_found_handle":  # bash calls that one by itself too
            self.uncalled.pop(id(function), None)
        outer = {key: value for key, value in state.variables.items() if key in _POSITIONAL}
        others = {key: value for key, value in state.variables.items() if key not in outer}
        self.running.append(name)
        self.simple.returns.append([])
        end = self._after(function.body, replace(state, variables=others | _parameters(args)))
        end = reduce(State.merge, self.simple.returns.pop(), end)
        self.running.pop()
        # What it changed may have been local to it.
        variables = {
            key: value if others.get(key, ONE_WORD) == value else ONE_WORD
            for key, value in end.variables.items()
            if key not in _POSITIONAL
        }
        return replace(end, variables=variables | outer)

    def follow_uncalled(self) -> None:
        """A trap or another shell could call these, with any arguments."""
        while self.uncalled:
            function, state = self.uncalled.popitem()[1]
            self.calls.add_code(f"{function.name}()", "defines a function for others to call")
            self.run(function.body, state.forget())

    def run(
        self, node: tree.Node, state: State, stdin: Arg | None = None, heard: bool = False
    ) -> Outcome:
        self.calls.line.spend(1 + (len(state.variables) + len(state.functions) >> 5))
        match node:
            case tree.Simple():
                return self.simple.run(node, state, stdin, heard)
            case tree.Pipeline():
                self.output(node, state)
            case tree.Chain():
                return self._chain(node, state)
            case tree.Block():
                outcome = state, state
                for command in node.commands:
                    outcome = self.run(command, State.merge(*outcome))
                return outcome
            case tree.Not():
                succeeded, failed = self.run(node.body, state, stdin)
                return failed, succeeded
            case tree.Subshell():
                self.run(node.body, state)
            case tree.Redirected():
                state = self._each(node.text, state, lambda sh: redirect(node.redirects, sh, None))
                succeeded, failed = self.run(node.body, state)
                return succeeded, failed.merge(state)
            case tree.If():
                state = self._if(node, state)
            case tree.While():
                state = self._repeat(state, lambda start: self._while(node, start, stdin))
            case tree.For():
                state = self._for(node, state)
            case tree.Case():
                state = self._each("case", state, lambda sh: [sh.text(w) for w in node.words])
                for arm in node.arms:  # one may fall through into the next
                    state = state.merge(self._after(arm, state))
            case tree.Condition():
                state = self._each(node.text, state, lambda sh: _condition(node, sh))
            case tree.Arithmetic():
                state = self._each("(( ))", state, lambda sh: sh.arithmetic(node.expression))
            case tree.Function():
                self.uncalled[id(node)] = node, state
                if not node.name.isidentifier() or node.name in SPECIAL_BUILTINS:
                    self.calls.add_code(f"{node.name}()", "a function that a shell may refuse")
                state = state.define(node.name, node)
        return state, state

    def output(self, node: tree.Node, state: State) -> Arg | None:
        """Follow commands whose output is taken, and return what is known of it."""
        output = None
        for command in node.commands if isinstance(node, tree.Pipeline) else [node]:
            self.run(command, state, output, heard=True)
            output = self.simple.output if isinstance(command, tree.Simple) else None
        return output

    def _after(self, node: tree.Node, state: State) -> State:
        return State.merge(*self.run(node, state))

    def _each(self, text: str, state: State, expand: Callable[[Expander], object]) -> State:
        """Let the shell itself do something, in each directory that it may be in."""
        states = []
        for shell in self.simple.shells(state):
            expand(shell)
            self.calls.add_shell_effects(text, shell.footprint)
            states.append(shell.state)
        return reduce(State.merge, states)

    def _chain(self, node: tree.Chain, state: State) -> Outcome:
        succeeded, failed = self.run(node.first, state)
        for operator, command in node.rest:
            if operator == "&&":
                succeeded, also_failed = self.run(command, succeeded)
                failed = failed.merge(also_failed)
            else:
                also_succeeded, failed = self.run(command, failed)
                succeeded = succeeded.merge(also_succeeded)
        return succeeded, failed

    def _if(self, node: tree.If, state: State) -> State:
        ends = []
        for condition, body in node.branches:
            succeeded, state = self.run(condition, state)
            ends.append(self._after(body, succeeded))
        return reduce(State.merge, ends, self._after(node.otherwise, state))

    def _while(self, node: tree.While, state: State, stdin: Arg | None) -> State:
        listing = stdin if is_listing(stdin) else None
        succeeded, failed = self.run(node.condition, state, listing)
        return self._after(node.body, succeeded).merge(failed)

    def _for(self, node: tree.For, state: State) -> State:
        items: list[Arg] = []
        state = self._each("for", state, lambda shell: items.extend(shell.arguments(node.words)))

        def one_round(start: State, item: Arg) -> State:
            start = self._each("for", start, lambda shell: shell.assign(node.name, item))
            return self._after(node.body, start)

        def any_rounds(start: State, rest: list[Arg]) -> State:
            item = self._any_of(rest, start)
            return self._repeat(start, lambda again: one_round(again, item))

        countable = all(isinstance(item, str) for item in items) and len(state.directories) == 1
        if not countable or not 0 < len(items) * self.rounds <= MAX_ROUNDS:
            return any_rounds(state, items)
        self.rounds *= len(items)
        first_jump = len(self.simple.jumps)
        for index, each in enumerate(items):
            if self.calls.line.is_half_spent:
                state = any_rounds(state, items[index:])
                break
            state = one_round(state, each)
            if jumps := self.simple.jumps[first_jump:]:
                state = reduce(State.merge, jumps, state)
                self.simple.jumps[first_jump:] = [state]  # `break 2` concerns outer loops too
        self.rounds //= len(items)
        return state

    def _any_of(self, items: list[Arg], state: State) -> Unknown:
        """One word that stands for each of a loop's items."""
        if items and all(is_number(item) for item in items):
            return NUMBER
        if items and all(isinstance(item, Unknown) and item.flagless for item in items):
            return Unknown(flagless=True)
        places: set[str | None] = set()
        for shell in self.simple.shells(state):
            for item in items:
                if isinstance(item, Unknown):
                    places.update(item.under or [None])
                elif item.startswith("-") or item.endswith((".", "/")) or not item:
                    places.add(None)
                else:
                    places.add(shell.footprint.resolve(f"{item}/.."))
        under = tuple(sorted(place for place in places if place))
        return ONE_WORD if None in places else Unknown(under=under)

    def _repeat(self, state: State, one_round: Callable[[State], State]) -> State:
        """Follow a loop until another round would add nothing to what may hold."""
        first_jump = len(self.simple.jumps)
        written = self.calls.line.written
        known_files: int | None = len(written)
        while True:
            end = one_round(state)
            widened = reduce(State.merge, [end, *self.simple.jumps[first_jump:]], state)
            # The second round's globs see the files that the first has made.
            if widened == state and known_files in (None, len(written)):
                return state
            known_files = None
            state = widened


def _condition(node: tree.Condition, shell: Expander) -> None:
    read_condition([shell.text(word) for word in node.words], shell.footprint, arithmetic=True)
