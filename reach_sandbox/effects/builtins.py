"""The builtins that change the shell's own state. Their flags are in `programs/shell.yaml`."""

import os
import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.environment import ASSIGNMENT
from reach_sandbox.effects.expansion import Expander
from reach_sandbox.effects.paths import resolve
from reach_sandbox.effects.state import Outcome, State
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown, is_listing, known

DECLARATIONS = frozenset(["export", "declare", "typeset", "local", "readonly"])
BUILTINS = DECLARATIONS | {
    *(":", ".", "[", "alias", "bg", "bind", "break", "builtin", "caller", "cd", "command"),
    *("compgen", "complete", "compopt", "continue", "dirs", "disown", "echo", "enable", "eval"),
    *("exec", "exit", "false", "fc", "fg", "getopts", "hash", "help", "history", "jobs", "kill"),
    *("let", "logout", "mapfile", "popd", "printf", "pushd", "pwd", "read", "readarray"),
    *("return", "set", "shift", "shopt", "source", "suspend", "test", "times", "trap", "true"),
    *("type", "ulimit", "umask", "unalias", "unset", "wait"),
}
SPECIAL_BUILTINS = frozenset(
    [
        *("break", "continue", "eval", "exec", "exit", "export", "readonly", "return", "set"),
        *("shift", "source", "times", "trap", "unset"),
    ]
)
"""In a POSIX shell, no function can take their place."""
STATELESS = frozenset(["echo", "true", "false", ":", "test", "[", "pwd", "type"])

_STACK = "directory stack"
"""Kept among the variables, under a name that no line can spell."""
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def run_builtin(name: str, arguments: Arguments, shell: Expander, stdin: Arg | None) -> Outcome:
    before = shell.state
    if name == "cd":
        return before.moved(_destinations(arguments, shell)), before
    if name in ("pushd", "popd"):
        return _use_stack(name, arguments, shell), before
    if name == "read":
        _read(arguments, shell, stdin)
    elif change := _CHANGES.get(name):
        change(arguments, shell)
    return shell.state, shell.state


def _use_stack(name: str, arguments: Arguments, shell: Expander) -> State:
    state, stack = shell.state, shell.state.variables.get(_STACK)
    saved = (stack.items if isinstance(stack, Unknown) else None) or ()
    if name == "pushd" and arguments.operands:
        places = _destinations(arguments, shell)
        pushed = ONE_WORD if None in places else Unknown(items=(shell.pwd or ONE_WORD, *saved))
        return state.moved(places).assign(_STACK, pushed)
    if name == "popd" and saved and not (arguments.operands or arguments.doubt):
        return state.moved(known(saved[:1])).assign(_STACK, Unknown(items=saved[1:]))
    return state.moved([None]).assign(_STACK, ONE_WORD)


def _destinations(arguments: Arguments, shell: Expander) -> Sequence[str | None]:
    target = arguments.operands[0] if arguments.operands else shell.lookup("HOME")
    if not isinstance(target, str) or target == "-" or target.startswith("+") or arguments.doubt:
        return [None]
    physical = shell.footprint.resolve(target)
    if "-P" in arguments.flags or physical is None:
        return [physical]
    # `..` undoes the last name in $PWD, even if that is a link, unless this leads nowhere.
    logical = os.path.normpath(os.path.join(shell.pwd or "/", target))
    agree = resolve(logical, None) == physical
    return [logical] if agree or os.path.isdir(logical) else [logical, physical]


def _declare(arguments: Arguments, shell: Expander, export: bool = False) -> None:
    for operand in arguments.operands:
        text = operand if isinstance(operand, str) else operand.prefix
        match = ASSIGNMENT.match(text)
        if match and not match[2]:
            value = text[match.end() :]
            shell.assign(match[1], value if isinstance(operand, str) else Unknown(value), export)
        elif isinstance(operand, str) and _NAME.fullmatch(operand):
            # In a function, `declare NAME` hides the outer value.
            shell.assign(operand, shell.lookup(operand) if export else ONE_WORD, export)
        else:
            shell.footprint.code("a declaration that is not understood")


def _export(arguments: Arguments, shell: Expander) -> None:
    _declare(arguments, shell, export=True)


def _set_all(names: Sequence[Arg], value: Arg | None, shell: Expander) -> None:
    for name in names:
        if isinstance(name, str) and _NAME.fullmatch(name):
            shell.assign(name, value)
        else:
            shell.footprint.code("a variable's name could hold an array subscript")


def _unset(arguments: Arguments, shell: Expander) -> None:
    # Unsetting a function's own variable may uncover the outer one.
    _set_all(arguments.operands, ONE_WORD if shell.state.functions else None, shell)
    for name in shell.state.functions.keys() & arguments.operands:
        shell.state = shell.state.define(name, None)


def _read(arguments: Arguments, shell: Expander, stdin: Arg | None) -> None:
    whole_line = len(arguments.operands) == 1 and arguments.flags <= {"-r", "-d"}
    value = replace(stdin, whole=False) if whole_line and is_listing(stdin) else ONE_WORD
    _set_all(arguments.operands or ["REPLY"], value, shell)


def _printf(arguments: Arguments, shell: Expander) -> None:
    _set_all([value for _, value in arguments.values], ONE_WORD, shell)
    template = arguments.operands[0] if arguments.operands else ""
    if isinstance(template, Unknown) and (template.many or arguments.operands[1:]):
        shell.footprint.code("printf gets a format that is not known")
    elif isinstance(template, str) and re.search(r"%[-+ #0-9.*hlLjzt']*+n", template):
        shell.footprint.code("printf assigns with %n")


def _reposition(arguments: Arguments, shell: Expander) -> None:
    for name in [name for name in shell.state.variables if name.isdigit() or name == "@"]:
        shell.assign(name, ONE_WORD)


_CHANGES: dict[str, Callable[[Arguments, Expander], None]] = {
    "export": _export,
    "declare": _declare,
    "typeset": _declare,
    "unset": _unset,
    "printf": _printf,
    "shift": _reposition,
}
