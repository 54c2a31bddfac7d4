"""Claude Code's `Bash(...)` rules: globs over a command's text, where ours are over words."""

import glob
import itertools
import re
import shlex
from fnmatch import fnmatchcase

from reach_sandbox.audit.import_commands import MOST_ALTERNATIVES, Commands, pattern_of
from reach_sandbox.audit.import_draft import Draft
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import spelling
from reach_sandbox.policy.model import Verdict
from reach_sandbox.policy.rules import Origin, Rule

_QUOTED = r"""'[^'*\\]*'|"[^"*\\$`]*\""""
_PLAIN = r"""[^\s*?\[{'"\\$`|&;<>()#]"""
_LITERAL_START = re.compile(rf"((?:(?:{_PLAIN}|{_QUOTED})+(?: +|$))*)({_PLAIN}*)(.*)", re.DOTALL)
_ASSIGNMENTS = re.compile(rf"^(?:\w+=(?:{_PLAIN}|{_QUOTED})* +)+")
_FIND_ACTIONS = ("-delete", "-exec", "-execdir", "-ok", "-okdir")
"""Claude Code asks about these even if a wildcard rule matches."""


def permit(specifier: str, origin: Origin) -> list[Rule]:
    """Rules that allow no more than `specifier` does."""
    if specifier == "*":
        specifier = "* *"
        choices = [[["*"]], [["*"]]]
    else:
        specifier = _modern(specifier)
        choices = _narrowed_words(specifier, origin)
    combinations = itertools.islice(itertools.product(*choices), MOST_ALTERNATIVES)
    patterns = [pattern_of([*itertools.chain(*words)], origin) for words in combinations]
    finds = "*" in specifier and fnmatchcase("find", patterns[0].program.rpartition("/")[2])
    exceptions = tuple(pattern_of(["find", one], origin) for one in _FIND_ACTIONS if finds)
    return [Rule(Verdict.ALLOW, pattern, origin, exceptions=exceptions) for pattern in patterns]


def _modern(specifier: str) -> str:
    return re.sub(r"\s*:\*$", " *", specifier)


def _narrowed_words(specifier: str, origin: Origin) -> list[list[list[str]]]:
    """For each word, the runs of globs that may stand in its place."""
    if re.search(r"[\\$`]", specifier):
        raise ReachError("a pattern cannot hold an escape or an expansion")
    written = spelling.command_pattern(specifier, origin)
    words = [written.program, *written.words]
    if re.search(r"""(['"])\*\1|['"]~""", specifier):
        raise ReachError("a pattern cannot tell a quoted * or ~ from a bare one")
    globs = ["*".join(map(glob.escape, word.split("*"))) for word in words]
    # A lone `*` has a space on each side, so it needs a word, unless it is the only one, and last.
    optional = specifier.count("*") == 1 and specifier.endswith(" *")
    choices = [
        [["?*", "*"], ["-*", "*"]] if one == "*" and index and not optional else [[one]]
        for index, one in enumerate(globs)
    ]
    return choices + [[["*"]]] * (specifier.endswith("*") and words[-1] != "*")


def restrict(
    verdict: Verdict, specifier: str, origin: Origin, draft: Draft, commands: Commands
) -> None:
    """Only what precedes the first wildcard is kept. After it, the same text could be a flag's
    value, another subcommand's flag or part of a longer word, and a pattern would miss it."""
    if not specifier.replace(":*", "").strip("* "):
        draft.add(verdict, [pattern_of(["*"], origin)], origin)
        return
    text = _ASSIGNMENTS.sub("", _modern(specifier))
    literal, stem, rest = _LITERAL_START.findall(text)[0]
    words = shlex.split(literal)
    if stem and not words and rest[0] in "|&;":
        words = [stem]
    patterns, whole = commands.catching(words, origin, stem if rest.startswith("*") else "")
    if not patterns:
        raise ReachError("it does not begin with a program that a rule could name")
    draft.add(verdict, patterns, origin)
    if not whole or rest not in ("", "*") or text != _modern(specifier):
        draft.widen(origin, f"{verdict} Bash({specifier})", patterns)
