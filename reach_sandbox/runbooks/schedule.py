"""A runbook's `schedule:`, which `reach serve` follows."""

from collections.abc import Callable

from msgspec import field

from reach_sandbox import slots
from reach_sandbox.agenda import Timing
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.yaml_nodes import Node
from reach_sandbox.units import parse_duration

_KEYS = ("every", "cron", "timezone", "params", "missed", "overlap", "alert_after")


class Schedule(Timing, frozen=True, kw_only=True):
    params: dict[str, str | list[str]] = field(default_factory=dict)
    """As written: the runbook's own parameters say what they mean."""
    alert_after: float | None = None


def read_schedule(node: Node) -> Schedule:
    if not node.is_mapping:
        return Schedule(cadence=read_cadence(node))
    fields = node.fields(_KEYS)
    alert_after = fields.get("alert_after")
    return Schedule(
        cadence=_cadence(node, fields),
        params=_params(fields["params"]) if "params" in fields else {},
        runs_missed=_choice(fields, "missed", ("run", "skip")) == "run",
        waits_for_overlap=_choice(fields, "overlap", ("skip", "wait")) == "wait",
        alert_after=_parsed(alert_after, _positive_duration) if alert_after else None,
    )


def read_cadence(node: Node) -> slots.Cadence:
    if node.is_mapping:
        return _cadence(node, node.fields(("every", "cron", "timezone")))
    return _parsed(node, _either_cadence)


def _cadence(node: Node, fields: dict[str, Node]) -> slots.Cadence:
    if ("every" in fields) == ("cron" in fields):
        raise node.origin.error(
            "a schedule needs one of every: and cron:", "write every: 15m, or cron: '30 2 * * *'"
        )
    zone = fields.get("timezone")
    if "every" in fields:
        if zone:
            raise zone.origin.error("an interval has no time zone", "use cron: for a time of day")
        return _parsed(fields["every"], slots.parse_interval)
    name = _parsed(zone, _zone_name) if zone else ""
    return _parsed(fields["cron"], lambda text: slots.parse_cron(text, name))


def _either_cadence(text: str) -> slots.Cadence:
    is_cron = "*" in text or text.startswith("@") or len(text.split()) >= 5
    return slots.parse_cron(text) if is_cron else slots.parse_interval(text)


def _zone_name(text: str) -> str:
    if not text:
        raise ReachError("the time zone is empty", "name one, or leave it out for the machine's")
    slots.find_zone(text)
    return text


def _positive_duration(text: str) -> float:
    if seconds := parse_duration(text):
        return seconds
    raise ReachError("alert_after cannot be zero", "leave it out for no alert")


def _params(node: Node) -> dict[str, str | list[str]]:
    fields = node.fields([key.text() for key, _ in node.pairs()])
    return {
        name: [item.text() for item in value.items()]
        if isinstance(value.raw.value, list)
        else value.text()
        for name, value in fields.items()
    }


def _choice(fields: dict[str, Node], key: str, words: tuple[str, ...]) -> str:
    """The first word is the default."""
    node = fields.get(key)
    return str(spelling.choice(node.text(), words, "rule", node.origin)) if node else words[0]


def _parsed[T](node: Node, parse: Callable[[str], T]) -> T:
    text = node.text().strip()
    try:
        return parse(text)
    except ReachError as error:
        raise node.origin.error(error.message, error.hint) from None
