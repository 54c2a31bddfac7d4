"""Reads a file of adapters."""

import os
from collections.abc import Iterable
from typing import Any

from reach_sandbox import documents
from reach_sandbox.adapters.adapter import CommandAdapter
from reach_sandbox.caller import PathLike
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.rules import Origin
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.runbooks.load_commands import read_cwd, read_env, read_needs
from reach_sandbox.runbooks.load_params import located, read_params
from reach_sandbox.runbooks.load_steps import read_fields

type Adapters = Iterable[CommandAdapter | PathLike]
"""Adapters, and the paths of files of them."""

_TEXTS = ("name", "command", "timeout", "encoding", "parse_output")
_KEYS = (*_TEXTS, "description", "args", "env", "cwd", "params", "switches", "needs")


def by_name(adapters: Adapters) -> dict[str, CommandAdapter]:
    if isinstance(adapters, str):
        raise TypeError("adapters must be a list, not one string")
    named: dict[str, CommandAdapter] = {}
    for given in adapters:
        for adapter in [given] if isinstance(given, CommandAdapter) else load_adapters(given):
            if named.setdefault(adapter.name, adapter) is not adapter:
                raise ReachError(f"two adapters are named {adapter.name}", "rename one")
    return named


def load_adapters(path: PathLike) -> list[CommandAdapter]:
    path = os.fspath(path)
    root = documents.parse(documents.read_text(path, "the adapters in"), path)
    if root is None or "adapters" not in (fields := read_fields(root, ("adapters",))):
        raise Origin(path, 1).error("there is no adapters: list", "add one, with - name: NAME")
    return [_adapter(item) for item in fields["adapters"].items()]


def _adapter(node: Node) -> CommandAdapter:
    fields = read_fields(node, _KEYS)
    if not {"name", "command"} <= fields.keys():
        raise node.origin.error("an adapter needs a name and a command", "begin each with '- '")
    with located(node.origin):
        return CommandAdapter(**{key: _value(key, value) for key, value in fields.items()})


def _value(key: str, node: Node) -> Any:
    match key:
        case "description":
            return node.text().strip()
        case "args" if not node.is_list:
            raise node.origin.error("args is a list of words", "write it like [-n, '${params.n}']")
        case "args":
            return [item.line() for item in node.items()]
        case "env":
            return {name: value.text for name, value in read_env(node).items()}
        case "cwd":
            return read_cwd(node).text
        case "params":
            return read_params(node)
        case "switches":
            return {name.line(): flag.line() for name, flag in node.pairs()}
        case "needs":
            return read_needs(node)
    return node.line()
