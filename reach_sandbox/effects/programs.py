"""The knowledge of programs: the shipped files, and the user's on top of them."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import reach_policies
import yaml

from reach_sandbox.effects.arguments import GENERIC, Arguments
from reach_sandbox.effects.usage import Usage
from reach_sandbox.effects.words import ANY_WORDS, known
from reach_sandbox.errors import ReachError

_SHIPPED = os.path.join(os.path.dirname(reach_policies.__file__), "programs")
_ENTRY = re.compile(r'^("[^"]+"|[^\s#][^:\n]*):.*\n(?:[ #].*\n|\n)*', re.MULTILINE)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Programs:
    """What programs do with their arguments.

    A shipped entry is parsed when it is first needed. Threads may race to do that, which is
    harmless: the results are equal. The user's files are checked whole, at once.
    """

    def __init__(self, directories: Iterable[str | os.PathLike[str]] = ()) -> None:
        self._usages: dict[str, Usage] = {}
        self._entries: dict[str, dict[str, Any]] = {}
        for directory in directories:
            for path in _yaml_files(os.fspath(directory)):
                self._add_file(path)

    def get(self, program: str) -> Usage | None:
        usage = self._usages.get(program)
        if usage is None and program in self._shipped:
            usage = self._usages[program] = Usage(self._entry(program))
        return usage

    def names(self) -> frozenset[str]:
        return frozenset([*self._shipped, *self._entries])

    def normalize(
        self, program: str, args: Sequence[str | None]
    ) -> tuple[frozenset[str], tuple[str | None, ...]]:
        """The flags and operands of a command, spelled as in a `Part`."""
        words = [ANY_WORDS if arg is None else arg for arg in args]
        read = Arguments(self.get(program) or GENERIC, words)
        return frozenset(read.flags), known(read.subcommands + read.operands)

    @cached_property
    def _shipped(self) -> dict[str, str]:
        """Each program's YAML, cut out of its file by indentation alone."""
        return {
            name: entry[0]
            for path in _yaml_files(_SHIPPED)
            for entry in _ENTRY.finditer(_read(path))
            for name in entry[1].strip('"').split()
        }

    def _entry(self, program: str) -> dict[str, Any]:
        if program in self._entries or program not in self._shipped:
            return self._entries.get(program, {})
        (entry,) = yaml.load(self._shipped[program], _LOADER).values()
        return dict(entry)

    def _add_file(self, path: str) -> None:
        line = 1
        try:
            root = yaml.compose(_read(path), _LOADER)
            if root is None:
                return
            if not isinstance(root, yaml.MappingNode):
                raise ValueError("expected a mapping from programs to what they do")
            for key, value in root.value:
                line = key.start_mark.line + 1
                entry = yaml.BaseLoader("").construct_object(value, deep=True)
                if not isinstance(key.value, str) or not isinstance(entry, dict):
                    raise ValueError("expected a program's name, and a mapping beneath it")
                for name in key.value.split():
                    self._extend(name, entry)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else line
            raise ReachError(f"{path}:{line}: {error.problem}") from None
        except (ValueError, yaml.YAMLError) as error:
            raise ReachError(f"{path}:{line}: {error}") from None

    def _extend(self, program: str, addition: dict[str, Any]) -> None:
        """Flags, cases and subcommands join those known already; other keys replace theirs."""
        old = self._entry(program)
        entry = old | addition
        entry["flags"] = [old.get("flags", ""), addition.get("flags", "")]
        for key in ("when", "commands"):
            if key in old and isinstance(addition.get(key), dict):
                entry[key] = old[key] | addition[key]
        usage = Usage(entry)
        usage.check()
        self._entries[program], self._usages[program] = entry, usage


def _yaml_files(directory: str) -> list[str]:
    try:
        names = sorted(os.listdir(directory))
    except OSError as error:
        raise ReachError(f"cannot read {directory}: {error.strerror}") from None
    return [os.path.join(directory, name) for name in names if name.endswith((".yaml", ".yml"))]


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except OSError as error:
        raise ReachError(f"cannot read {path}: {error.strerror}") from None


SHIPPED = Programs()
