"""One entry of `policies/programs/`, compiled. The format is described in the README there."""

import fnmatch
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

Entry = Mapping[str, Any]

WRAPPER_ROLES = frozenset(["command", "environment", "shell", "xargs"])
"""Each takes all the remaining words, which name something to run."""
ROLES = WRAPPER_ROLES | {
    *("text", "read", "read-list", "write", "output", "create", "edit", "backup", "delete"),
    *("copy", "move", "link", "destination", "new-name", "link-name", "into"),
    *("compress", "expand", "suffix", "chdir", "base", "setting", "variable", "date-format"),
    *("host", "remote-read", "remote-write", "upload", "system", "code"),
    *("fill", "remote-fill", "prefix", "lock", "phrase", "form", "address", "kernel-setting"),
    *("unpack", "member", "mirror", "inspect", "git-option", "patch", "tracking", "repository"),
    *("process-view", "process-columns"),
    *("script", "shell-option", "placeholder", "sed", "awk"),
    *("ref", "refspec", "revision", "discard", "branch-or-path", "repo-setting", "user-setting"),
}
NEEDS = frozenset(["network", "credentials", "unconfined", "host", "owners"])
_SWITCHES = (
    "recursive",
    "overwrites",
    "in-place",
    "elevates",
    "clears-environment",
    "selects-lines",
    "keeps-path",
    "follows-links",
)
_BEHAVIOUR_KEYS = frozenset(["operands", "default", "does", "needs", "values", *_SWITCHES])
_KEYS = _BEHAVIOUR_KEYS | {
    *("flags", "shared-flags", "when", "commands", "syntax", "reader", "obeys", "steered-by"),
    *("credentials", "about", "configured-by"),
}
_CASE_KEYS = _BEHAVIOUR_KEYS | {"instead"}
_UNIVERSAL_FLAGS = ("--help", "--version")
_SYNTAXES = ("gnu", "ordered", "bundled", "plain", "find", "test")
_INHERITED = ("shared-flags", "does", "needs", "obeys", "steered-by", "credentials")


class Flag(Struct, frozen=True):
    name: str
    role: str | None = None
    """The role of its value. None if it takes none."""
    optional: bool = False
    """It has a value only if one is attached."""


class Operands(Struct, frozen=True):
    """`text read* write` is one text, any number of files to read, and one to write."""

    first: tuple[str, ...] = ()
    repeated: str | None = None
    last: tuple[str, ...] = ()

    def roles(self, count: int) -> tuple[str, ...]:
        """The roles of that many operands. One that has no place is not understood."""
        extra = count - len(self.first) - len(self.last)
        if extra <= 0:
            return (self.first + self.last)[:count]
        return self.first + (self.repeated or "code",) * extra + self.last


class Behaviour(Struct, frozen=True):
    """What a program does, given the flags that it got."""

    operands: Operands = Operands()
    default: str | None = None
    """Stands in for the repeated operand when there is none."""
    does: tuple[tuple[str, str], ...] = ()
    """Roles and their targets that no argument names."""
    needs: frozenset[str] = frozenset()
    values: tuple[tuple[str, str], ...] = ()
    """Flags whose values take another role than usual."""
    recursive: bool = False
    overwrites: bool = True
    in_place: bool = False
    """The operands that it reads are rewritten."""
    follows_links: bool = False
    """It goes through the links that it edits, or that it finds in a tree which it reads."""
    elevates: bool = False
    clears_environment: bool = False
    selects_lines: bool = False
    """Without files, it prints some of its input's lines and nothing else."""
    keeps_path: bool = False
    """A source arrives under its whole path, not its last name."""


_DESCRIBES_ITSELF = Behaviour()


