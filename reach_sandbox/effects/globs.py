"""Pathname expansion, within bounds."""

import fnmatch
import glob
import os
import re
from collections.abc import Sequence
from itertools import islice

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.words import ANY_WORDS, Arg, Unknown
from reach_sandbox.shell.tree import Literal
from reach_worker.paths import within

MAX_MATCHES = 1024
MAX_PATTERN = 512

_WILDCARD = re.compile(r"[*?]|\[[^\]/]*+\]")
_ESCAPED = re.compile(r"\[([*?\[])\]")
_CLASS = re.compile(r"\[[:.=]")


def to_pattern(field: Sequence[Literal]) -> str | None:
    """The text as `fnmatch` reads it. None if that would differ from how bash does."""
    bare = "".join(chunk.text for chunk in field if not chunk.quoted)
    quoted = "".join(chunk.text for chunk in field if chunk.quoted)
    if len(bare) + len(quoted) > MAX_PATTERN or "\\" in bare or _CLASS.search(bare):
        return None
    if "[" in bare and any(mark in quoted for mark in "*?[]!^-"):
        return None
    return "".join(
        glob.escape(chunk.text) if chunk.quoted else chunk.text.replace("[^", "[!")
        for chunk in field
    )


def is_glob(field: Sequence[Literal]) -> bool:
    bare = "".join([chunk.text for chunk in field if not chunk.quoted])
    return "*" in bare or "?" in bare or ("[" in bare and "]" in bare)


def expand_glob(field: Sequence[Literal], footprint: Footprint) -> Sequence[Arg]:
    """The names that match. The shell lists directories to find them, which is a read."""
    text = "".join(chunk.text for chunk in field)
    pattern = None if "//" in text else to_pattern(field)  # bash drops some of those slashes
    names = None if pattern is None else _matches(pattern, footprint)
    if names is None:
        return [_somewhere(text, footprint)]
    names = sorted(names) or [text]
    directory = footprint.resolve(text[:-1] or ".") if pattern and pattern[-1:] == "*" else None
    if directory in ("/", footprint.line.home) and directory:
        footprint.line.sweeps[names[0]] = directory
    return names


def _matches(pattern: str, footprint: Footprint) -> list[str] | None:
    stems = [""]
    steps = pattern.split("/")
    for index, step in enumerate(steps):
        slash = "/" if index < len(steps) - 1 else ""
        if not _WILDCARD.search(_ESCAPED.sub("", step)):
            name = _ESCAPED.sub(r"\1", step)
            stems = [f"{stem}{name}{slash}" for stem in stems]
            continue
        matches = re.compile(fnmatch.translate(step)).match
        found = []
        for stem in stems:
            if (names := _listing(stem or ".", footprint)) is None:
                return None
            visible = [name for name in names if name[0] != "." or step[0] == "."]
            found += [f"{stem}{name}{slash}" for name in visible if matches(name)]
            if len(found) > MAX_MATCHES:
                return None
        stems = found
    return stems if _WILDCARD.search(_ESCAPED.sub("", steps[-1])) else _existing(stems, footprint)


def _existing(names: list[str], footprint: Footprint) -> list[str]:
    def may_exist(name: str) -> bool:
        if os.path.lexists(os.path.join(footprint.cwd or "/", name)):
            return True
        if not footprint.line.written:
            return False
        path = footprint.resolve(name, follow=False)
        return path is None or (footprint.line.has_written(path) and not os.path.lexists(path))

    return list(filter(may_exist, names))


def _listing(name: str, footprint: Footprint) -> set[str] | None:
    directory = footprint.resolve(name)
    if directory is None or (entries := footprint.line.entries(directory)) is None:
        return None
    if entries or os.path.isdir(directory):
        footprint.touch(Kind.READ, directory, redirect=True)
    return {entry.name for entry in entries} | footprint.line.made_in(directory)


def _somewhere(text: str, footprint: Footprint) -> Unknown:
    """Matches that were not listed still lie beneath the pattern's fixed start."""
    fixed = re.split(r"[*?\[\\]", text, maxsplit=1)[0]
    directory = footprint.resolve(os.path.dirname(fixed) or ".")
    if directory is None or ".." in text[len(fixed) :] or fixed[:1] == "-":
        return ANY_WORDS
    if any(within(link, directory) for link in footprint.line.links):
        return ANY_WORDS
    if not fixed and _may_hold_a_flag(directory):
        return ANY_WORDS
    unknown = Unknown(many=True, under=(directory,))
    footprint.touch(Kind.READ, unknown, redirect=True)
    return unknown


def _may_hold_a_flag(directory: str) -> bool:
    try:
        with os.scandir(directory) as entries:
            names = [entry.name for entry in islice(entries, 16 * MAX_MATCHES)]
    except OSError:
        return True
    return len(names) == 16 * MAX_MATCHES or any(name[0] == "-" for name in names)
