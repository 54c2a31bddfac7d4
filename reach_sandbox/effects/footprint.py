"""Collecting one command's effects on resolved paths."""

import os
import re

from reach_sandbox.effects.line import Line
from reach_sandbox.effects.model import Effect, Kind
from reach_sandbox.effects.paths import is_stream, resolve
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown
from reach_worker.paths import within

MAX_QUOTED_PATHS = 16

_QUOTED_PATH = re.compile(r"""['"@](~?/[^'"@\s]++)""")
_PRIVATE = re.compile(r"/proc/[0-9]+/(?:cwd|exe|root|fd|fdinfo|environ|maps|smaps|ns)(?:/|\Z)")
"""What the kernel hides of a process from any sandbox."""


class Footprint:
    __slots__ = (
        "cwd",
        "effects",
        "line",
        "needs_unconfined",
        "runs_code",
        "sees_host",
        "sees_owners",
    )

    def __init__(self, cwd: str | None, line: Line) -> None:
        self.cwd = cwd
        self.line = line
        self.effects: list[Effect] = []
        self.runs_code = False
        self.sees_host = False
        self.sees_owners = False
        self.needs_unconfined = False

    def add(self, kind: Kind, target: str | None) -> None:
        self.effects.append(Effect(kind, target))

    def code(self, why: str) -> None:
        self.runs_code = True
        self.add(Kind.CODE, why)

    def resolve(self, name: Arg, follow: bool = True) -> str | None:
        path = resolve(name, self.cwd, follow) if isinstance(name, str) else None
        if path and self.line.links:
            beyond = path if follow else os.path.dirname(path)
            if any(within(beyond, link) for link in self.line.links):
                return None
        return path

    def beside(self, name: Arg) -> Arg:
        """Some file in the same directory."""
        directory = self.resolve(os.path.dirname(name) or ".") if isinstance(name, str) else None
        return Unknown(under=(directory,)) if directory else ONE_WORD

    def touch(
        self,
        kind: Kind,
        name: Arg,
        recursive: bool = False,
        entry: bool = False,
        redirect: bool = False,
        like: str | None = None,
    ) -> None:
        """Record an effect on the path that a word names."""
        if not isinstance(name, str) and name.under:
            partial = not (name.whole and recursive and kind is Kind.DELETE)
            for directory in name.under:
                if not is_stream(directory):
                    self._record(Effect(kind, directory, True, redirect, partial=partial))
        elif name != "":
            if isinstance(name, str) and name.startswith("/proc/") and _PRIVATE.match(name):
                self.needs_unconfined = True
            opens = not entry and kind is not Kind.DELETE
            path = self.resolve(name, follow=opens)
            if path is None or not (opens and is_stream(path)):
                self._record(Effect(kind, path, recursive, redirect, entry, like=like))
                if path and kind is Kind.WRITE:
                    self.line.add_written(path, with_parents=entry)

    def read_if_present(self, word: Arg) -> None:
        """Code may open whatever its arguments name, as in `--config=PATH`."""
        if not isinstance(word, str):
            if word.under:
                self.touch(Kind.READ, word)
            return
        if "/" in word:
            self._read_quoted_files(word)
        for name in (word, word.partition("=")[2]):
            path = self.resolve(name) if name else None
            if path and os.access(path, os.F_OK) and not is_stream(path):
                self._record(Effect(Kind.READ, path, os.path.isdir(path)))
            elif path and name.startswith("/tmp/") and _is_new_in_tmp(path, self.cwd):
                # Code has a /tmp of its own, where this would be written and then lost.
                self._record(Effect(Kind.WRITE, path))

    def _read_quoted_files(self, text: str) -> None:
        """As in `python -c "open('/srv/x')"`. Directories are left out: `'/'` is seldom one."""
        for name in _QUOTED_PATH.findall(text)[:MAX_QUOTED_PATHS]:
            path = self.resolve(self.line.home + name[1:] if name[0] == "~" else name)
            if path and os.path.isfile(path):
                self._record(Effect(Kind.READ, path))

    def _record(self, effect: Effect) -> None:
        self.effects.append(effect)
        if effect.target and effect.target.startswith(("/proc", "/sys", "/dev")):
            self.sees_host |= effect.target.split("/", 2)[1] in ("proc", "sys", "dev")

    def unique(self) -> tuple[Effect, ...]:
        effects = self.effects
        return tuple(effects if len(effects) < 2 else dict.fromkeys(effects))


def _is_new_in_tmp(path: str, cwd: str | None) -> bool:
    return path.startswith("/tmp/") and not within(path, cwd) and not os.path.lexists(path)
