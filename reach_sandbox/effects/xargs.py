"""The command that xargs builds from its input."""

import re

from msgspec.structs import replace

from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.programs import Programs
from reach_sandbox.effects.roles import Roles
from reach_sandbox.effects.splitting import split_names
from reach_sandbox.effects.words import ANY_WORDS, Arg, Unknown, fill_in, is_listing

_BARE_WORDS = re.compile(r"[\w./~+=:, \n-]{1,4096}", re.ASCII)
_ONE_COMMAND = frozenset(["--no-run-if-empty", "--verbose"])


def xargs_command(
    roles: Roles, arguments: Arguments, stdin: Arg | None, programs: Programs
) -> list[Arg]:
    words = roles.wrapped[1] if roles.wrapped and roles.wrapped[1] else ["echo"]
    flags = arguments.flags
    if isinstance(stdin, str) and flags <= _ONE_COMMAND and _BARE_WORDS.fullmatch(stdin):
        return [*words, *stdin.split()]
    items = ANY_WORDS
    from_pipe = flags.isdisjoint(["--arg-file", "--delimiter"])
    if is_listing(stdin) and from_pipe:
        # A reader can do no harm with half a name, so it is spared the look at the names.
        usage = programs.get(words[0]) if isinstance(words[0], str) else None
        intact = "--null" in flags or (usage is not None and usage.reader)
        items = replace(stdin, many=True) if intact else split_names(stdin, roles.footprint)
    elif isinstance(stdin, Unknown) and stdin.flagless and from_pipe:
        items = Unknown(many=True, flagless=True)
    if flags.isdisjoint(["-I", "--replace"]):
        # Odd names add to what it reaches, and must not hide that it reaches all of a tree.
        if is_listing(stdin) and from_pipe and stdin.whole and not items.whole:
            return [*words, replace(stdin, many=True), items]
        return [*words, items]
    placeholder = roles.deferred.get("placeholder", ["{}"])[-1]
    if not isinstance(placeholder, str) or not placeholder:
        return [words[0], ANY_WORDS]
    item = Unknown(under=items.under, whole=items.whole, flagless=items.flagless)
    return [fill_in(word, placeholder, item) for word in words]
