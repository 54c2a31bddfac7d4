"""The calls in a Codex rules file. It is a Starlark program, which is parsed and never run."""

import ast
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reach_sandbox.policy import spelling
from reach_sandbox.policy.rules import Origin

_ONLY_LITERALS = "it could hide a forbidding rule: write the rules out, with strings and lists only"
_LONGEST_VALUE = 100_000


def calls(
    text: str, file: str, signatures: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, dict[str, Any], Origin]]:
    """Each function's name, and its arguments by name. Constants are put in where they are used."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError) as error:
        origin = Origin(file, getattr(error, "lineno", None) or 1)
        raise origin.error(f"not valid Starlark: {error.args[0]}", "correct it") from None
    constants: dict[str, Any] = {}
    for statement in module.body:
        origin = Origin(file, statement.lineno)
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                constants[name] = _value(value, constants, origin)
            case ast.Expr(ast.Constant(str())):
                continue
            case ast.Expr(ast.Call(ast.Name(id=name)) as call):
                name = spelling.choice(name, signatures, "function", origin)
                yield name, _arguments(call, signatures[name], constants, origin), origin
            case _:
                raise origin.error("this statement would have to be run", _ONLY_LITERALS)


def _arguments(
    call: ast.Call, names: Sequence[str], constants: dict[str, Any], origin: Origin
) -> dict[str, Any]:
    if len(call.args) > len(names):
        raise origin.error("too many arguments", f"it takes: {', '.join(names)}")
    nodes = dict(zip(names, call.args, strict=False))
    for keyword in call.keywords:
        if (name := spelling.choice(keyword.arg or "**", names, "argument", origin)) in nodes:
            raise origin.error(f"duplicate argument {name!r}", "keep one")
        nodes[name] = keyword.value
    return {name: _value(node, constants, origin) for name, node in nodes.items()}


def _value(node: ast.expr, constants: dict[str, Any], origin: Origin) -> Any:
    match node:
        case ast.Constant(str() as text):
            return text
        case ast.Name(id=name) if name in constants:
            return constants[name]
        case ast.List(items):
            values, size = [], 0
            for item in items:
                values.append(_value(item, constants, origin))
                if (size := size + len(repr(values[-1]))) > _LONGEST_VALUE:
                    raise origin.error("this list is too long", "split the rule")
            return values
    raise origin.error(f"{ast.unparse(node)[:80]!r} is not a string or a list", _ONLY_LITERALS)
