"""The listed flags agree with the installed program's help on whether they take a value.

A mistake either way shifts the operands, so that a file which is written may pass for text.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator

import pytest

from reach_sandbox.effects import Programs
from reach_sandbox.effects.usage import Flag, Usage

PROGRAMS = Programs()
# Only programs that are safe to start: each prints its help and does nothing else.
NAMES = """
    base32 base64 basename b2sum cat chgrp chmod chown cmp column comm cp curl cut date df diff
    diff3 dirname du env expand fallocate file findmnt flock fmt fold free grep gunzip gzip head
    hexdump iconv id install ionice join ln ls lsblk lscpu md5sum mkdir mkfifo mktemp mv nice nl nm
    numfmt objdump od paste patch pgrep pr readelf readlink realpath rg rm rmdir rsync sed sha256sum
    shred shuf size sort split stat stdbuf strings tac tail tar tee timeout touch tr truncate uname
    unexpand uniq wc wget xargs xz zstd
""".split()  # noqa: SIM905
GIT_COMMANDS = """
    add apply archive blame branch cat-file check-attr check-ignore checkout cherry-pick clean clone
    commit config describe fetch for-each-ref format-patch gc grep init ls-files ls-remote ls-tree
    merge merge-base mv name-rev pull push rebase reset restore revert rm shortlog show-ref status
    switch symbolic-ref tag
""".split()  # noqa: SIM905

# Their value is optional. Listed without one, it counts as an operand, which is text there.
OPTIONAL = {"--contains", "--no-contains", "--merged", "--no-merged"}
# Help that reads as if the flag differed from how the program parses it.
MISLEADING = {
    "curl": {"--help", "--proxy", "-x"},
    "diff": {"-C", "-U", "-c", "-u"},
    "git commit": {"--fixup"},
    "ls": {"-p"},
    "mktemp": {"-p"},
    "od": {"-S"},
    "rsync": {"--rsh", "-e"},
    "size": {"-A", "-o"},
    "sort": {"--check", "-C", "-c"},
    "xargs": {"--max-lines"},
}

_SPELLING = r"--?(?:\[no-\])?\w[\w-]*"
_ALIAS = rf"{_SPELLING}[^\s,]*(?:(?: [\w-]+)?, +| +(?=--))"
_OPTION_LINE = re.compile(rf"^ *((?:{_ALIAS})*{_SPELLING})(.*)", re.MULTILINE)
_VALUE = re.compile(r"=| (?:[<{(]|[A-Z][A-Z_]+\b|[A-Z](?:  |$))")


def documented(help_text: str) -> Iterator[tuple[str, bool]]:
    """Each spelling, and whether it takes the next word as its value."""
    for names, rest in _OPTION_LINE.findall(help_text):
        for spelling in re.findall(rf"(?<![^ ]){_SPELLING}", names):
            if spelling != "-NUM":
                yield spelling.replace("[no-]", ""), bool(_VALUE.match(rest))


def takes_next_word(flag: Flag) -> bool:
    return flag.role is not None and not flag.optional


def disagreements(usage: Usage, help_text: str) -> set[str]:
    """A flag may be mentioned more than once, and one mention that agrees will do."""
    mentions = {pair for pair in documented(help_text) if pair[0] in usage.flags}
    return {
        spelling
        for spelling, _ in mentions
        if (spelling, takes_next_word(usage.flags[spelling])) not in mentions
    }


def help_of(argv: list[str], directory) -> str:
    if not shutil.which(argv[0]):
        pytest.skip(f"{argv[0]} is not installed")
    done = subprocess.run(
        argv,
        cwd=directory,
        env={"PATH": os.environ["PATH"], "HOME": str(directory), "LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=10,
        check=False,
    )
    return done.stdout + done.stderr


def test_a_flag_that_is_listed_without_its_value_is_found():
    help_text = "  -o, --output=FILE  write there\n  -v  say more\n  --color[=WHEN]  paint\n"
    usage = Usage({"flags": "-o|--output -v= --color=?"})
    assert disagreements(usage, help_text) == {"--output", "-o", "-v"}


@pytest.mark.parametrize("name", NAMES)
def test_a_programs_flags_take_values_where_its_help_says_so(name, tmp_path):
    argv = [name, "--help", "all"] if name == "curl" else [name, "--help"]
    assert disagreements(PROGRAMS.get(name), help_of(argv, tmp_path)) <= MISLEADING.get(name, set())


@pytest.mark.parametrize("name", GIT_COMMANDS)
def test_gits_flags_take_values_where_its_help_says_so(name, tmp_path):
    help_text = help_of(["git", name, "-h"], tmp_path)
    found = disagreements(PROGRAMS.get("git").subcommand(name), help_text)
    assert found <= OPTIONAL | MISLEADING.get(f"git {name}", set())
