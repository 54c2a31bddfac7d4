"""What a command prints, where that decides the meaning of a `$( )` or of a pipe's other end.

A `str` is the exact text. An `Unknown` describes each line of it.
"""

import os
import re
import shutil
from collections.abc import Callable

from msgspec.structs import replace

from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.git_outputs import git_output
from reach_sandbox.effects.splitting import names_from_here
from reach_sandbox.effects.words import NUMBER, SCRATCH, Arg, Unknown, outline

Printer = Callable[[Arguments, Arg | None, Footprint], Arg | None]

_FORMAT = re.compile(r"(?:[^%\\]|%s|\\n)*+")
_STAMP = re.compile(r"\+(?:%[YymdHMSFTjsN]|[\w:.-])++")
_CANONICAL = frozenset(["--canonicalize", "--canonicalize-existing", "--canonicalize-missing"])
_RG_SELECTS = frozenset(
    [
        *("--files-with-matches", "--fixed-strings", "--ignore-case", "--word-regexp"),
        *("--glob", "--type", "--null"),
    ]
)
_COUNTS = frozenset(["--lines", "--words", "--bytes", "--chars"])


def output_of(name: str, arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    """For a genuine program, called in a way that was understood."""
    if (printer := _PRINTERS.get(name)) and (output := printer(arguments, stdin, place)):
        return output
    if isinstance(stdin, Unknown) and (stdin.under or stdin.flagless) and not place.effects:
        selects = arguments.usage.behaviour(arguments.flags).selects_lines
        return replace(stdin, whole=False) if selects else None
    return None


def location_of(name: str, arguments: Arguments, search: Arg, place: Footprint) -> Arg | None:
    """What `which NAME` and `command -v NAME` print, if no earlier part can have changed that."""
    match name, sorted(arguments.flags), arguments.operands:
        case ("which", [], [str(program)]) | ("command", ["-v"], [str(program)]):
            if not isinstance(search, str) or "/" in program or place.line.written:
                return None
            if all(map(os.path.isabs, search.split(":"))):
                return f"{shutil.which(program, path=search) or ''}\n"
    return None


def _echo(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    words, end = arguments.operands, "\n"
    if words[:1] == ["-n"]:
        words, end = words[1:], ""
    text = " ".join(map(outline, words))
    # Shells differ on escapes and on the other flags.
    exact = "\\" not in text and not text.startswith("-") and Unknown not in map(type, words)
    return text + end if exact else Unknown(outline=text.removeprefix("-e ").replace("\\n", "\n"))


def _printf(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    template, *words = arguments.operands or [""]
    if arguments.flags or not isinstance(template, str) or not _FORMAT.fullmatch(template):
        return None
    if template.count("%s") != len(words):
        return None
    text = template.replace("\\n", "\n") % tuple(map(outline, words))
    return Unknown(outline=text) if Unknown in map(type, words) else text


def _cat(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    return None if arguments.flags or arguments.operands else stdin


def _dirname(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    match arguments.operands:
        case [str(path)] if not arguments.flags and "//" not in path:
            return f"{os.path.dirname(path.rstrip('/') or path) or '.'}\n"
    return None


def _basename(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    match arguments.operands:
        case [str(path), *rest] if not arguments.flags and path.strip("/"):
            name, suffix = os.path.basename(path.rstrip("/")), rest[0] if rest else ""
            if isinstance(suffix, str) and len(rest) < 2:
                return f"{name.removesuffix(suffix) or name}\n"
    return None


def _realpath(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    if len(arguments.operands) != 1 or not arguments.flags <= _CANONICAL or place.sees_host:
        return None
    path = place.resolve(arguments.operands[0]) if arguments.operands[0] else None
    return f"{path}\n" if path and os.path.exists(path) else None


def _readlink(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    return _realpath(arguments, stdin, place) if arguments.flags else None


def _wc(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    one_count = len(arguments.flags) == 1 and arguments.flags <= _COUNTS
    return NUMBER if one_count and not arguments.operands else None


def _date(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    template = arguments.operands[0] if len(arguments.operands) == 1 else None
    if not isinstance(template, str) or "--file" in arguments.flags:
        return None
    if template == "+%s":
        return NUMBER
    return Unknown(plain=True) if template[:2] == "+%" and _STAMP.fullmatch(template) else None


def _one_name(*flags: str) -> Printer:
    """For a program that prints one plain word when it gets no more than these flags."""

    def printer(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
        fits = arguments.flags <= set(flags) and not arguments.operands
        return Unknown(plain=True) if fits else None

    return printer


def _mktemp(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    return SCRATCH if not arguments.operands and arguments.flags <= {"--directory"} else None


def _grep(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    """With `-l`, the files that it was given, or those beneath them."""
    if (
        "--files-with-matches" not in arguments.flags
        or "--dereference-recursive" in arguments.flags
    ):
        return None
    names = arguments.operands[arguments.flags.isdisjoint(["--regexp", "--file"]) :]
    if not names and "--recursive" in arguments.flags:
        return names_from_here(place)
    roots = [place.resolve(name) if _is_tidy(name) else None for name in names]
    return Unknown(under=tuple(filter(None, roots))) if roots and all(roots) else None


def _rg(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    if "--files-with-matches" not in arguments.flags or not arguments.flags <= _RG_SELECTS:
        return None
    return _grep(arguments, stdin, place) if arguments.operands[1:] else names_from_here(place)


def _is_tidy(name: Arg) -> bool:
    return isinstance(name, str) and name.split() == [name] and not name.startswith("-")


_PRINTERS: dict[str, Printer] = {
    "echo": _echo,
    "printf": _printf,
    "cat": _cat,
    "dirname": _dirname,
    "basename": _basename,
    "realpath": _realpath,
    "readlink": _readlink,
    "git": git_output,
    "wc": _wc,
    "date": _date,
    "mktemp": _mktemp,
    "grep": _grep,
    "rg": _rg,
    "whoami": _one_name(),
    "hostname": _one_name("--short"),
    "uname": _one_name("--kernel-release"),
}
