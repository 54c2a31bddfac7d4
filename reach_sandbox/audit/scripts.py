"""Reads a shell script as the commands that it would run, one statement at a time."""

import re
from collections.abc import Iterator
from itertools import count, takewhile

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

_Definition = tuple[int, str]
"""Its rank in the script, and its text."""


def read_script(path: str) -> Iterator[tuple[Place, Sample]]:
    name, text = read_text(path)
    refuse_binary(name, text)
    definitions: dict[str, list[_Definition]] = {}
    order = count()
    for statement in _statements(name, text):
        if statement.problem or not all(isinstance(one, Function) for one in statement.commands):
            prelude = "\n".join(_needed_by(statement.text, definitions))
            yield Origin(name, statement.line), Sample(statement.text, prelude)
        for command in statement.commands:
            for names, source in _defined_by(command, statement):
                definition = next(order), source
                for defined in names:
                    definitions.setdefault(defined, []).append(definition)


def _statements(name: str, text: str) -> Iterator[Statement]:
    try:
        for statement in statements(text):
            # What is left open takes in the rest of the file, whose commands would go unseen.
            if (problem := statement.problem or "").endswith("is missing"):
                raise ReachError(f"at line {statement.line}, {problem}")
            yield statement
    except ReachError as error:
        raise ReachError(f"cannot read {name} as a shell script: {error.message}") from None


def _defined_by(command: Node, statement: Statement) -> Iterator[tuple[list[str], str]]:
    """The names, and the text that sets them: the `make` of `cd build && make` must not recur."""
    match command:
        case Function(name):
            yield _NAME.findall(name), statement.text
        case Chain(first, rest):
            # After a test, as in `[ -d a ] && cd a`, the rest may not run.
            sure = isinstance(first, Simple) and first.words[:1] in (["cd"], ["mkdir"])
            later = takewhile(lambda link: sure and link[0] == "&&", rest)
            for link in (first, *(one for _, one in later)):
                for names, text in _defined_by(link, statement):
                    yield names, f"{text} || exit" if names == [_DIRECTORY] else text
        case Simple(text, words=[], assignments=assignments):
            yield [one.name for one in assignments], text
        case Simple(text, ["cd" | "pushd" | "popd", *_]):
            yield [_DIRECTORY], text
        case Simple(text, [program, *_]) if program in _DECLARES:
            yield re.findall(r"(\w+)\+?=", text), text


def _needed_by(text: str, definitions: dict[str, list[_Definition]]) -> list[str]:
    """So that `rm -r "$OUT"` is judged with the value, and in the directory, that it will have."""
    needed: set[_Definition] = set()
    names = {_DIRECTORY, *_NAME.findall(text)}
    pending = list(names)
    while pending:
        for one in definitions.get(pending.pop(), [])[-_MOST_DEFINITIONS:]:
            needed.add(one)
            pending += (further := set(_NAME.findall(one[1])) - names)
            names |= further
    return [source for _, source in sorted(needed)]
