"""Commands with places for values. A value stays one piece of text, which no shell reads."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, structs

from reach_sandbox.effects.model import Command
from reach_sandbox.errors import ReachError
from reach_sandbox.mapping import looks_like_option, script_index
from reach_sandbox.runbooks.references import Reference, Scope, look_up, spell
from reach_sandbox.runbooks.scripts import PREFIX, bind_script
from reach_sandbox.runbooks.splitting import split_words
from reach_sandbox.runbooks.text_template import Template, as_text

__all__ = ["CommandTemplate", "Filled", "Template"]

STRICT = "set -e -o pipefail; "
"""Or `pg_dump | gzip` would pass for a backup when the dump had failed."""
_AROUND_A_NAME = (("/", "/"), ("/", ""), ("", "/"))


class Filled(Struct, frozen=True):
    command: Command
    env: dict[str, str]
    cwd: str | None


class CommandTemplate(Struct, frozen=True):
    text: str
    """As written."""
    words: tuple[Template, ...] = ()
    script: str | None = None
    """In place of `words`. It is the same whatever the values are."""
    variables: dict[str, Reference] = {}
    """Those that were generated for `script`."""
    env: dict[str, Template] = {}
    cwd: Template | None = None

    @classmethod
    def of_line(cls, line: str) -> CommandTemplate:
        return cls.of_templates(line.strip(), split_words(line))

    @classmethod
    def of_words(cls, words: Sequence[str]) -> CommandTemplate:
        return cls.of_templates(shlex.join(words), [Template.parse(word) for word in words])

    @classmethod
    def of_script(cls, text: str) -> CommandTemplate:
        script, variables = bind_script(text)
        if not script.strip():
            raise ReachError("the script is empty")
        return cls(text.strip(), script=STRICT + script, variables=variables)

    @classmethod
    def of_templates(cls, text: str, words: list[Template]) -> CommandTemplate:
        if not words or not words[0].parts:
            raise ReachError("the command is empty")
        _refuse_value_in_script([(_outline(word), word) for word in words])
        return cls(text, tuple(words))

    def within(self, env: Mapping[str, Template], cwd: Template | None) -> CommandTemplate:
        if any(name.startswith(PREFIX) for name in env):
            raise ReachError(f"names that begin with {PREFIX} are taken", "choose another")
        return structs.replace(self, env=dict(env), cwd=cwd)

    @property
    def references(self) -> tuple[Reference, ...]:
        templates = [*self.words, *self.env.values(), *filter(None, [self.cwd])]
        found = [reference for template in templates for reference in template.references]
        return tuple(dict.fromkeys([*self.variables.values(), *found]))

    @property
    def single_values(self) -> list[Reference]:
        """The references that stand where a list would have no clear meaning."""
        mixed = [word for word in self.words if not word.is_reference]
        templates = [*mixed, *filter(None, [self.cwd])]
        return [*self.variables.values(), *(each for one in templates for each in one.references)]

    def fill(self, scope: Scope) -> Filled:
        for reference in self.single_values:
            if isinstance(look_up(scope, reference), list | tuple):
                raise misplaced_list(reference)
        for template in [*self.words, *filter(None, [self.cwd])]:
            _refuse_gap_in_path(template, scope)
        env = {name: template.fill(scope) for name, template in self.env.items()}
        env |= {name: as_text(look_up(scope, one), one) for name, one in self.variables.items()}
        cwd = self.cwd.fill(scope) if self.cwd else None
        if self.cwd and not cwd:
            raise ReachError(f"the directory {self.cwd.text} is empty text")
        return Filled(self.script or self._arguments(scope), env, cwd)

    def _arguments(self, scope: Scope) -> tuple[str, ...]:
        filled = [(text, word) for word in self.words for text in _expand(word, scope)]
        if not filled or not filled[0][0]:
            raise ReachError(f"{self.words[0].text} names no program")
        for text, word in filled:
            if word.parts == ("--",):
                break
            if looks_like_option(text) and not _outline(word).startswith("-"):
                raise ReachError(
                    f"{word.text} is {text[:80]!r}, which would be read as an option",
                    "put -- or ./ before it, or join it to its option: --name=${...}",
                )
        _refuse_value_in_script(filled)
        return tuple(text for text, _ in filled)


def misplaced_list(reference: Reference) -> ReachError:
    return ReachError(
        f"{spell(reference)} is a list, where one value is needed",
        "make it a whole word of run:, go through it with for_each:, or get its JSON with env:",
    )


def _refuse_gap_in_path(word: Template, scope: Scope) -> None:
    """A step that printed nothing must not turn `build/${...}` into all of `build/`."""
    for before, part, after in zip(
        ("", *word.parts), word.parts, (*word.parts[1:], ""), strict=False
    ):
        if isinstance(part, str) or part[0] == "params":
            continue
        if (before[-1:], after[:1]) in _AROUND_A_NAME and look_up(scope, part) == "":
            raise ReachError(
                f"{spell(part)} is empty, so {word.text} would name another path",
                "skip the step with when:",
            )


def _outline(word: Template) -> str:
    return "".join(part if isinstance(part, str) else "%" for part in word.parts)


def _expand(word: Template, scope: Scope) -> Iterator[str]:
    """A list that is a whole word makes a word of each item."""
    value = word.value(scope)
    for each in value if isinstance(value, list | tuple) else [value]:
        yield as_text(each, word.references[0]) if word.is_reference else str(each)


def _refuse_value_in_script(words: list[tuple[str, Template]]) -> None:
    index = script_index([text for text, _ in words])
    if index is not None and (references := words[index][1].references):
        raise ReachError(
            f"a shell would run ${{{spell(references[0])}}} as part of its script",
            """use sh:, or pass the value as an argument: sh -c 'wc -l "$1"' sh ${...}""",
        )
