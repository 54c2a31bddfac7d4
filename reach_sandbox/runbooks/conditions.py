"""Conditions: Python's parser reads them, and only what is listed here is ever done."""

import ast
import keyword
import re
import warnings
from collections.abc import Callable

from msgspec import Struct

from reach_sandbox.display import suggestion
from reach_sandbox.errors import ReachError
from reach_sandbox.readings.sensors import Wish
from reach_sandbox.runbooks import operations
from reach_sandbox.runbooks.operations import ARITHMETIC, COMPARISONS, FUNCTIONS, truth
from reach_sandbox.runbooks.references import Reference, Scope, look_up, member, spell

MAX_LENGTH = 2000
MAX_DEPTH = 32

_Evaluate = Callable[[Scope], object]
_CONSTANTS = {"true": True, "false": False, "null": None}
_TEXT = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# A step's id may hold a hyphen, and any field may be called like one of Python's keywords.
_AWKWARD = re.compile(
    rf"({_TEXT})|(?<=\bsteps)\.([\w-]+)|(?<=[\w\]])\.({'|'.join(keyword.kwlist)})\b|(#)"
)


class Condition(Struct, frozen=True):
    text: str
    references: tuple[Reference, ...]
    """All of them, even those that `and` or `or` would pass over."""
    wishes: tuple[Wish, ...]
    """The readings that `holds` expects under `host`."""
    evaluate: _Evaluate

    @classmethod
    def parse(cls, text: str) -> Condition:
        compiler = _Compiler()
        evaluate = compiler.compile(_tree(text := text.strip()), 0)
        return cls(text, tuple(compiler.references), tuple(compiler.wishes), evaluate)

    def holds(self, scope: Scope) -> bool:
        try:
            return truth(self.evaluate(scope))
        except ReachError as error:
            raise ReachError(f"cannot decide {self.text!r}: {error.message}", error.hint) from None


def _tree(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise ReachError(f"the condition is longer than {MAX_LENGTH} characters", "shorten it")
    if "${" in text:
        raise ReachError("a condition names values without ${ }", "like: params.env == 'prod'")
    source = _AWKWARD.sub(lambda m: m[1] or ("?" if m[4] else f"[{m[2] or m[3]!r}]"), text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.replace("\n", " "), mode="eval").body
    except SyntaxError, ValueError, RecursionError, MemoryError:
        hint = "write it like: params.env == 'prod' and not steps.check.ok"
        raise ReachError(f"{text[:80]!r} is not a condition", hint) from None


class _Compiler:
    def __init__(self) -> None:
        self.references: dict[Reference, None] = {}
        self.wishes: dict[Wish, None] = {}

    def compile(self, node: ast.expr, depth: int) -> _Evaluate:
        if depth > MAX_DEPTH:
            raise ReachError(f"the condition nests more than {MAX_DEPTH} deep", "simplify it")

        def inner(*nodes: ast.expr) -> list[_Evaluate]:
            return [self.compile(each, depth + 1) for each in nodes]

        if reference := _reference(node):
            if reference[0] == "host":
                return self._reading(reference, None)
            self.references[reference] = None
            return lambda scope: look_up(scope, reference)
        match node:
            case ast.Name(name):
                return lambda _: _CONSTANTS[name]
            case ast.Constant(None | int() | float() | str() as value):
                return lambda _: value
            case ast.List(members) | ast.Tuple(members):
                return _applied(lambda *values: list(values), inner(*members))
            case ast.Attribute(holder, name):
                return inner(ast.Subscript(holder, ast.Constant(name)))[0]
            case ast.Subscript(holder, key):
                return _applied(lambda h, k: member(h, k, f"[{k!r:.80}]"), inner(holder, key))
            case ast.UnaryOp(ast.Not(), operand):
                return _applied(lambda value: not truth(value), inner(operand))
            case ast.UnaryOp(ast.USub(), operand):
                return inner(ast.BinOp(ast.Constant(0), ast.Sub(), operand))[0]
            case ast.BinOp(left, sign, right) if type(sign) in ARITHMETIC:
                return _applied(operations.arithmetic(type(sign)), inner(left, right))
            case ast.BoolOp(joint, members):
                combine, operands = all if isinstance(joint, ast.And) else any, inner(*members)
                return lambda scope: combine(truth(each(scope)) for each in operands)
            case ast.Compare(left, signs, rest) if all(type(s) in COMPARISONS for s in signs):
                return _chained(signs, inner(left, *rest))
            case ast.Call(ast.Name("average"), arguments, []):
                return self._average(arguments)
            case ast.Call(ast.Name(name), arguments, []):
                return _applied(_function(name, len(arguments)), inner(*arguments))
        raise ReachError(
            f"a condition cannot hold {type(node).__name__.lower()!r} syntax of this kind",
            f"it has == != < <= > >= in, and, or, not, + - * / // % and {', '.join(FUNCTIONS)}",
        )

    def _average(self, arguments: list[ast.expr]) -> _Evaluate:
        match arguments:
            case [subject, ast.Constant(str() as window)]:
                if (reference := _reference(subject)) and reference[0] == "host":
                    return self._reading(reference, window)
        hint = "write it like average(host.cpu_percent, '30s')"
        raise ReachError("average() takes a reading and a time", hint)

    def _reading(self, reference: Reference, window: str | None) -> _Evaluate:
        match reference:
            case (_, str() as gauge):
                wish = Wish.of(gauge, None, window)
            case (_, str() as gauge, str() as path):
                wish = Wish.of(gauge, path, window)
            case _:
                hint = "write it like host.load or host.free_percent['/var']"
                raise ReachError(f"{spell(reference)} is not a reading", hint)
        self.wishes[wish] = None
        return lambda scope: scope["host"][wish].value  # type: ignore[index]


def _reference(node: ast.expr) -> Reference | None:
    keys: list[str | int] = []
    while True:
        match node:
            case ast.Name(name) if name not in _CONSTANTS or keys:
                return (name, *reversed(keys))
            case ast.Attribute(node, key):
                keys.append(key)
            case ast.Subscript(node, ast.Constant(str() | int() as index)):
                keys.append(index)
            case ast.Subscript(node, ast.UnaryOp(ast.USub(), ast.Constant(int() as back))):
                keys.append(-back)
            case _:
                return None


def _applied(function: Callable[..., object], operands: list[_Evaluate]) -> _Evaluate:
    return lambda scope: function(*[each(scope) for each in operands])


def _chained(signs: list[ast.cmpop], sides: list[_Evaluate]) -> _Evaluate:
    """Each side is evaluated once, so that nesting cannot multiply the cost."""

    def compare(*values: object) -> bool:
        return all(COMPARISONS[type(sign)](*values[i : i + 2]) for i, sign in enumerate(signs))

    return _applied(compare, sides)


def _function(name: str, count: int) -> Callable[..., object]:
    if name not in FUNCTIONS:
        raise ReachError(f"unknown function {name!r}", suggestion(name, [*FUNCTIONS, "average"]))
    function, counts = FUNCTIONS[name]
    if count not in counts:
        raise ReachError(f"{name}() takes {counts[0]}, not {count}, values", "check its commas")
    return function
