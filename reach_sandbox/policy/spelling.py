"""Checks on the text of a rule, for both file formats.

A pattern that could never match is an error here, because as a `deny` it would fail silently.
"""

import difflib
import re
import shlex
from collections.abc import Iterable

from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.programs import SHIPPED
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.paths import PATH_KINDS
from reach_sandbox.policy.rules import CommandPattern, Keyword, Origin, Pattern

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""")
_SHELL_SYNTAX = re.compile(r"[|&;<>()`$]|\{[^{}\s,]*,[^{}\s]*\}")
_TYPOGRAPHY = re.compile("[\u00ab\u00bb\u2010-\u201f\u2026\u2212\uff02\uff07\uff0a\uff0d]")
_SUBJECT = re.compile(r"\*|\w[\w.@$\\:-]*")
_HOST = re.compile(r"[\w*?.-]+|[0-9a-f:]*:[0-9a-f]*:[0-9a-f:]*")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def choice[Word: str](text: str, choices: Iterable[Word], what: str, origin: Origin) -> Word:
    """The one of `choices` that `text` names, in any case."""
    known = {str(word): word for word in choices}
    if (name := text.strip().lower()) in known:
        return known[name]
    close = difflib.get_close_matches(name[:80], known, n=1)
    hint = f"did you mean {close[0]}?" if close else f"use one of: {', '.join(known)}"
    raise origin.error(f"unknown {what} {text[:80]!r}", hint)


def command_pattern(text: str, origin: Origin) -> CommandPattern:
    text = _plain(text.replace("\t", " "), origin)
    if syntax := _SHELL_SYNTAX.search(_QUOTED.sub("", text)):
        raise origin.error(
            f"{syntax[0]!r} in {text!r}: a pattern is one simple command, not a shell line",
            "write a rule for each command or effect, or quote the character to match it",
        )
    try:
        program, *words = shlex.split(text)
    except ValueError as error:
        raise origin.error(f"{text!r}: {str(error).lower()}", "check its quotes") from None
    if "=" in program:
        name = program.partition("=")[0]
        raise origin.error(
            f"{text!r} begins with an assignment",
            f"begin with the program; to let it be given that variable: grant: {{env: [{name}]}}",
        )
    if not re.fullmatch(r"[^\s,:-][^\s,:]*(?<!/)", program):
        raise origin.error(f"{program!r} is not a program", "write it like: git push --force")
    if joined := next((word for word in words if re.match(r"-[\w-]+ ", word)), None):
        raise origin.error(f"the quotes make one word of {joined!r}", "remove them")
    return CommandPattern(text, program, tuple(words))


def restricting(pattern: Pattern, origin: Origin) -> Pattern:
    """Refuses likely slips in a `deny` or `ask` pattern. In an `allow`, a prompt reveals them."""
    if not isinstance(pattern, CommandPattern):
        one_item(pattern.target, origin)
        return pattern
    bare, program = _QUOTED.sub("_", pattern.text), pattern.program
    if re.search(r"(?:^| )#", bare):
        raise origin.error(
            f"{pattern.text!r} holds a comment", "move it out, or quote the # to match it"
        )
    one_item(re.sub(r" -\w,", "", bare), origin)  # `cut -d, -f1` is no list
    if program != program.lower() and SHIPPED.get(program.lower()) and not SHIPPED.get(program):
        raise origin.error(
            f"{program!r} would not match {program.lower()}: case matters",
            f"write {program.lower()}; or, if it is another program, [{program[0]}]{program[1:]}",
        )
    return pattern


def one_item(text: str, origin: Origin) -> str:
    if re.search(r",( |$)", text):
        raise origin.error(
            f"{text!r} looks like a list, but would be read as one pattern",
            "give each its own line or row; to match a comma, write [,]",
        )
    return text


def target(kind: Kind, text: str, origin: Origin) -> str:
    """What an effect rule is about."""
    text = _plain(text, origin)
    keyword = text.lower()
    if keyword == Keyword.ANY or (kind in PATH_KINDS and keyword in tuple(Keyword)):
        return keyword
    if kind is Kind.NET:
        return host(text, origin)
    if kind not in PATH_KINDS:
        return text
    if "/" not in text and (close := difflib.get_close_matches(keyword, Keyword, 1, 0.85)):
        raise origin.error(
            f"unknown target {text!r}", f"did you mean {close[0]}? for a path, write ./{text}"
        )
    return path_glob(text, origin)


def path_glob(text: str, origin: Origin) -> str:
    text = _plain(text, origin)
    if re.search(r"\$[\w{(]|^~[^/]|\{[^{}]*,|^['\"]", text):
        raise origin.error(
            f"{text!r} would not be expanded as a shell does",
            "a path may begin with ~/ and hold *, ?, [...] and **; list alternatives one by one",
        )
    return text


def host(text: str, origin: Origin) -> str:
    if not _HOST.fullmatch(name := text.strip().lower().rstrip(".")):
        raise origin.error(f"{text!r} is not a host", "write it like api.example.com, or '*'")
    return name


def parse_address(text: str) -> str:
    """A host or a glob of hosts, with or without a port. `*` is the host's network as a whole."""
    name = text.strip().lower()
    if name == "any":
        return "*"
    if name in ("true", "false", "yes", "no"):
        raise ReachError(f"net takes hosts, not {name}", "list them, or write: net: any")
    match = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?", name)
    bare, port = (match[1] or match[2], match[3]) if match else (name, None)
    if not _HOST.fullmatch(bare := bare.rstrip(".")) or (port and not 0 < int(port) < 65536):
        raise ReachError(f"{text!r} is not a host", "write it like example.com, 10.0.0.7:80 or any")
    return (f"[{bare}]:{int(port)}" if ":" in bare else f"{bare}:{int(port)}") if port else bare


def subject(text: str, origin: Origin) -> str:
    if not _SUBJECT.fullmatch(name := text.strip()):
        raise origin.error(f"{text!r} is not a user or a role", "write one name, or * for everyone")
    return name


def variable(text: str, origin: Origin) -> str:
    if not _VARIABLE.fullmatch(name := text.strip()):
        raise origin.error(f"{text!r} is not a variable", "write its name alone, like API_URL")
    return name


def is_plain(text: str) -> bool:
    return text.isprintable() and not _TYPOGRAPHY.search(text)


def _plain(text: str, origin: Origin) -> str:
    if not (text := text.strip()):
        raise origin.error("the pattern is empty", "write a command or a target, or drop the rule")
    if not is_plain(text):
        raise origin.error(
            f"{text!a} holds a line break, or an invisible or typographic character",
            "retype it on one line, with plain spaces, quotes and hyphens",
        )
    return text