class Usage:
    """How a program or subcommand reads its arguments. A bad entry raises ValueError."""

    def __init__(self, entry: Entry) -> None:
        _check_keys(entry, _KEYS)
        self._entry = entry
        about = dict(_flags(entry.get("about", "")))
        self.flags = about | dict(_flags([entry.get("shared-flags", ""), entry.get("flags", "")]))
        self._about = frozenset(flag.name for flag in about.values())
        self.reader = _switch(entry.get("reader", "no"))
        self.obeys = tuple(_words(entry.get("obeys", "")))
        self.configured_by = tuple(_words(entry.get("configured-by", "")))
        self.credentials = tuple(_words(entry.get("credentials", "")))
        steering = [fnmatch.translate(name) for name in _words(entry.get("steered-by", ""))]
        self.steered_by = re.compile("|".join(steering)) if steering else None
        self.takes_operands = "operands" in entry
        self._base = _apply(Behaviour(), _changes(entry))
        self._cases = [self._case(*case) for case in _mapping(entry.get("when", {})).items()]
        self.commands: dict[str, tuple[str, Entry]] = {
            alias: (names.split()[0], _mapping(child))
            for names, child in _mapping(entry.get("commands", {})).items()
            for alias in names.split()
        }
        self._compiled: dict[str, Usage] = {}
        wraps = not WRAPPER_ROLES.isdisjoint(self._base.operands.first)
        self.syntax: str = entry.get("syntax", "ordered" if wraps else "gnu")
        if self.syntax not in _SYNTAXES:
            raise ValueError(f"unknown syntax {self.syntax!r}")

    def behaviour(self, flags: set[str]) -> Behaviour:
        if flags and self._about.issuperset(flags):
            return _DESCRIBES_ITSELF
        behaviour = self._base
        for triggers, changes, instead in self._cases:
            if not triggers.isdisjoint(flags):
                behaviour = (
                    replace(behaviour, **{"does": (), **changes})
                    if instead
                    else _apply(behaviour, changes)
                )
        return behaviour

    def subcommand(self, name: str) -> Usage:
        if name not in self._compiled:
            inherited = {key: self._entry[key] for key in _INHERITED if key in self._entry}
            self._compiled[name] = Usage({**inherited, **self.commands[name][1]})
        return self._compiled[name]

    def check(self) -> None:
        """Compile every subcommand now, to find mistakes."""
        for name in self.commands:
            self.subcommand(name).check()

    def long_flag(self, spelling: str) -> Flag | None:
        """The flag with this spelling, or the only one that it abbreviates."""
        if spelling in self.flags:
            return self.flags[spelling]
        if spelling in _UNIVERSAL_FLAGS:
            return Flag(spelling)
        matches = {flag for name, flag in self.flags.items() if name.startswith(spelling)}
        return matches.pop() if len(matches) == 1 else None

    def _case(self, triggers: str, entry: Entry) -> tuple[frozenset[str], dict[str, Any], bool]:
        _check_keys(entry, _CASE_KEYS)
        for spelling in triggers.split():
            if spelling not in self.flags:
                raise ValueError(f"`when` names {spelling}, which is not among the flags")
        names = frozenset(self.flags[each].name for each in triggers.split())
        return names, _changes(entry), _switch(entry.get("instead", "no"))


def _apply(behaviour: Behaviour, changes: dict[str, Any]) -> Behaviour:
    """Effects and needs add up; all else is replaced."""
    changed = replace(behaviour, **changes)
    if "does" in changes or "needs" in changes:
        does = behaviour.does + changes.get("does", ())
        return replace(changed, does=does, needs=behaviour.needs | changed.needs)
    return changed


def _changes(entry: Entry) -> dict[str, Any]:
    changes: dict[str, Any] = {
        key.replace("-", "_"): _switch(entry[key]) for key in _SWITCHES if key in entry
    }
    if "operands" in entry:
        changes["operands"] = _operands(_words(entry["operands"]))
    if "default" in entry:
        changes["default"] = " ".join(_words(entry["default"])) or None
    if "does" in entry:
        lines = [line.partition(" ") for line in _texts(entry["does"])]
        changes["does"] = tuple((_role(role), target) for role, _, target in lines)
    if "values" in entry:
        changes["values"] = tuple((flag.name, flag.role) for _, flag in _flags(entry["values"]))
    if "needs" in entry:
        changes["needs"] = frozenset(_words(entry["needs"]))
        if unknown := changes["needs"] - NEEDS:
            raise ValueError(f"unknown need {min(unknown)!r}")
    return changes


def _operands(words: list[str]) -> Operands:
    roles = tuple(_role(word.removesuffix("*")) for word in words)
    starred = [index for index, word in enumerate(words) if word.endswith("*")]
    if len(starred) > 1:
        raise ValueError("only one operand can repeat")
    if not starred:
        return Operands(roles)
    return Operands(roles[: starred[0]], roles[starred[0]], roles[starred[0] + 1 :])


def _flags(value: object) -> Iterator[tuple[str, Flag]]:
    for word in _words(value):
        names, takes_value, role = word.partition("=")
        spellings = names.split("|")
        if not all(spelling.startswith("-") for spelling in spellings):
            raise ValueError(f"{word!r} is not a flag")
        value_role = _role(role.removeprefix("?") or "text") if takes_value else None
        flag = Flag(spellings[-1], value_role, optional=role.startswith("?"))
        for spelling in spellings:
            yield spelling, flag


def _role(name: str) -> str:
    if name not in ROLES:
        raise ValueError(f"unknown role {name!r}")
    return name


def _switch(value: object) -> bool:
    if value not in ("yes", "no"):
        raise ValueError(f"expected yes or no, not {value!r}")
    return value == "yes"


def _texts(value: object) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    if not isinstance(value, str):
        raise ValueError(f"expected text or a list, not {value!r}")
    return [value] if value else []


def _words(value: object) -> list[str]:
    return " ".join(_texts(value)).split()


def _mapping(value: object) -> Entry:
    if not isinstance(value, Mapping):
        raise ValueError(f"expected a mapping, not {value!r}")
    return value


def _check_keys(entry: object, allowed: frozenset[str]) -> None:
    if unknown := _mapping(entry).keys() - allowed:
        raise ValueError(f"unknown key {min(unknown)!r}")
