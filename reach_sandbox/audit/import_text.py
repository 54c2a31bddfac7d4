"""Writes an imported policy as YAML. No text of the original can end a string or a comment."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import yaml
from msgspec import structs

from reach_sandbox.audit.import_draft import Note
from reach_sandbox.display import visible
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import CommandPattern, Pattern, Rule


def policy_text(
    sections: dict[str, list[Rule]], protected: list[str], otherwise: Verdict, notes: list[Note]
) -> str:
    """`sections` are rules under the comment that introduces them."""
    lines = [f"# {visible(str(note))}" for note in notes] + [""] * bool(notes)
    lines += [f"otherwise: {otherwise}", "", "rules:"]
    for comment, rules in sections.items():
        if rules:
            lines += [f"  # {visible(comment)}", *(f"  {line}" for line in _entries(rules)), ""]
    if protected:
        lines += ["protected:", *(f"  {line}" for line in _dump([*dict.fromkeys(protected)]))]
    return "\n".join(lines).rstrip() + "\n"


def _entries(rules: list[Rule]) -> Iterator[str]:
    def apart_from_pattern(rule: Rule) -> tuple[object, ...]:
        return structs.astuple(structs.replace(rule, pattern=None))

    for _, group in itertools.groupby(dict.fromkeys(rules), apart_from_pattern):
        first, *others = group
        entry = {
            first.verdict.value: _patterns(rule.pattern for rule in (first, *others)),
            "except": _patterns(first.exceptions),
            "why": visible(first.why),
            "examples": [*first.examples],
            "counterexamples": [*first.counterexamples],
        }
        yield from _dump([{key: value for key, value in entry.items() if value}])


def _patterns(patterns: Iterable[Pattern]) -> Any:
    values = [
        one.text
        if isinstance(one, CommandPattern)
        else {one.kind.value: str(one.target), **({"recursive": True} if one.recursive else {})}
        for one in patterns
    ]
    return values[0] if len(values) == 1 else values


def _dump(items: list[Any]) -> list[str]:
    """All in ASCII, and an item's value on one line if it is simple."""
    lines = []
    for item in items:
        flow = None if isinstance(item, dict) and set(map(type, item.values())) != {str} else False
        text = yaml.safe_dump([item], sort_keys=False, width=math.inf, default_flow_style=flow)
        lines += text.splitlines()
    return lines
