"""Arithmetic on absolute paths, and globs over them."""

import os
import re
from collections.abc import Iterable
from itertools import accumulate

from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.paths import resolve

PATH_KINDS = frozenset({Kind.READ, Kind.WRITE, Kind.DELETE})

_WILDCARD = re.compile(r"[*?[]")
_GLOB_TOKEN = re.compile(r"/\*\*(?=/|$)|\*+|\?|\[[!^]?[^/][^]/]*\]|.", re.DOTALL)
_REGEX_FOR = {"/**": "(?:/.*)?", "?": "[^/]"}


def absolute(path: str, directory: str, home: str) -> str:
    """`path` with `~` and `..` worked out, and symbolic links left alone."""
    if path == "~" or path.startswith("~/"):
        path = home + path[1:]
    return os.path.normpath(re.sub("^/+", "/", os.path.join(directory, path)))


def real_path(path: str) -> str:
    """As `os.path.realpath`, in a third of the time: a caller's territory takes 200 of them."""
    return resolve(path, None) or os.path.realpath(path)


def is_glob(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def split_glob(glob: str, directory: str, home: str) -> tuple[str, str]:
    """The absolute path before the first wildcard's component, and the rest, from its slash.

    They are kept apart because a `[` or `*` in `directory` or `home` is no wildcard.
    """
    names = os.path.normpath(glob).split("/")
    plain = next((index for index, name in enumerate(names) if is_glob(name)), len(names))
    base = "".join(f"{name}/" for name in names[:plain])
    return absolute(base, directory, home), "".join(f"/{name}" for name in names[plain:])


def glob_regex(base: str, rest: str) -> str:
    """`*` stays within a name, and matches a leading dot too. `/**` is any depth, or none."""
    if rest == "" and base == "/":
        return "/"
    return re.escape(base.rstrip("/")) + _GLOB_TOKEN.sub(_token_regex, rest)


def _token_regex(match: re.Match[str]) -> str:
    token = match[0]
    if token.startswith("*"):
        return "[^/]*"
    if not token.startswith("[") or token == "[":
        return _REGEX_FOR.get(token) or re.escape(token)
    negated = token[1] in "!^" and len(token) > 3
    members = re.findall(r"(.)(?:-(.))?", token[1 + negated : -1])
    ranges = (f"{re.escape(low)}-{re.escape(max(low, high))}" for low, high in members)
    return f"[{'^/' * negated}{''.join(ranges)}]"


class Trees:
    """Some paths and all that lies beneath them, for a quick `in`."""

    def __init__(self, paths: Iterable[str], globs: Iterable[tuple[str, str]] = ()) -> None:
        self._prefixes = tuple(path.rstrip("/") + "/" for path in paths)
        patterns = [f"(?:{glob_regex(base, rest)})/" for base, rest in globs]
        self._globs = re.compile("|".join(patterns), re.DOTALL) if patterns else None

    def __contains__(self, path: str) -> bool:
        path += "/"
        return path.startswith(self._prefixes) or bool(self._globs and self._globs.match(path))


def with_links(paths: Iterable[str]) -> list[str]:
    """Where each path leads, and every link on the way: whoever replaces one redirects it."""
    found: dict[str, None] = {}
    pending = list(paths)
    while pending:
        path = pending.pop()
        found[real := real_path(path)] = None
        steps = [] if real == path else list(accumulate(path.split("/"), "{}/{}".format))
        for step in filter(os.path.islink, reversed(steps)):
            link = os.path.join(real_path(os.path.dirname(step)), os.path.basename(step))
            if link not in found:
                found[link] = None
                pending.append(os.path.join(os.path.dirname(link), os.readlink(link)))
    return list(found)
