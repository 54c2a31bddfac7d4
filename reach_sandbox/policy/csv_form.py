"""Reads a policy written as casbin rows.

Casbin's own adapter is not used: it drops a `deny` row that has quotes, a capital or a comment.
"""

import csv
import re
from collections.abc import Iterator

from reach_sandbox.policy import spelling
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import Layer, Membership, Origin, Reference, Rule

EXPORT_MARK = "# Written by `reach policy export`, for model.conf. This is not a policy file."

_FORMS = "a row is 'p, SUBJECT, PROGRAM, ARGUMENTS, allow|ask|deny' or 'g, USER, ROLE'"
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*"|[^#]|(?<=[^\s,])#)*""")
_SEPARATOR = re.compile(r"([,;]|\t(?![ \t]*,))")  # whichever ends the first cell
_VERDICT_HEADINGS = {"eft", "p_eft", "effect", "verdict", "decision", "action", "v3"}


def read(text: str, file: str) -> Layer:
    if EXPORT_MARK in text:
        raise Origin(file, 1).error(
            "these rows were exported for casbin, and lack the rules' verdicts and arguments",
            "name the policy that they were exported from",
        )
    rules, roles = [], []
    for index, (origin, cells) in enumerate(_rows(text, file)):
        match cells[0].lower(), *cells[1:]:
            case _ if index == 0 and _is_header(cells):
                continue
            case "p", subject, program, arguments, verdict if program:
                rules.append(_rule(subject, f"{program} {arguments}", verdict, origin))
            case "g", *names if len(names) == 2:
                member, role = (spelling.subject(name, origin) for name in names)
                roles.append(Membership(member, role, origin))
            case _:
                raise origin.error(f"cannot read the row {', '.join(cells)[:80]!r}", _FORMS)
    if not rules and not roles:
        raise Origin(file, 1).error("the policy is empty", _FORMS)
    return Layer((Reference("default", Origin(file, 1)),), tuple(rules), tuple(roles))


def _rule(subject: str, command: str, verdict_name: str, origin: Origin) -> Rule:
    verdict = spelling.choice(verdict_name, Verdict, "verdict", origin)
    pattern = spelling.command_pattern(command, origin)
    if verdict is not Verdict.ALLOW:
        spelling.restricting(pattern, origin)
    return Rule(verdict, pattern, origin, (spelling.subject(subject, origin),))


def _is_header(cells: list[str]) -> bool:
    """A row that holds a verdict is a rule, even if a stray comma puts `action` in fifth place."""
    names = [cell.lower() for cell in cells]
    return len(names) > 4 and names[4] in _VERDICT_HEADINGS and not set(names) & set(Verdict)


def _rows(text: str, file: str) -> Iterator[tuple[Origin, list[str]]]:
    """A row is one line, so that an unclosed quote cannot swallow the rows after it."""
    for number, line in enumerate(text.splitlines(), start=1):
        origin = Origin(file, number)
        code = _BEFORE_COMMENT.findall(line)[0].strip()
        separator = found[1] if (found := _SEPARATOR.search(code)) else ","
        try:
            row = next(csv.reader([code], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise origin.error(str(error), _FORMS) from None
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not cells[0].startswith("#"):
            yield origin, cells
