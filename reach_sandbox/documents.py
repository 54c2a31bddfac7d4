"""From a YAML file that a person wrote to its nodes."""

import re

from reach_sandbox.errors import ReachError
from reach_sandbox.policy import yaml_nodes
from reach_sandbox.policy.rules import Origin, PolicyError
from reach_sandbox.policy.yaml_nodes import Node

LARGEST_FILE = 1 << 20

_SLIPS = {
    r"(?m)^```": "remove the Markdown fence",
    r"(?m)^ *\t": "indent with spaces, not tabs",
    "\u00a0": "replace the no-break space with a plain one",
    r"[:-] +[\[{].{0,200}(?<!['\"])\$\{": "in [ ] or { }, put quotes around a reference: '${...}'",
}


def read_text(path: str, what: str) -> str:
    try:
        with open(path, "rb") as stream:
            content = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise ReachError(f"cannot read {what} {path}: {error.strerror}") from None
    _refuse_size(len(content), path)
    return yaml_nodes.decode(content, path)


def parse(text: str, path: str) -> Node | None:
    _refuse_size(len(text), path)
    try:
        return yaml_nodes.parse(text, path)
    except PolicyError as error:
        # The parser may stumble only in the line after the slip.
        near = "\n".join(text.split("\n")[max(error.origin.line - 2, 0) : error.origin.line])
        hint = next((hint for slip, hint in _SLIPS.items() if re.search(slip, near)), error.hint)
        raise error.origin.error(error.problem, hint) from None


def _refuse_size(size: int, path: str) -> None:
    if size > LARGEST_FILE:
        raise Origin(path, 1).error(f"larger than {LARGEST_FILE >> 20} MiB", "split it")
