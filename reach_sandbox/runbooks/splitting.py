"""A `run:` line as words. Quotes work as in a shell, and the rest of its syntax is refused."""

import re

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.text_template import Part, Template, split_parts

_REFERENCE = r"\$?\$\{[^{}]*+\}?"
_TOKEN = re.compile(
    rf"""(?P<gap>[ \t\n]++) | (?P<joint>\\\n) | \\(?P<escaped>.)
    | '(?P<single>[^']*+)' | "(?P<double>(?:[^"\\]++|\\.)*+)"
    | (?P<kept>{_REFERENCE} | \{{\{{[^{{}}\n]*+\}}\}})
    | (?P<bare>[^ \t\n\\'"${{]++ | \$(?!['"]) | \{{) | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_DOUBLE = re.compile(
    rf"""\\\n | \\(?P<escaped>[$`"\\]) | (?P<expands>`|\$(?!\$\{{)[\w(@*\#?$!-])
    | (?P<kept>{_REFERENCE} | [^\\$`]++ | .)""",
    re.VERBOSE | re.DOTALL,
)
_OPERATOR = re.compile(r"[|&;<>()`]+|\$[\w(@*#?$!\[-]\w*|^[~#]|(?<==)~(?=/|$)")
_EXPANDS = re.compile(r"[*?]|\[[^\[\]]+\]|\{(?=[^{}]*+\})[^{}]*?(?:,|\.\.)[^{}]*+\}")
_URL = re.compile(r"[a-z][a-z0-9+]*+://[^*{]*")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_TYPOGRAPHY = re.compile("^[\u2013\u2014\u2018\u201c]|[\u00a0\u200b\ufeff]")
_HIDDEN = "%"
"""Stands for what is quoted, when a word is searched for the shell's syntax."""
_ONLY_IN_A_SHELL = re.compile(
    r"[!.:{]|\[\[|alias|case|cd|eval|exec|exit|export|for|if|read|set|source|trap|ulimit|umask"
    r"|unset|until|while|command"
)
_USE_SH = "write sh: in place of run:; or, to pass it on as it is, put it in single quotes"


def split_words(line: str) -> list[Template]:
    words: list[Template] = []
    parts: list[Part] = []
    bare, start, line = "", 0, line.strip() + " "
    for token in _TOKEN.finditer(line):
        kind, text = token.lastgroup, token[token.lastindex or 0]
        if kind == "gap":
            if "\n" in text:
                hint = "for several commands write sh:; to continue one, end the line with \\"
                raise ReachError("run: holds more than one line", hint)
            if bare:
                _refuse_syntax(bare, written := line[start : token.start()], first=not words)
                words.append(Template.of(written, parts))
            parts, bare, start = [], "", token.end()
        elif kind == "stray":
            problem = "only a shell reads $'...'" if text == "$" else f"a {text} is not closed"
            raise ReachError(f"{problem} in {line[start:-1][:80]!r}", "check its quotes")
        elif kind == "escaped" and (token.end() == len(line) or (text == " " and not bare)):
            hint = "remove it: YAML joins the lines by itself, unless they follow run: |"
            raise ReachError("a \\ continues no line, and would put a space into a word", hint)
        elif kind != "joint":
            parts += _parts(kind, text)
            bare += text if kind == "bare" else _HIDDEN
    return words


def _parts(kind: str | None, text: str) -> list[Part]:
    if kind == "expands":
        raise ReachError(f"run: has no shell to expand {text!r} in double quotes", _USE_SH)
    if kind == "double":
        tokens = [token for token in _IN_DOUBLE.finditer(text) if token.lastindex]
        return [part for one in tokens for part in _parts(one.lastgroup, one[one.lastindex or 0])]
    return split_parts(text) if kind in ("single", "kept") else [text]


def _refuse_syntax(bare: str, written: str, first: bool) -> None:
    if found := _OPERATOR.search(bare) or (not _URL.fullmatch(bare) and _EXPANDS.search(bare)):
        place = "" if found[0] == written else f" in {written[:80]!r}"
        raise ReachError(f"run: has no shell to read {found[0][:80]!r}{place}", _USE_SH)
    if _TYPOGRAPHY.search(bare):
        hint = "retype it with plain spaces, quotes and hyphens, or put it in single quotes"
        raise ReachError(f"{written[:80]!a} holds an invisible or typographic character", hint)
    if first and _ASSIGNMENT.match(bare):
        raise ReachError(f"run: begins with the assignment {written[:80]!r}", "use env:, or sh:")
    if first and _ONLY_IN_A_SHELL.fullmatch(bare):
        hint = "use cwd:, or sh:" if bare == "cd" else "write sh: in place of run:"
        raise ReachError(f"{bare} is a part of the shell, and run: has none", hint)
