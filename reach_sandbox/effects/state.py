"""What is known about the shell at one point of a line."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from reach_sandbox.effects.words import NUMBER, ONE_WORD, Arg, is_number
from reach_sandbox.shell.tree import Function

MAX_DIRECTORIES = 8
MAX_VARIABLES = 256
MAX_VALUE = 16 * 1024


class State(Struct, frozen=True):
    directories: tuple[str | None, ...]
    """Each that the shell may be in, as `$PWD` spells it. Empty where the line cannot get."""
    variables: Mapping[str, Arg | None]
    """Those that the line has set, or unset (None)."""
    exported: frozenset[str] = frozenset()
    inherits: bool = True
    """Other variables still have the caller's values."""
    functions: Mapping[str, Function | None] = {}
    """None for one that the line may or may not have defined."""

    def assign(self, name: str, value: Arg | None, export: bool = False) -> State:
        if isinstance(value, str) and len(value) > MAX_VALUE:
            value = ONE_WORD
        state = self.forget() if len(self.variables) >= MAX_VARIABLES else self
        exported = state.exported | {name} if export else state.exported
        return replace(state, variables={**state.variables, name: value}, exported=exported)

    def define(self, name: str, function: Function | None) -> State:
        return replace(self, functions={**self.functions, name: function})

    def forget(self) -> State:
        """After `source` or the like, any variable may hold anything."""
        return replace(self, variables=dict.fromkeys(self.exported, ONE_WORD), inherits=False)

    def moved(self, directories: Iterable[str | None]) -> State:
        distinct = tuple(dict.fromkeys(directories))
        if len(distinct) > MAX_DIRECTORIES:
            named = [each for each in distinct if each is not None]
            distinct = (*named[: MAX_DIRECTORIES - 1], None)
        return replace(self, directories=distinct)

    def merge(self, other: State) -> State:
        """What holds whichever of the two ways the line took."""
        if other is self or not other.directories:
            return self
        if not self.directories:
            return other
        variables = {
            name: _either(self.variables.get(name, ONE_WORD), other.variables.get(name, ONE_WORD))
            for name in {**self.variables, **other.variables}
        }
        functions = {
            name: one if (one := self.functions.get(name)) is other.functions.get(name) else None
            for name in {**self.functions, **other.functions}
        }
        exported, inherits = self.exported | other.exported, self.inherits & other.inherits
        merged = State((), variables, exported, inherits, functions)
        return merged.moved(self.directories + other.directories)


Outcome = tuple[State, State]
"""The state if a command succeeded, and if it failed."""


def _either(one: Arg | None, other: Arg | None) -> Arg | None:
    if one == other:
        return one
    return NUMBER if is_number(one or "") and is_number(other or "") else ONE_WORD
