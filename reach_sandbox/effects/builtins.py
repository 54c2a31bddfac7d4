"""The builtins that change the shell's own state. Their flags are in `programs/shell.yaml`."""

import os
import re
from collections.abc import Callable, Sequence

from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.environment import ASSIGNMENT
from reach_sandbox.effects.expansion import Expander
from reach_sandbox.effects.paths import resolve
from reach_sandbox.effects.state import Outcome
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown

DECLARATIONS = frozenset(["export", "declare", "typeset", "local", "readonly"])
BUILTINS = DECLARATIONS | {
    *(":", ".", "[", "alias", "bg", "bind", "break", "builtin", "caller", "cd", "command"),
    *("compgen", "complete", "compopt", "continue", "dirs", "disown", "echo", "enable", "eval"),
    *("exec", "exit", "false", "fc", "fg", "getopts", "hash", "help", "history", "jobs", "kill"),
    *("let", "logout", "mapfile", "popd", "printf", "pushd", "pwd", "read", "readarray"),
    *("return", "set", "shift", "shopt", "source", "suspend", "test", "times", "trap", "true"),
    *("type", "ulimit", "umask", "unalias", "unset", "wait"),
}
STATELESS = frozenset(["echo", "true", "false", ":", "test", "[", "pwd", "type"])

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def run_builtin(name: str, arguments: Arguments, shell: Expander, stdin: Arg | None) -> Outcome:
    before = shell.state
    if name in ("cd", "pushd", "popd"):
        places = [None] if name == "popd" else _destinations(arguments, shell)
        return before.moved(places), before
    if name == "read":
        _read(arguments, shell, stdin)
    elif change := _CHANGES.get(name):
        change(arguments, shell)
    return shell.state, shell.state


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
            shell.assign(operand, shell.lookup(operand), export)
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
    _set_all(arguments.operands, None, shell)


def _read(arguments: Arguments, shell: Expander, stdin: Arg | None) -> None:
    whole_line = len(arguments.operands) == 1 and arguments.flags <= {"-r", "-d"}
    value = stdin if whole_line and isinstance(stdin, Unknown) and stdin.under else ONE_WORD
    _set_all(arguments.operands or ["REPLY"], value, shell)


def _printf(arguments: Arguments, shell: Expander) -> None:
    _set_all([value for _, value in arguments.values], ONE_WORD, shell)
    template = arguments.operands[0] if arguments.operands else ""
    if isinstance(template, Unknown) and (template.many or arguments.operands[1:]):
        shell.footprint.code("printf gets a format that is not known")
    elif isinstance(template, str) and re.search(r"%[-+ #0-9.*hlLjzt']*+n", template):
        shell.footprint.code("printf assigns with %n")


def _reposition(arguments: Arguments, shell: Expander) -> None:
    for name in [name for name in shell.state.variables if name.isdigit()]:
        shell.assign(name, ONE_WORD)


_CHANGES: dict[str, Callable[[Arguments, Expander], None]] = {
    "export": _export,
    "declare": _declare,
    "typeset": _declare,
    "unset": _unset,
    "printf": _printf,
    "shift": _reposition,
}
