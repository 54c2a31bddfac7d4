"""Shell lines that a pattern is likely to match, plainest first. They are for judging, never for
running, and only the judge can confirm that one does match."""

import os
import re
import shlex
import string
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from reach_sandbox.effects.model import Kind
from reach_sandbox.policy.effect_match import host_of
from reach_sandbox.policy.paths import is_glob
from reach_sandbox.policy.rules import CommandPattern, EffectPattern, Keyword, Pattern, Rule

_FILLER = "example"
_WILDCARD = re.compile(r"\*+|\?|\[!?.[^]]*\]")
_ARGUMENTS = ((), (_FILLER,), (_FILLER, "other"), (".env",), ("-r", _FILLER), ("--version",))
_PATHS: dict[str, tuple[str, ...]] = {
    Keyword.ANY: (_FILLER, f"/srv/{_FILLER}", ".env", "/dev/sda", ".git/config"),
    Keyword.WORKSPACE: (_FILLER, ".env"),
    Keyword.ENV_FILES: (".env", ".env.local"),
    Keyword.SYSTEM_DIRECTORIES: ("/usr", "/etc", f"/etc/{_FILLER}"),
    Keyword.BLOCK_DEVICES: ("/dev/sda",),
}
_ON_A_FILE = {
    Kind.READ: ("cat {}",),
    Kind.WRITE: ("touch {}", "echo > {}"),
    Kind.DELETE: ("rm {}",),
}
_ON_A_TREE = {
    Kind.READ: ("grep -r x {}",),
    Kind.WRITE: ("chmod -R u+w {}",),
    Kind.DELETE: ("rm -r {}",),
}
_WITHOUT_A_PLACE = {
    Kind.CODE: ("python3 script.py", "make", "./script.sh", "npm test", "node script.js"),
    Kind.SYSTEM: ("systemctl restart app", "docker ps", "kill 4321", "apt-get install jq"),
}


def samples(pattern: Pattern) -> list[str]:
    if isinstance(pattern, CommandPattern):
        lines = [command_line(pattern, arguments) for arguments in _ARGUMENTS]
    else:
        lines = list(_effect_lines(pattern))
    return list(dict.fromkeys(lines))


def rule_samples(rule: Rule) -> list[str]:
    """Also its own examples, and lines that use its grant."""
    pattern, grant = rule.pattern, rule.grant
    using = []
    if grant and isinstance(pattern, CommandPattern):
        places = [f"https://{instance(host_of(host))}/" for host in grant.net]
        places += [f"{path.rstrip('/')}/{_FILLER}" for path in grant.write + grant.read]
        using = [command_line(pattern, (place,)) for place in places]
    plain = samples(pattern)
    assigning = [f"{name}=1 {plain[0]}" for name in grant.env] if grant else []
    return list(dict.fromkeys((*using, *plain, *rule.examples, *assigning)))


def command_line(pattern: CommandPattern, arguments: Sequence[str] = ()) -> str:
    """With `arguments` in place of each lone `*`."""
    words = [instance(pattern.program)]
    for word in pattern.words:
        words += arguments if word == "*" else [instance(word)]
    return " ".join(map(quoted, words))


def instance(glob: str, filler: str = _FILLER) -> str:
    """A text that the glob matches."""

    def fill(wildcard: re.Match[str]) -> str:
        if wildcard[0].startswith("*"):
            return filler
        choices = string.ascii_letters + string.digits + wildcard[0]
        return next((one for one in choices if fnmatchcase(one, wildcard[0])), "")

    return _WILDCARD.sub(fill, glob)


def quoted(word: str) -> str:
    """As `shlex.quote`, but a leading `~` still means home."""
    if word in ("~", "~/"):
        return word
    return "~/" + shlex.quote(word[2:]) if word.startswith("~/") else shlex.quote(word)


def _effect_lines(pattern: EffectPattern) -> Iterator[str]:
    kind, target = pattern.kind, pattern.target
    if kind is Kind.NET:
        host = "example.com" if target in (Keyword.ANY, "*") else instance(target)
        yield "curl " + shlex.quote(f"https://[{host}]/" if ":" in host else f"https://{host}/")
    elif kind in _WITHOUT_A_PLACE:
        if target != Keyword.ANY:
            yield " ".join(map(quoted, instance(target).split()))
        yield from _WITHOUT_A_PLACE[kind]
    else:
        forms = _ON_A_TREE[kind] if pattern.recursive else _ON_A_FILE[kind] + _ON_A_TREE[kind]
        paths = _paths(target)
        yield from (form.format(quoted(path)) for form in forms for path in paths)


def _paths(target: str) -> Sequence[str]:
    if target in _PATHS:
        return _PATHS[target]
    target = f"./{target}" if target.startswith("-") else target
    if is_glob(target):
        return instance(target), instance(target, "other")
    return target, os.path.join(target, _FILLER)
