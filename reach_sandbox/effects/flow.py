"""Following a line through its branches and loops, taking every way that it could go."""

from collections.abc import Callable, Sequence
from functools import reduce

from reach_sandbox.effects.calls import Calls, Setting
from reach_sandbox.effects.conditions import read_condition
from reach_sandbox.effects.expansion import Expander
from reach_sandbox.effects.simple import SimpleFlow, redirect
from reach_sandbox.effects.state import Outcome, State
from reach_sandbox.effects.words import NUMBER, ONE_WORD, Arg, Unknown, is_number
from reach_sandbox.shell import parse, tree

MAX_ROUNDS = 256
"""Loops over known words are followed word by word, up to this many rounds in all."""


def read_script(calls: Calls, text: str, setting: Setting, positional: Sequence[Arg]) -> None:
    calls.line.spend(len(text) >> 5)
    follow(calls, text, parse(text, calls.line.nesting), setting, positional)


def follow(
    calls: Calls, text: str, script: tree.Script, setting: Setting, positional: Sequence[Arg] = ()
) -> None:
    if script.problem:
        calls.add_code(text, f"shell syntax: {script.problem}")
    variables: dict[str, Arg | None] = dict(setting.exported)
    for index, value in enumerate(positional[:10]):
        if isinstance(value, Unknown) and value.many:
            break
        variables[str(index)] = value
    state = State((setting.cwd,), variables, frozenset(setting.exported), setting.inherits)
    outer, calls.line.nesting = calls.line.nesting, script.nesting + 1
    _Flow(calls, setting).run(script.body, state)
    calls.line.nesting = outer


class _Flow:
    def __init__(self, calls: Calls, setting: Setting) -> None:
        self.calls = calls
        self.simple = SimpleFlow(calls, setting, self._output)
        self.rounds = 1

    def run(self, node: tree.Node, state: State, stdin: Arg | None = None) -> Outcome:
        self.calls.line.spend(1 + (len(state.variables) >> 5))
        match node:
            case tree.Simple():
                return self.simple.run(node, state, stdin)
            case tree.Pipeline():
                self._output(node, state)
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
                self.calls.add_code(f"{node.name}()", "defines a function")
                self.run(node.body, state.forget())
                state = state.forget()
        return state, state

    def _output(self, node: tree.Node, state: State) -> Unknown | None:
        """Follow commands whose output is taken, and return what each line of it names."""
        listing = None
        for command in node.commands if isinstance(node, tree.Pipeline) else [node]:
            self.run(command, state, listing)
            listing = self.simple.listing if isinstance(command, tree.Simple) else None
        return listing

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
        listing = stdin if isinstance(stdin, Unknown) and stdin.under else None
        succeeded, failed = self.run(node.condition, state, listing)
        return self._after(node.body, succeeded).merge(failed)

    def _for(self, node: tree.For, state: State) -> State:
        items: list[Arg] = []
        state = self._each("for", state, lambda shell: items.extend(shell.arguments(node.words)))

        def one_round(start: State, item: Arg) -> State:
            start = self._each("for", start, lambda shell: shell.assign(node.name, item))
            return self._after(node.body, start)

        countable = all(isinstance(item, str) for item in items) and len(state.directories) == 1
        if not countable or not 0 < len(items) * self.rounds <= MAX_ROUNDS:
            item = self._any_of(items, state)
            return self._repeat(state, lambda start: one_round(start, item))
        self.rounds *= len(items)
        first_jump = len(self.simple.jumps)
        for each in items:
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
        while True:
            end = one_round(state)
            widened = reduce(State.merge, [end, *self.simple.jumps[first_jump:]], state)
            if widened == state:
                return state
            state = widened


def _condition(node: tree.Condition, shell: Expander) -> None:
    read_condition([shell.text(word) for word in node.words], shell.footprint, arithmetic=True)
