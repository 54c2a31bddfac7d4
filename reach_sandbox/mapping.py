"""One command for each item, with the item as plain text in its place."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import structs

from reach_sandbox.errors import ReachError
from reach_sandbox.request import Request

MAX_ITEM = 128 << 10

_FORMS: dict[str, Callable[[str], str]] = {
    "{}": lambda item: item,
    "{.}": lambda item: os.path.splitext(item)[0],
    "{/}": os.path.basename,
    "{//}": lambda item: os.path.dirname(item) or ".",
    "{/.}": lambda item: os.path.splitext(os.path.basename(item))[0],
}
_PLACEHOLDER = re.compile("|".join(map(re.escape, _FORMS)))
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "ash", "fish"}
_SCRIPT_FOLLOWS = re.compile(r"-[a-zA-Z]*c[a-zA-Z]*")
_VALUE_FOLLOWS = re.compile(r"[-+][a-zA-Z]*[oO][a-zA-Z]*|--rcfile|--init-file")
_OPTION = re.compile(r"-[^\d.]")


def split_items(chunks: Iterable[bytes], null: bool) -> Iterator[list[str]]:
    """The lines of each chunk, or with `null` the strings that NUL ends, less the empty ones."""
    separator = b"\0" if null else b"\n"
    rest = b""
    for chunk in chunks:
        if not null and b"\0" in chunk:
            raise ReachError("the input holds a NUL byte", "if that ends each item, add -0")
        *items, rest = (rest + chunk).split(separator)
        if len(rest) > MAX_ITEM:
            raise ReachError("an item is longer than 128K, which no program can receive")
        yield list(_decoded(items, null))
    yield list(_decoded([rest], null))


def _decoded(items: list[bytes], null: bool) -> Iterator[str]:
    for item in items:
        if text := os.fsdecode(item) if null else os.fsdecode(item).strip("\r\ufeff"):
            yield text


def request_maker(words: Sequence[str], template: Request) -> Callable[[str], Request]:
    """With no placeholder among `words`, the item comes last."""
    if not any(map(_PLACEHOLDER.search, words)):
        words = [*words, "{}"]
    _refuse_placeholder_in_script(words)
    options_end = words.index("--") if "--" in words else len(words)
    exposed = [index for index in range(options_end) if _PLACEHOLDER.match(words[index])]

    def make(item: str) -> Request:
        def fill(placeholder: re.Match[str]) -> str:
            return _FORMS[placeholder[0]](item)

        argv = tuple(_PLACEHOLDER.sub(fill, word) for word in words)
        posing = any(looks_like_option(argv[index]) for index in exposed)
        flaw = "the item would be read as an option: put -- or ./ before {}" if posing else None
        return structs.replace(template, command=argv, flaw=flaw)

    return make


def _refuse_placeholder_in_script(words: Sequence[str]) -> None:
    if (index := script_index(words)) is not None and _PLACEHOLDER.search(words[index]):
        raise ReachError(
            "a shell would run each item as part of its script",
            """pass the item as an argument: sh -c 'wc -l "$1"' sh {}""",
        )


def looks_like_option(word: str) -> bool:
    return bool(_OPTION.match(word))


def is_shell(program: str) -> bool:
    return os.path.basename(program) in _SHELLS


def script_index(words: Sequence[str]) -> int | None:
    """Where the first operand of a shell that is given -c stands, if there is one."""
    rest = enumerate(words)
    next((word for _, word in rest if is_shell(word)), None)
    has_script = False
    for index, word in rest:
        if not word.startswith(("-", "+")):
            return index if has_script else None
        has_script = has_script or bool(_SCRIPT_FOLLOWS.fullmatch(word))
        if _VALUE_FOLLOWS.fullmatch(word):
            next(rest, None)
    return None
