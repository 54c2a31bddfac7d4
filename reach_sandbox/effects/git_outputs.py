"""What git prints, for the forms that people put in a `$( )` or before `xargs`."""

import os

from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.git import in_repository
from reach_sandbox.effects.splitting import names_from_here
from reach_sandbox.effects.words import Arg, Unknown

_GLOBAL_FLAGS = frozenset(["--no-pager", "--no-optional-locks"])
_REVISIONS = Unknown(flagless=True)
# Each prints only hashes or names of refs, as long as it gets no other flags than these.
_PRINT_REVISIONS = {
    "merge-base": {"--all", "--fork-point", "--octopus"},
    "rev-list": {"--max-count", "--all", "--tags", "--reverse", "--first-parent", "--max-parents"},
    "rev-parse": {"--short", "--verify", "--quiet", "--abbrev-ref", "--symbolic-full-name"},
    "describe": {"--tags", "--abbrev", "--always", "--long", "--match", "--exact-match"},
    "symbolic-ref": {"--short", "--quiet"},
}
_SELECT_COMMITS = frozenset(["--max-count", "--grep", "--author", "--since", "--reverse", "--all"])
_SEARCH_FILES = frozenset(
    ["--files-with-matches", "--ignore-case", "--word-regexp", "--null", "-E", "-F", "-P", "-I"]
)
_SELECT_FILES = frozenset(["--cached", "--modified", "--others", "--exclude-standard", "-z"])


def git_output(arguments: Arguments, stdin: Arg | None, place: Footprint) -> Arg | None:
    command, flags = " ".join(arguments.subcommands), arguments.flags - _GLOBAL_FLAGS
    if command == "rev-parse" and flags == {"--show-toplevel"} and not arguments.operands:
        top = in_repository("", place.cwd)
        return f"{top}\n" if isinstance(top, str) and os.path.exists(f"{top}/.git") else None
    if command == "ls-files" and flags <= _SELECT_FILES:
        return _files_here(arguments.operands, place)
    if command == "grep" and flags <= _SEARCH_FILES and "--files-with-matches" in flags:
        # Any operand after the pattern could be a revision, which is put before each name.
        return names_from_here(place) if len(arguments.operands) == 1 else None
    if command == "log" and _prints_hashes(arguments, flags):
        return _REVISIONS
    if command == "branch" and flags == {"--show-current"}:
        return _REVISIONS
    if command in _PRINT_REVISIONS and flags <= _PRINT_REVISIONS[command]:
        # `rev-parse` repeats an operand that it does not know.
        return _REVISIONS if all(map(_is_revision, arguments.operands)) else None
    return None


def _prints_hashes(arguments: Arguments, flags: set[str]) -> bool:
    formats = {value for flag, value in arguments.values if flag.name in ("--format", "--pretty")}
    only_selects = flags - {"--format", "--pretty"} <= _SELECT_COMMITS
    return only_selects and bool(formats) and formats <= {"%H", "%h", "format:%H", "format:%h"}


def _is_revision(word: Arg) -> bool:
    if isinstance(word, str):
        return word.split() == [word] and not word.startswith("-") and "*" not in word
    return word.flagless


def _files_here(pathspecs: list[Arg], place: Footprint) -> Arg | None:
    stays = all(isinstance(p, str) and ".." not in p and p[:1] not in "/:" for p in pathspecs)
    return names_from_here(place) if stays else None
