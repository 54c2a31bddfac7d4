"""An `sh:` script, with a quoted variable in place of each reference."""

import re
from collections.abc import Iterator

from msgspec import Struct, structs

from reach_sandbox import shell
from reach_sandbox.effects.environment import VALUE_PREFIX
from reach_sandbox.errors import ReachError
from reach_sandbox.mapping import is_shell, script_index
from reach_sandbox.runbooks.references import Reference, spell
from reach_sandbox.runbooks.text_template import Template
from reach_sandbox.shell import tree

PREFIX = VALUE_PREFIX

# No shell reads a dot after a name, so a misspelt ${parms.x} is ours to report.
_OURS = re.compile(r"(\$?)(\$\{ *+(?:\w++\.|item *+[\[}])(?:(?<=\})|[^{}]*+\}?))")
_VARIABLE = re.compile(rf"{PREFIX}\d+")
_QUOTED, _BARE = "quoted", "bare"
_ARITHMETIC = "arithmetic, where the shell would run what the value holds"
_CODE = "text that the shell reads again as code"
_NAME = "the name of a variable, where the shell would run a subscript"
_LITERAL = "single quotes, a quoted here-document or an escape, where nothing is filled in"
_NUMERIC_TESTS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v")
_EVALUATING = {"eval": _CODE, "trap": _CODE, "alias": _CODE, "let": _ARITHMETIC}
_EVALUATING |= {"read": _NAME, "unset": _NAME}


def bind_script(text: str) -> tuple[str, dict[str, Reference]]:
    """The script to run, and the variables that it expects."""
    variables: dict[str, Reference] = {}
    if PREFIX in text:
        raise ReachError(f"names that begin with {PREFIX} are taken", "choose another")

    def name(match: re.Match[str]) -> str:
        if match[1]:
            return match[2]
        variables[variable := f"{PREFIX}{len(variables) + 1}"] = Template.parse(
            match[2]
        ).references[0]
        return f"${{{variable}}}"

    script = _OURS.sub(name, text)
    if not variables:
        return script, {}
    if (parsed := shell.parse(script)).problem:
        raise ReachError(
            f"cannot tell how to quote values in this script: {parsed.problem}",
            "correct that, or pass the values with env:",
        )
    places = dict(_places(parsed.body, None))
    for variable, place in places.items():
        if place not in (_QUOTED, _BARE):
            raise ReachError(
                f"${{{spell(variables[variable])}}} stands in {place}",
                "move it into double quotes, or pass it as an argument"
                if place != _ARITHMETIC
                else "compare it with [ ... ], compute with expr, or use when:",
            )
    bare = {f"${{{variable}}}" for variable, place in places.items() if place == _BARE}
    script = re.sub(
        rf"\$\{{{PREFIX}\d+\}}", lambda m: f'"{m[0]}"' if m[0] in bare else m[0], script
    )
    # One that has no place is in a comment.
    return script, {variable: each for variable, each in variables.items() if variable in places}


def _places(node: object, danger: str | None) -> Iterator[tuple[str, str]]:
    """Where each generated variable stands. The last that is said of one holds."""
    match node:
        case str() | tree.Literal():
            text = node if isinstance(node, str) else node.text
            yield from ((variable, _LITERAL) for variable in _VARIABLE.findall(text))
        case tree.Parameter(name, quoted) if name.startswith(PREFIX):
            yield name, danger or (_QUOTED if quoted else _BARE)
        case tree.Parameter(operator=":" | "[") | tree.Arithmetic():
            inside = node.operand if isinstance(node, tree.Parameter) else node.expression
            yield from _places(inside, _ARITHMETIC)
        case tree.Condition(words=words):
            yield from _places(words, danger)
            for index, word in enumerate(words):
                if word in _NUMERIC_TESTS:
                    yield from _places(words[max(index - 1, 0) : index + 2], _ARITHMETIC)
        case tree.Simple(words=words):
            yield from _places([words, node.assignments, node.redirects], danger)
            yield from _evaluated(node)
        case tree.Redirected(body=body, redirects=redirects):
            yield from _places([body, redirects], danger)
        case Struct():
            yield from _places(structs.astuple(node), danger)
        case list() | tuple():
            for child in node:
                yield from _places(child, danger)


def _evaluated(command: tree.Simple) -> Iterator[tuple[str, str]]:
    words = [word if isinstance(word, str) else "_" for word in command.words]
    program = next((word for word in words if word not in ("builtin", "command")), "")
    if program in _EVALUATING:
        yield from _places(command.words, _EVALUATING[program])
    elif program in ("declare", "local", "typeset") and any(
        re.match(r"-\w*[ian]", w) for w in words
    ):
        yield from _places([command.words, command.assignments], _ARITHMETIC)
    elif program in ("printf", "test", "[") and "-v" in words:
        yield from _places(command.words[words.index("-v") + 1 :][:1], _NAME)
    elif (index := script_index(words)) is not None:
        yield from _places(command.words[index], _CODE)
    elif is_shell(program) and all(word.startswith("-") for word in words[1:]):
        fed = [each.target for each in command.redirects if each.operator.startswith("<<")]
        yield from _places(fed, _CODE)
