"""From words to arguments, the way bash expands them."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from reach_sandbox.effects.braces import Unexpandable, expand_braces
from reach_sandbox.effects.calls import Calls
from reach_sandbox.effects.environment import ARITHMETIC, NUMERIC, SET_BY_BASH, STEERING, SUPPLIED
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.globs import MAX_PATTERN, expand_glob, is_glob, to_pattern
from reach_sandbox.effects.splitting import split_names
from reach_sandbox.effects.state import MAX_VALUE, State
from reach_sandbox.effects.tildes import expand_tildes
from reach_sandbox.effects.words import (
    ANY_WORDS,
    NUMBER,
    ONE_WORD,
    PIPE,
    SCRATCH,
    Arg,
    Unknown,
    is_listing,
    is_number,
    outline,
)
from reach_sandbox.shell.tree import (
    Arithmetic,
    Literal,
    Node,
    Parameter,
    Piece,
    Pieces,
    ProcessSubstitution,
    Substitution,
    Word,
    is_bare,
)

Substitute = Callable[[Node, State], Arg | None]
"""Follows the commands of a `$( )`, and returns what is known of their output."""

_BLANKS = re.compile(r"[ \t\n]+")
_IDENTIFIER = re.compile(r"(?<![\w#])[A-Za-z_]\w*+")
_INITIALIZER = re.compile(r"\s*+([A-Za-z_]\w*+)\s*+=(?!=)")
_SUM = re.compile(r"\s*+(\w++)\s*+([-+])\s*+(\w++)\s*+")
_DECIMAL = re.compile(r"0|[1-9][0-9]{0,14}")
_SUBSCRIPT = re.compile(r"(?:[@*]|[0-9]++)\]")
_PLAIN = re.compile(r"[\w.:,+=@%-]*+")
_REVISION_TEXT = re.compile(r"(?!-)[\w./:~^@-]*+")
_BENEATH = re.compile(r"(?:/\w[\w.-]*+)++")
_MUTATION = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")


class Expander:
    """Expands the words of one command, in one directory. Expanding can assign variables."""

    __slots__ = ("calls", "footprint", "pwd", "state", "substitute", "substituted")

    def __init__(
        self,
        calls: Calls,
        state: State,
        directory: str | None,
        footprint: Footprint,
        substitute: Substitute,
    ) -> None:
        self.calls = calls
        self.state = state
        self.pwd = directory
        self.footprint = footprint
        self.substitute = substitute
        self.substituted = False
        """It has run a command, which may have taken some of standard input."""

    def arguments(self, words: Iterable[Word], may_assign: bool = True) -> list[Arg]:
        args: list[Arg] = []
        for word in words:
            if isinstance(word, str):
                args.append(word)
                continue
            try:
                variants = expand_braces(word)
            except Unexpandable:
                self.text(word)
                self.footprint.code("braces that are too large, or not understood")
                args.append(ANY_WORDS)
                continue
            for variant in variants:
                # After braces have multiplied it, a word no longer counts as an assignment.
                assigns = may_assign and len(variants) == 1
                args += self._fields(expand_tildes(variant, may_assign=assigns))
        return args

    def text(self, word: Word, assigned: bool = False) -> Arg:
        """Expand without splitting or globbing, as on the right of an assignment."""
        if isinstance(word, str):
            return word
        return _join([self._value(piece) for piece in expand_tildes(word, assigned)])

    def assign(self, name: str, value: Arg | None, export: bool = False) -> None:
        if name in ARITHMETIC and value is not None and not is_number(value):
            self.footprint.code(f"bash evaluates what is assigned to {name}")
        inherited = name == "HOME" or name in self.calls.scene.environ or STEERING.fullmatch(name)
        self.calls.line.spend(1 + (len(self.state.variables) >> 5))
        self.state = self.state.assign(name, value, export or bool(inherited))

    def lookup(self, name: str) -> Arg | None:
        """A variable's value. None if it is unset."""
        state, scene = self.state, self.calls.scene
        if name in NUMERIC:
            return NUMBER
        if name == "~":
            home = self.lookup("HOME")
            return ONE_WORD if home is None else home
        if name in state.variables:
            return state.variables[name]
        if name == "PWD":
            return self.pwd or ONE_WORD
        if name == "HOME":
            return scene.home
        if name in scene.environ:
            self.calls.variables[name] = None
        if not state.inherits or not name.isidentifier() or SET_BY_BASH.fullmatch(name):
            return ONE_WORD
        return scene.environ.get(name, ONE_WORD if name in SUPPLIED else None)

    def arithmetic(self, expression: Pieces) -> Arg:
        """Bash evaluates each variable as an expression, which can hide a command."""
        values = [self._value(piece) for piece in expression]
        text = "".join(v if isinstance(v, str) else "0" if v.number else "$" for v in values)
        initializer = _INITIALIZER.match(text)
        names = dict.fromkeys(_IDENTIFIER.findall(text, initializer.end() if initializer else 0))
        plain = not any(mark in text for mark in "[$`'\"\\")
        if not plain or not all(is_number(self.lookup(name) or "") for name in names):
            self.footprint.code("arithmetic on text that is not known to be a number")
        if _MUTATION.search(text):
            for name in [*names, initializer[1]] if initializer else names:
                self.assign(name, NUMBER)
        return self._sum(text) if Unknown not in map(type, values) else NUMBER

    def _sum(self, text: str) -> Arg:
        """The value of `n + 5`, which is how people compute line numbers."""
        if not (match := _SUM.fullmatch(text)):
            return NUMBER
        terms = [term if term[0].isdigit() else self.lookup(term) for term in match.group(1, 3)]
        known = [int(term) for term in terms if isinstance(term, str) and _DECIMAL.fullmatch(term)]
        if len(known) < 2:
            return NUMBER
        return str(known[0] + known[1] if match[2] == "+" else known[0] - known[1])

    def _elements(self, piece: Piece) -> tuple[Arg, ...] | None:
        """The words of `"$@"` or `"${name[@]}"`, if they are known."""
        if not (isinstance(piece, Parameter) and piece.quoted):
            return None
        if (piece.name, piece.operator) != ("@", "") and _subscript(piece) != "@":
            return None
        array = self.state.variables.get(piece.name)
        return array.items if isinstance(array, Unknown) else None

    def _fields(self, pieces: Pieces) -> Sequence[Arg]:
        if len(pieces) == 1 and (elements := self._elements(pieces[0])) is not None:
            self.calls.line.spend(len(elements))
            return elements
        values = [self._value(piece) for piece in pieces]
        fields: list[list[Literal]] = [[]]
        for piece, value in zip(pieces, values, strict=True):
            splits = _splits(piece)
            if isinstance(value, Unknown) or (splits and "IFS" in self.state.variables):
                return [self._vague(pieces, values)]
            if not splits:
                fields[-1].append(piece if isinstance(piece, Literal) else Literal(value, True))
                continue
            for index, text in enumerate(_BLANKS.split(value)):
                fields += [[]] if index else []
                fields[-1] += [Literal(text, False)] if text else []
        args: list[Arg] = []
        for field in filter(None, fields):
            if is_glob(field):
                args += expand_glob(field, self.footprint)
            else:
                args.append("".join([chunk.text for chunk in field]))
        self.calls.line.spend(len(args))
        return args

    def _vague(self, pieces: Pieces, values: list[Arg]) -> Unknown:
        """What can be said of a word with an unknown piece."""
        joined = _join(values)
        word = joined if isinstance(joined, Unknown) else ONE_WORD
        separators = "IFS" in self.state.variables
        globs = is_glob([piece for piece in pieces if isinstance(piece, Literal)])
        if word.flagless and (globs or separators):
            word = replace(word, flagless=False)
        many = globs or any(
            (_splits(piece) and not is_number(value) and (separators or not _is_solid(value)))
            or (isinstance(value, Unknown) and value.many)
            for piece, value in zip(pieces, values, strict=True)
        )
        if many and is_listing(word) and not word.many:
            return split_names(word, self.footprint)
        if many:
            return replace(word, prefix="", many=True, plain=False, items=None)
        directory, start = os.path.split(word.prefix)
        # It is some name in a known directory, unless it could turn out to be `..` or a flag.
        is_name = word.plain and (start.strip(".") or directory) and word.prefix[0] != "-"
        if is_name and (parent := self.footprint.resolve(directory or ".")):
            return replace(word, under=(parent,))
        return replace(word, items=None)

    def _value(self, piece: Piece) -> Arg:
        value: Arg
        match piece:
            case Literal():
                value = piece.text
            case Parameter():
                value = self._parameter(piece)
            case Arithmetic():
                value = self.arithmetic(piece.expression)
            case Substitution() | ProcessSubstitution():
                self.substituted = True
                output = self.substitute(piece.body, self.state.moved([self.pwd]))
                value = output.rstrip("\n") if isinstance(output, str) else output or ONE_WORD
                value = value if isinstance(piece, Substitution) else PIPE
        self.calls.line.spend(1 + (len(value) >> 6 if isinstance(value, str) else 0))
        return value

    def _parameter(self, parameter: Parameter) -> Arg:
        name, operator = parameter.name, parameter.operator
        subscript = _subscript(parameter)
        if (operator in ("@", "[") and not subscript) or (name[0] == "!" and name != "!"):
            self.text(parameter.operand)
            self.footprint.code("a subscript, an indirection or a transformation in ${ }")
            return ANY_WORDS
        if name[0] == "#" and name != "#":
            self.lookup(name[1:])
            return NUMBER
        value = self.lookup(name)
        if subscript:
            return _element(value, subscript, parameter.quoted)
        vague = ANY_WORDS if name == "@" else ONE_WORD
        if not operator:
            return vague if name == "@" else value or ""
        if operator == ":":
            self.arithmetic(parameter.operand)
            return vague
        if operator[0] in "#%":
            trimmed = self._trim(value or "", operator, parameter.operand)
            return vague if trimmed is None else trimmed
        operand = self.text(parameter.operand)
        missing = value is None or (value == "" and operator[0] == ":")
        if operator[-1] == "=" and (missing or isinstance(value, Unknown)):
            self.assign(name, ONE_WORD)  # not the operand: this expansion may be skipped
        if isinstance(value, Unknown) or operator[-1] not in "-=+?":
            return ANY_WORDS if operand == ANY_WORDS else vague
        if operator[-1] == "?" or missing == (operator[-1] == "+"):
            return vague if missing and operator[-1] == "?" else value or ""
        # Quotes and tildes within the operand follow rules of their own.
        plain = all(isinstance(p, Parameter) or _is_plain(p) for p in parameter.operand)
        quotes = any(isinstance(p, Parameter) and p.quoted for p in parameter.operand)
        return operand if plain and (parameter.quoted or not quotes) else vague

    def _trim(self, value: Arg, operator: str, operand: Pieces) -> str | None:
        """`${name#prefix}` and `${name%suffix}`, for a fixed pattern."""
        self.text(operand)
        chunks = [piece for piece in operand if isinstance(piece, Literal)]
        pattern = to_pattern(chunks) if len(chunks) == len(operand) else None
        if pattern is None or "~" in pattern or isinstance(value, Unknown):
            return None
        if len(value) > MAX_PATTERN:
            return None
        self.calls.line.spend(len(value) >> 4)
        cuts = range(len(value) + 1)
        for cut in cuts if operator in ("#", "%%") else reversed(cuts):
            head, tail = value[:cut], value[cut:]
            removed, kept = (head, tail) if operator[0] == "#" else (tail, head)
            if fnmatch.fnmatchcase(removed, pattern):
                return kept
        return value


