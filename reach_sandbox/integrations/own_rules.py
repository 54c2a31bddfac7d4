"""A client's own rules against commands. It applies them only to the line that we put in its place.

Where reading one takes a guess, it matches more than the client would.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from glob import escape, glob
from typing import Any
lazy import tomllib

from reach_sandbox.errors import ReachError
from reach_sandbox.policy.model import Verdict
lazy from reach_sandbox.audit.codex import prefix_rules

type _Rules = Iterator[tuple[Verdict, str]]
"""Each with a regular expression for the start of a command."""

_GEMINI_SHELL = "run_shell_command"


def objection(client: str, home: str, project: str, texts: set[str]) -> tuple[Verdict, str]:
    """The strictest that its files say of any of these commands, and which file says so."""
    found = [(Verdict.ALLOW, "")]
    for path, read in _files(client, home, project):
        try:
            with open(path, encoding="utf-8-sig") as file:
                rules = list(read(file.read(), path))
            found += [
                (verdict, path)
                for verdict, pattern in rules
                if any(re.match(pattern, text, re.DOTALL) for text in texts)
            ]
        except (ValueError, TypeError, AttributeError, re.error) as error:
            raise ReachError(f"cannot tell what {path} forbids: {error}") from None
    return max(found, key=lambda each: list(Verdict).index(each[0]))


def _files(client: str, home: str, project: str) -> Iterator[tuple[str, Callable[..., _Rules]]]:
    folders = [escape(home), escape(f"{project}/.{client}")]
    places: dict[str, list[tuple[str, Callable[..., _Rules]]]] = {
        "claude": [
            (f"{each}/settings{kind}.json", _claude) for each in folders for kind in ("", ".local")
        ]
        + [(f"/etc/claude-code/managed-settings{kind}.json", _claude) for kind in ("", ".d/*")],
        "codex": [(f"{each}/rules/*.rules", _codex) for each in (*folders, "/etc/codex")],
        "gemini": [(f"{each}/policies/*.toml", _gemini) for each in (folders[0], "/etc/gemini-cli")]
        + [(f"{each}/settings.json", _gemini_settings) for each in folders],
    }
    for pattern, read in places[client]:
        yield from ((path, read) for path in glob(pattern) if os.path.isfile(path))


def _claude(text: str, _: str) -> _Rules:
    permissions = json.loads(text.strip() or "{}").get("permissions", {})
    for verdict in (Verdict.ASK, Verdict.DENY):
        for rule in permissions.get(verdict, ()):
            if specifier := re.fullmatch(r"Bash\((.*?)([: ]\*)?\)", rule, re.DOTALL):
                start = ".*".join(map(re.escape, specifier[1].split("*")))
                yield verdict, start + (r"(\s|\Z)" if specifier[2] else r"\Z")


def _codex(text: str, path: str) -> _Rules:
    for verdict, pattern in prefix_rules(text, path):
        yield verdict, " ".join(f"({_any_of(word)})" for word in pattern) + r"(\s|\Z)"


def _gemini(text: str, _: str) -> _Rules:
    verdicts = {"deny": Verdict.DENY, "ask_user": Verdict.ASK}
    for rule in tomllib.loads(text).get("rule", ()):
        verdict = verdicts.get(rule.get("decision"), Verdict.ALLOW)
        if "commandPrefix" in rule:
            yield verdict, rf"({_any_of(rule['commandPrefix'])})(\s|\Z)"
        if "commandRegex" in rule:
            yield verdict, rule["commandRegex"]
        if "argsPattern" in rule and re.search(rf"{_GEMINI_SHELL}|\*", str(rule.get("toolName"))):
            _, anchor, rest = rule["argsPattern"].rpartition('"command":"')
            yield verdict, rest.removesuffix('"') if anchor else f".*(?:{rest})"


def _gemini_settings(text: str, _: str) -> _Rules:
    """As text, since the file may have comments."""
    for listed in re.findall(r'"exclude(?:Tools)?"\s*:\s*\[(.*?)\]', text, re.DOTALL):
        for prefix in re.findall(rf"(?:{_GEMINI_SHELL}|ShellTool)\((.*?)\)", listed):
            yield Verdict.DENY, rf"{re.escape(prefix)}(\s|\Z)"


def _any_of(words: Any) -> str:
    return "|".join(map(re.escape, [words] if isinstance(words, str) else words))
