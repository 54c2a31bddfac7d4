"""YAML as text with line numbers.

`yaml.safe_load` would keep only the last of two equal keys, and turn `no` into False.
"""

import re
from collections.abc import Iterable

import yaml
from msgspec import Struct

from reach_sandbox.policy import spelling
from reach_sandbox.policy.rules import Origin

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 16
_RULE_START = re.compile(r"\s- +\{?(?:deny\b|ask:)", re.IGNORECASE)
_QUOTE_IT = "put quotes around a value that begins with * or holds ': ', and indent with spaces"


class Node(Struct, frozen=True):
    raw: yaml.Node
    file: str

    @property
    def origin(self) -> Origin:
        return Origin(self.file, self.raw.start_mark.line + 1)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.raw, yaml.MappingNode)

    @property
    def is_empty(self) -> bool:
        return not self.raw.value

    @property
    def is_list(self) -> bool:
        return isinstance(self.raw, yaml.SequenceNode)

    @property
    def is_null(self) -> bool:
        """Nothing at all is written, not even `''` or `[]`."""
        return self.raw.value == "" and not getattr(self.raw, "style", None)

    def text(self) -> str:
        if not isinstance(self.raw, yaml.ScalarNode):
            raise self.origin.error("expected one value, not a list or a mapping", _QUOTE_IT)
        return str(self.raw.value)

    def line(self) -> str:
        """YAML joins an indented line to the one above, which would make one pattern of two."""
        text = self.text()
        if not getattr(self.raw, "style", None) and self.raw.end_mark.line >= self.origin.line:
            raise self.origin.error(
                f"{text[:80]!r} runs over several lines",
                "begin each item with '- ' at the same depth, or put one long value in quotes",
            )
        return text

    def prose(self) -> str:
        """Free text, which swallows a rule that is indented too far."""
        if _RULE_START.search(text := self.text()):
            raise self.origin.error(
                "this text holds what looks like a rule", "indent that rule like the others"
            )
        return text

    def flag(self) -> bool:
        words = ("true", "yes", "false", "no")
        return spelling.choice(self.text(), words, "value", self.origin) in ("true", "yes")

    def items(self) -> list[Node]:
        """The members of a list. A single value is a list of one."""
        if self.is_list:
            return [Node(item, self.file) for item in self.raw.value]
        return [] if self.is_empty else [self]

    def pairs(self) -> list[tuple[Node, Node]]:
        if not self.is_mapping and not self.is_empty:
            raise self.origin.error("expected key: value", "check the colon and the space after it")
        return [(Node(key, self.file), Node(value, self.file)) for key, value in self.raw.value]

    def fields(self, known: Iterable[str]) -> dict[str, Node]:
        fields: dict[str, Node] = {}
        for key, value in self.pairs():
            name = str(spelling.choice(key.text(), known, "key", key.origin))
            if name in fields:
                raise key.origin.error(
                    f"duplicate key {name!r}", "merge the two; a new item begins with '- '"
                )
            fields[name] = value
        return fields


def decode(content: bytes, file: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Origin(file, line).error("not UTF-8 text", "save it as UTF-8") from None


def parse(text: str, file: str) -> Node | None:
    """The one document in `text`, if it has any."""
    try:
        _refuse_bombs(text, file)
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = " ".join(filter(None, (error.context, error.problem)))
        raise Origin(file, line).error(f"not valid YAML: {problem}", _QUOTE_IT) from None
    except yaml.reader.ReaderError as error:
        line = text.partition(chr(error.character))[0].count("\n") + 1
        raise Origin(file, line).error("a control character", "remove it") from None
    return Node(root, file) if root else None


def _refuse_bombs(text: str, file: str) -> None:
    """Aliases can multiply without bound, and deep nesting overflows the C parser's stack."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        origin = Origin(file, event.start_mark.line + 1 if event.start_mark else 1)
        if depth > _DEEPEST:
            raise origin.error("nested too deeply", "a few levels are enough")
        if getattr(event, "anchor", None) or getattr(event, "tag", None):
            raise origin.error(
                "anchors, aliases and tags are not supported",
                "write the value out, in quotes if it begins with *, & or !",
            )
