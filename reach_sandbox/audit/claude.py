"""Reads the permissions in a Claude Code settings file."""

import difflib
import glob
import json
import os
import re
from fnmatch import fnmatchcase
from typing import Any

from reach_sandbox.audit import claude_bash
from reach_sandbox.audit.import_commands import Commands
from reach_sandbox.audit.import_draft import Draft
from reach_sandbox.effects.model import Kind
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.paths import is_glob
from reach_sandbox.policy.rules import EffectPattern, Keyword, Origin

_RULE = re.compile(r"([\w*.-]+) *(?:\((.*)\))?", re.DOTALL)
_MODES = ("default", "manual", "acceptedits", "plan", "auto", "dontask", "bypasspermissions")
_KEYS = (*Verdict, "defaultMode")
_CHANGES = (Kind.WRITE, Kind.DELETE)
_TOOLS = {
    **dict.fromkeys(("read", "grep", "glob"), (Kind.READ,)),
    **dict.fromkeys(("edit", "write", "multiedit", "notebookedit"), _CHANGES),
    "webfetch": (Kind.NET,),
}
_SANDBOX_DENIALS = (
    ("filesystem", "denyRead", "Read({})"),
    ("filesystem", "denyWrite", "Edit({})"),
    ("network", "deniedDomains", "WebFetch(domain:{})"),
)


def read(text: str, file: str, draft: Draft, commands: Commands) -> None:
    _Settings(text, file, draft, commands).read()


