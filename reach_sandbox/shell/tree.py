"""The syntax tree. A construct with one member is that member: `ls` is just a `Simple`."""

from typing import TypeGuard

from msgspec import Struct


class Literal(Struct, frozen=True):
    text: str
    quoted: bool


class Parameter(Struct, frozen=True):
    """`$name`, or `${name OPERATOR operand}`. Length and indirection are `#x` and `!x`."""

    name: str
    quoted: bool
    braced: bool = False
    operator: str = ""
    operand: Pieces = ()


class Substitution(Struct, frozen=True):
    body: Node
    quoted: bool


class ProcessSubstitution(Struct, frozen=True):
    body: Node


class Arithmetic(Struct, frozen=True):
    """`$(( ))` in a word, or `(( ))` as a command."""

    expression: Pieces


Piece = Literal | Parameter | Substitution | ProcessSubstitution | Arithmetic
Pieces = tuple[Piece, ...]
Word = str | Pieces
"""A `str` is final: its quotes are gone, and nothing in it expands."""


def is_bare(piece: Piece) -> TypeGuard[Literal]:
    """Whether it is text outside quotes, in which `*`, `{` and `~` have their meanings."""
    return isinstance(piece, Literal) and not piece.quoted


class Assignment(Struct, frozen=True):
    name: str
    value: Word
    appends: bool = False
    elements: list[Word] | None = None
    """In place of a value, for `name=(a b)`."""


class Redirect(Struct):
    """For `<<` the target is the here-document's text, filled in when the line ends."""

    descriptor: str
    operator: str
    target: Word


class Simple(Struct, frozen=True):
    text: str
    words: list[Word]
    assignments: list[Assignment]
    redirects: list[Redirect]


class Pipeline(Struct, frozen=True):
    commands: list[Node]


class Not(Struct, frozen=True):
    body: Node


class Chain(Struct, frozen=True):
    """Commands joined by `&&` and `||`."""

    first: Node
    rest: list[tuple[str, Node]]


class Block(Struct, frozen=True):
    commands: list[Node]


class Subshell(Struct, frozen=True):
    """`( )`, or a command that runs in the background."""

    body: Node


class Redirected(Struct, frozen=True):
    text: str
    body: Node
    redirects: list[Redirect]


class If(Struct, frozen=True):
    branches: list[tuple[Node, Node]]
    otherwise: Node


class While(Struct, frozen=True):
    """Also `until`, whose condition is negated, and `for (( ))`."""

    condition: Node
    body: Node


class For(Struct, frozen=True):
    name: str
    words: list[Word]
    body: Node


class Case(Struct, frozen=True):
    words: list[Word]
    """The subject, and every pattern."""
    arms: list[Node]


class Condition(Struct, frozen=True):
    """`[[ ]]`, with its operators among the words."""

    text: str
    words: list[Word]


class Function(Struct, frozen=True):
    name: str
    body: Node


Node = (
    Simple
    | Pipeline
    | Not
    | Chain
    | Block
    | Subshell
    | Redirected
    | If
    | While
    | For
    | Case
    | Condition
    | Arithmetic
    | Function
)


class Script(Struct, frozen=True):
    body: Node
    problem: str | None
    """The first thing that was not understood. The body still holds every visible command."""
    nesting: int
