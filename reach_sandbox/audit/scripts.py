"""Reads a shell script as the commands that it would run, one statement at a time."""

import re
from collections.abc import Iterator

from reach_sandbox.audit.bench import Place, Sample, read_text, refuse_binary
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.rules import Origin
from reach_sandbox.shell.statements import Statement, statements
from reach_sandbox.shell.tree import Chain, Function, Node, Simple

_DIRECTORY = "."
"""In place of a name, for what `cd` sets."""
_NAME = re.compile(r"\w+")
_DECLARES = ("export", "declare", "readonly", "typeset")
_MOST_DEFINITIONS = 64


def read_script(path: str) -> Iterator[tuple[Place, Sample]]:
    name, text = read_text(path)
    refuse_binary(name, text)
    definitions: dict[str, list[Statement]] = {}
    for statement in _statements(name, text):
        prelude = "\n".join(one.text for one in _needed_by(statement, definitions))
        yield Origin(name, statement.line), Sample(statement.text, prelude)
        for defined in {one for command in statement.commands for one in _defined_by(command)}:
            definitions.setdefault(defined, []).append(statement)


def _statements(name: str, text: str) -> Iterator[Statement]:
    try:
        for statement in statements(text):
            # What is left open takes in the rest of the file, whose commands would go unseen.
            if (problem := statement.problem or "").endswith("is missing"):
                raise ReachError(f"at line {statement.line}, {problem}")
            yield statement
    except ReachError as error:
        raise ReachError(f"cannot read {name} as a shell script: {error.message}") from None


def _defined_by(command: Node) -> Iterator[str]:
    match command:
        case Function(name):
            yield from _NAME.findall(name)
        case Chain(first):  # as in `cd build || exit`
            yield from _defined_by(first)
        case Simple(words=[], assignments=assignments):
            yield from (one.name for one in assignments)
        case Simple(words=["cd" | "pushd" | "popd", *_]):
            yield _DIRECTORY
        case Simple(text, [program, *_]) if program in _DECLARES:
            yield from re.findall(r"(\w+)\+?=", text)


def _needed_by(statement: Statement, definitions: dict[str, list[Statement]]) -> list[Statement]:
    """So that `rm -r "$OUT"` is judged with the value, and in the directory, that it will have."""
    needed: dict[int, Statement] = {}
    names = {_DIRECTORY, *_NAME.findall(statement.text)}
    pending = list(names)
    while pending:
        for one in definitions.get(pending.pop(), [])[-_MOST_DEFINITIONS:]:
            needed[one.line] = one
            pending += (further := set(_NAME.findall(one.text)) - names)
            names |= further
    return [needed[line] for line in sorted(needed)]
