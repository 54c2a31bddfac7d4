"""Finds the secrets that people type into a command, so that no report shows them."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping

from reach_sandbox.concealing import secret_values
from reach_sandbox.effects.model import Command
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.secrets import looks_secret
from reach_sandbox.request import Request
from reach_worker.redaction import MARK

_VALUE = r"""(?:"([^"]*)"|'([^']*)'|([^\s"';&|]+))"""
# NAME=value, "name": "value", Header: value, --flag value, and `set -x NAME value`. Each is found
# by looking ahead, since one may lie within another's value.
_NAMED = re.compile(
    rf"""(?<![\w-])(?=(?:([\w-]++)["']?(?:=|:[ \t]*)|(--[\w-]++|\w+_\w++)[ \t]+(?!-)){_VALUE})"""
)
_SHAPES = [
    re.compile(shape)
    for shape in (
        r"(?i)\b(?:bearer|authorization:\s*+(?:basic|bearer|token)?+)\s*+([^\s\"']+)",
        r"://[^\s/:@]*+:([^\s/]+)@",
        r"""\s(?:-u|--user)[ =]?["']?[^\s:]++:([^\s"']+)""",
        rf"\b(?:mysql|mariadb)\w*+[^|;&\n]{{0,500}}?\s-p{_VALUE}",
        rf"\b(?:sshpass|login)\b[^|;&\n]{{0,500}}?\s-p\s*{_VALUE}",
        rf"\bredis-cli\b[^|;&\n]{{0,500}}?\s-a\s*{_VALUE}",
        r"\b((?:gh[pousr]_|github_pat_|glpat-|[sr]k[-_]|xox[a-z]-|hf_|npm_|pypi-|AIza)[\w-]{16,})",
        r"\b(A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}+\.[\w.-]+)",
    )
]
_SHORTEST = 3


class TypedSecrets:
    def __init__(self, environ: Mapping[str, str]) -> None:
        held = {name: value for name, value in environ.items() if looks_secret(name)}
        self._held = secret_values(Request("true", env=held), environ, Grant())

    def around(self, text: str) -> list[str]:
        """Those in the text, and the caller's own, to which it may expand. The longest first."""
        typed = {one for one in _typed(text) if len(one) >= _SHORTEST and one[0] != "$"}
        return sorted({*typed, *self._held}, key=len, reverse=True)

    def occur_in(self, text: str) -> bool:
        """Also one that the ledger has concealed already."""
        return any(secret in text for secret in (os.fsdecode(MARK), *self.around(text)))


def as_line(command: Command) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def _typed(text: str) -> Iterator[str]:
    for name, flag, *value in _NAMED.findall(text):
        if looks_secret((name or flag).replace("-", "_")):
            yield "".join(value)
    for shape in _SHAPES:
        yield from ("".join(match.groups("")) for match in shape.finditer(text))