def _is_plain(piece: Piece) -> bool:
    return is_bare(piece) and "~" not in piece.text


def _splits(piece: Piece) -> bool:
    return isinstance(piece, Parameter | Substitution) and not piece.quoted


def _subscript(parameter: Parameter) -> str | None:
    """That of `${name[@]}` or `${name[2]}`. Any other is arithmetic, which can hide a command."""
    match parameter:
        case Parameter(operator="[", operand=(Literal(text, False),)) if _SUBSCRIPT.fullmatch(text):
            return text[:-1]
    return None


def _element(array: Arg | None, subscript: str, quoted: bool) -> Arg:
    items = array.items if isinstance(array, Unknown) else None
    texts = [item for item in items or () if isinstance(item, str)]
    if texts and len(texts) == len(items or ()):
        if _DECIMAL.fullmatch(subscript):
            return "".join(texts[int(subscript) : int(subscript) + 1])
        if not quoted and not subscript.isdigit() and len(texts) == 1:
            return texts[0]
    return ANY_WORDS if subscript == "@" else ONE_WORD


def _is_name(value: Arg) -> bool:
    if isinstance(value, str):
        return bool(_PLAIN.fullmatch(value))
    return value.plain and _is_name(value.prefix)


def _is_flagless(value: Arg) -> bool:
    return bool(_REVISION_TEXT.fullmatch(value)) if isinstance(value, str) else value.flagless


def _is_solid(value: Arg) -> bool:
    """Whether it stays one word without quotes."""
    return value == SCRATCH or (value != "" and _is_name(value))


def _join(values: list[Arg]) -> Arg:
    if len(values) == 1:
        return values[0]
    texts = list(map(outline, values))
    if values[:1] == [SCRATCH] and _BENEATH.fullmatch("".join(texts[1:])):
        return SCRATCH
    for index, value in enumerate(values):
        if isinstance(value, Unknown):
            plain = value.plain and all(map(_is_name, values[index + 1 :]))
            prefix = "".join(texts[:index]) + value.prefix
            flagless = all(map(_is_flagless, values))
            return Unknown(
                prefix, outline="".join(texts)[:MAX_VALUE], plain=plain, flagless=flagless
            )
    return "".join(texts)
