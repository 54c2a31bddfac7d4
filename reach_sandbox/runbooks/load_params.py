"""Reads `params:`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

from msgspec import structs

from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.rules import Origin, PolicyError
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.runbooks.params import Param, Type, convert

MAX_PARAMS = 256

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_TYPES: tuple[Type, ...] = get_args(Type)


@contextmanager
def located(origin: Origin) -> Iterator[None]:
    """Puts the file and the line before the message of an error."""
    try:
        yield
    except PolicyError:
        raise
    except ReachError as error:
        raise origin.error(error.message, error.hint) from None


def read_params(node: Node) -> dict[str, Param]:
    params: dict[str, Param] = {}
    for key, value in node.pairs():
        if not _NAME.fullmatch(name := key.text()):
            raise key.origin.error(f"{name[:80]!r} cannot name a parameter", "use A-Z a-z 0-9 _")
        if name in params:
            raise key.origin.error(f"duplicate parameter {name!r}", "remove or rename one")
        if len(params) == MAX_PARAMS:
            raise key.origin.error(f"more than {MAX_PARAMS} parameters", "pass some in a file")
        if not value.is_mapping and not value.is_empty:
            hint = f"write it like {name}: {{type: int, default: 3}}"
            raise value.origin.error(f"expected the keys that describe {name}", hint)
        with located(value.origin):
            params[name] = _param(value.fields(Param.__struct_fields__))
    return params


def _param(fields: dict[str, Node]) -> Param:
    kind: Type = "string"
    if node := fields.get("type"):
        kind = spelling.choice(node.text(), _TYPES, "type", node.origin)
    given: dict[str, Any] = {"type": kind}
    for key, node in fields.items():
        with located(node.origin):
            if node.is_null and key == "pattern":
                raise ReachError("pattern has no value", "give it one, or remove it")
            if key in ("description", "pattern"):
                given[key] = node.text()
            elif key in ("min", "max"):
                given[key] = convert("int" if kind != "float" else kind, node.text())
            elif key == "choices":
                of_item: Type = "string" if kind == "list" else kind
                given[key] = tuple(convert(of_item, text) for text in _texts(node))
                if not given[key]:
                    raise ReachError("choices is empty", "list them, or remove the key")
    param = Param(**given)
    if node := fields.get("default"):
        with located(node.origin):
            if _is_nothing(node):
                hint = "remove it to require a value; for empty text write ''"
                raise ReachError("default has no value", hint)
            default = _texts(node) if kind == "list" and node.is_list else node.text()
            return structs.replace(param, default=param.accept(default))
    return param


def _is_nothing(node: Node) -> bool:
    """YAML's spellings of null, which would otherwise be taken for text."""
    return not getattr(node.raw, "style", None) and node.raw.value in ("", "~", "null")


def _texts(node: Node) -> list[str]:
    if not node.is_list:
        raise ReachError("expected a list", "write it like [a, b]")
    return [item.line() for item in node.items()]
