"""Reads the small values of an agents file."""

import math
import re
from typing import Any

from packaging.version import InvalidVersion, Version

from reach_sandbox.errors import ReachError
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.runbooks.load_params import located
from reach_sandbox.units import parse_duration

NAME = re.compile(r"(?:\w[\w-]{0,63}/)?\w[\w.-]{0,79}", re.ASCII)
"""Of an agent or an event."""

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d{0,29})(\.\d*)?|(\.\d+))([eE][-+]?\d+)?", re.ASCII)


def read_data(node: Node) -> Any:
    """Typed as in JSON, so `0755` and `22:30` stay text."""
    if node.is_list:
        return [read_data(item) for item in node.items()]
    if node.is_mapping:
        return {name: read_data(value) for name, value in read_mapping(node).items()}
    text = node.line()
    if getattr(node.raw, "style", None):
        return text
    if text.lower() in ("yes", "no", "on", "off"):
        hint = "write true or false, or put quotes around it"
        raise node.origin.error(f"{text} could be text or a switch", hint)
    if (number := _NUMBER.fullmatch(text)) and math.isfinite(float(text)):
        return float(text) if any(number.groups()) else int(text)
    return _WORDS.get(text.lower(), text)


def read_mapping(node: Node) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for key, value in node.pairs():
        if key.text() in found:
            raise key.origin.error(f"duplicate key {key.text()[:80]!r}", "remove one")
        if value.is_null and node.raw.flow_style:  # type: ignore[attr-defined]
            hint = "put a space after each colon, and quotes around text with a comma"
            raise key.origin.error(f"{key.text()[:80]!r} has no value", hint)
        found[key.text()] = value
    return found


def read_name(node: Node) -> str:
    if not NAME.fullmatch(name := node.line()):
        hint = "use letters, digits, dots, - and _; list several as [a, b]"
        raise node.origin.error(f"{name[:80]!r} is not a name", hint)
    return name


def read_time(node: Node) -> float:
    """With a unit, since `cooldown: 60` could mean minutes."""
    with located(node.origin):
        seconds = parse_duration(text := node.text())
        if seconds and not re.search("[a-z]", text):
            raise ReachError(f"{text!r} has no unit", "write it like 30s, 15m or 6h")
    return seconds


def read_share(node: Node) -> float:
    match = re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%", node.text())
    if not match or float(match[1]) > 100:
        raise node.origin.error(f"{node.text()[:80]!r} is not a share", "write it like 25%")
    return float(match[1])


def parse_version(text: str) -> Version:
    try:
        return Version(text[:80])
    except InvalidVersion:
        raise ReachError(f"{text[:80]!r} is not a version", "write it like 2 or 1.10.3") from None