class _Settings:
    def __init__(self, text: str, file: str, draft: Draft, commands: Commands) -> None:
        self._text, self._file, self._draft, self._commands = text, file, draft, commands

    def read(self) -> None:
        try:
            settings = json.loads(self._text, object_pairs_hook=self._without_duplicates)
        except json.JSONDecodeError as error:
            raise Origin(self._file, error.lineno).error(
                f"not valid JSON: {error.msg}", "JSON has no comments and no trailing commas"
            ) from None
        if not isinstance(settings, dict) or not {"permissions", "sandbox"} & settings.keys():
            raise Origin(self._file, 1).error("no permissions here", "give a settings.json")
        for key, value in settings.items():
            self._refuse_slip(key, ("permissions",))
            if key.lower() in tuple(Verdict):
                raise self._origin(key).error(f"{key} is misplaced", "move it into permissions")
            if key == "allowManagedPermissionRulesOnly" and value:
                self._draft.managed.add(self._file)
            if key == "hooks" and value:
                self._draft.skip(self._origin(key), key, "what a hook blocks cannot be read")
        self._permissions(self._section(settings, "permissions"))
        if sandbox := self._section(settings, "sandbox"):
            self._sandbox(sandbox)

    def _permissions(self, permissions: dict[str, Any]) -> None:
        for key, value in permissions.items():
            origin = self._origin(key)
            self._refuse_slip(key, _KEYS)
            if key in tuple(Verdict):
                for rule in self._strings(permissions, key):
                    self._rule(Verdict(key), rule.strip(), self._origin(rule))
            elif key == "defaultMode":
                mode = spelling.choice(str(value), _MODES, "mode", origin)
                self._draft.never_asks |= mode in ("dontask", "plan")
                self._draft.runs_nothing |= mode == "plan"
                if mode in ("acceptedits", "auto", "bypasspermissions"):
                    self._draft.skip(origin, f"{key} {value}", "what no rule allows will ask")
            else:
                self._draft.skip(origin, key, "a policy has no such setting")

    def _sandbox(self, sandbox: dict[str, Any]) -> None:
        self._draft.skip(self._origin("sandbox"), "sandbox", "only its denials carry over")
        for section, key, rule in _SANDBOX_DENIALS:
            for target in self._strings(self._section(sandbox, section), key):
                # Here, unlike in a rule, one slash is the root.
                spelled = re.sub("^/+", "//", target)
                self._rule(Verdict.DENY, rule.format(spelled), self._origin(target))

    def _rule(self, verdict: Verdict, rule: str, origin: Origin) -> None:
        try:
            if not (parsed := _RULE.fullmatch(rule)):
                raise ReachError("expected Tool or Tool(specifier)")
            tool, specifier = parsed[1], "*" if parsed[2] is None else parsed[2].strip()
            if verdict is not Verdict.ALLOW:
                self._restrict(verdict, tool, specifier, origin)
            elif tool == "Bash":
                self._draft.rules += claude_bash.permit(specifier, origin)
            else:
                raise ReachError("it permits one of Claude Code's own tools, not a command")
        except ReachError as error:
            reason = error.message.removeprefix(f"{origin}: ")
            if verdict is not Verdict.ALLOW:
                raise origin.error(
                    f"cannot import {verdict} {rule!r}: {reason}",
                    "without it the policy would be looser: reword it in a copy, or take it out",
                ) from None
            self._draft.skip(origin, f"{verdict} {rule}", reason)

    def _restrict(self, verdict: Verdict, tool: str, specifier: str, origin: Origin) -> None:
        tools = [name for name in ("bash", *_TOOLS) if fnmatchcase(name, tool.lower())]
        if not tools:
            self._draft.skip(origin, f"{verdict} {tool}", "no command can use that tool")
        if "bash" in tools:
            claude_bash.restrict(verdict, specifier, origin, self._draft, self._commands)
        for kind in dict.fromkeys(kind for name in tools for kind in _TOOLS.get(name, ())):
            if specifier in ("", "*"):
                targets = [Keyword.ANY.value]
            elif kind is Kind.NET:
                targets = [spelling.host(specifier.removeprefix("domain:"), origin)]
            else:
                targets = [spelling.path_glob(one, origin) for one in self._paths(specifier)]
            for target in targets:
                self._restrict_effect(verdict, EffectPattern(kind, target), origin)

    def _restrict_effect(self, verdict: Verdict, pattern: EffectPattern, origin: Origin) -> None:
        spelling.restricting(pattern, origin)
        # To hide a file, the sandbox must find it first, and no job can wait for a search of /.
        findable = not pattern.target.startswith(("/**", "~/**", Keyword.ANY))
        if verdict is Verdict.DENY and pattern.kind is Kind.READ and findable:
            self._draft.protected.append(pattern.target.removesuffix("/**"))
        else:
            self._draft.add(verdict, [pattern], origin)

    def _paths(self, specifier: str) -> list[str]:
        """As in gitignore, a bare name matches at any depth, and a match takes in all beneath."""
        if specifier.startswith("!"):
            raise ReachError("a policy cannot take a path back out of the rules before it")
        path = re.sub(r"\\(.)", lambda escaped: glob.escape(escaped[1]), specifier)
        if path.startswith("//"):
            places = [path[1:]]
        elif path.startswith("~"):
            places = [path]
        elif path.startswith("/"):
            directory = os.path.dirname(os.path.abspath(self._file))
            is_users = directory == os.path.join(self._commands.scene.home, ".claude")
            places = [f".{path}", *[f"~/.claude{path}"] * is_users]
        else:
            name = re.sub(r"^\./|(/\*\*)?/?$", "", path)
            places = [f"./{name}" if "/" in name or name in ("", ".", "..") else f"**/{name}"]
        places = [re.sub(r"(?<=.)/$", "", place) for place in places]
        return [f"{one}/**" if is_glob(one) and not one.endswith("/**") else one for one in places]

    def _refuse_slip(self, key: str, known: tuple[str, ...]) -> None:
        if key not in known and (close := difflib.get_close_matches(key.lower(), known, 1, 0.75)):
            raise self._origin(key).error(f"unknown key {key!r}", f"did you mean {close[0]}?")

    def _section(self, parent: dict[str, Any], key: str) -> dict[str, Any]:
        if not isinstance(section := parent.get(key, {}), dict):
            raise self._origin(key).error(f"{key} must be an object", "write it as {...}")
        return section

    def _strings(self, parent: dict[str, Any], key: str) -> list[str]:
        items = parent.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise self._origin(key).error(f"{key} must be a list of strings", 'write ["...", ...]')
        return items

    def _without_duplicates(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in pairs:
            if key in fields:
                raise self._origin(key).error(f"duplicate key {key!r}", "merge the two")
            fields[key] = value
        return fields

    def _origin(self, string: str) -> Origin:
        """Where it first occurs: `json` keeps no positions."""
        at = self._text.find(json.dumps(string, ensure_ascii=False))
        return Origin(self._file, self._text.count("\n", 0, max(at, 0)) + 1)
