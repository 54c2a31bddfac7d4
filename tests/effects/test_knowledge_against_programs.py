"""Real file tools, run on generated arguments, change only what their entries declare.

The arguments come from each entry's own flags and roles. Every path that is handed out lies in a
scratch directory, and a command that is more than reads, writes and deletes there is never run.
"""

import bz2
import gzip
import lzma
import os
import random
import shlex
import shutil
import stat
import subprocess
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from reach_sandbox.effects import Programs, analyze
from reach_sandbox.effects.model import Effect, Kind, Scene
from reach_worker.paths import within

ROUNDS = int(os.environ.get("KNOWLEDGE_ROUNDS", "60"))
PROGRAMS = Programs()

READERS = "cat grep head nl wc cut ls stat du diff cmp od file jq readlink md5sum strings zcat"
EDITORS = "mkdir touch truncate tee chmod sed sort uniq shuf xxd iconv split zip"
"""Their changes to a file's content are writes."""
REPLACERS = "rm rmdir unlink cp mv ln install gzip gunzip bzip2 xz zstd tar unzip rsync"
"""What they put in a file's place deletes it."""
MOVERS = ("mv", "gzip", "gunzip", "bzip2", "xz")

FILES = ["a", "b", "dir/a", "link", "../decoy/a", "../decoy/b"]
DIRECTORIES = ["dir", "dir/", "dir/.", "empty", "door", "door/", "../decoy", "other"]
MISSING = ["new", "dir/new", "../decoy/new", "dangling"]
PACKED = ["b.gz", "c.gz", "c", "b.bz2", "b.xz", "all.tgz", "../decoy/b.gz", "dir"]
ANY_PATH = FILES + DIRECTORIES + MISSING
BY_ROLE = {
    "text": ["1", "2"],
    "sed": ["s/of/on/", "1d", "w new", "s/a/b/w ../decoy/b"],
    "backup": [".bak", ".gz"],
    "expand": PACKED,
    "read": FILES + DIRECTORIES[:1],
    "base": DIRECTORIES,
    "into": DIRECTORIES,
}
OPENINGS = {
    "chmod": [["600"], ["u+x"]],
    "truncate": [["-s", "1"]],
    "tar": [["-xf", "all.tgz"], ["-cf", "new", "a"], ["-cf", "../decoy/b", "dir"]],
    "unzip": [["-o", "all.zip"], ["all.zip"]],
}
"""What some programs need before they do anything."""

Snapshot = dict[str, tuple[int, int, bytes]]
"""For each path: its mode, its time of change, and its content or link target."""


def build(root: Path) -> None:
    for directory in ("work/dir", "work/empty", "work/other/dir", "decoy", "home"):
        (root / directory).mkdir(parents=True)
    work = root / "work"
    for name in ("a", "b", "dir/a", "other/a", "other/dir/a", "../decoy/a", "../decoy/b"):
        (work / name).write_text(f"one of {name}\ntwo of {name}\n")
    for name in ("b.gz", "c.gz", "dir/a.gz", "../decoy/b.gz"):
        (work / name).write_bytes(gzip.compress(name.encode()))
    (work / "b.bz2").write_bytes(bz2.compress(b"bz2", 1))
    (work / "b.xz").write_bytes(lzma.compress(b"xz", preset=0))
    with tarfile.open(work / "all.tgz", "w:gz") as tar, zipfile.ZipFile(work / "all.zip", "w") as z:
        for name in ("a", "fresh"):
            tar.add(work / "b.xz", name)
            z.writestr(name, "from the archive")
    (work / "link").symlink_to("../decoy/a")
    (work / "door").symlink_to("../decoy")
    (work / "dangling").symlink_to("../decoy/absent")
    for path in walk(root):
        os.utime(path, (1, 1), follow_symlinks=False)


def walk(root: Path) -> Iterator[str]:
    for directory, directories, files in os.walk(root):
        yield from (f"{directory}/{name}" for name in directories + files)


def snapshot(root: Path) -> Snapshot:
    found = {}
    for path in walk(root):
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode):
            found[path] = status.st_mode, 0, b""
        elif stat.S_ISLNK(status.st_mode):
            found[path] = status.st_mode, status.st_mtime_ns, os.fsencode(os.readlink(path))
        else:
            readable = os.access(path, os.R_OK)
            content = Path(path).read_bytes() if readable else b"unreadable"
            found[path] = status.st_mode, status.st_mtime_ns, content
    return found


def invent(program: str, rng: random.Random) -> list[str]:
    usage = PROGRAMS.get(program)
    spellings = [spelling for spelling in usage.flags if spelling != "-NUM"]
    if program == "shuf":  # which would repeat for ever
        spellings = [each for each in spellings if usage.flags[each].name != "--repeat"]
    # Flags that change an entry's effects are where its mistakes are.
    plain = usage.behaviour(set())
    telling = [each for each in spellings if usage.behaviour({usage.flags[each].name}) != plain]
    chosen = rng.sample(spellings, min(len(spellings), rng.randint(0, 1)))
    chosen += rng.sample(telling, min(len(telling), rng.randint(0, 2)))
    argv = [program, *rng.choice(OPENINGS.get(program, [[]]))]
    for spelling in chosen:
        flag = usage.flags[spelling]
        value = rng.choice(BY_ROLE.get(flag.role, ANY_PATH))
        if flag.role is None or (flag.optional and flag.role == "text"):
            argv.append(spelling)
        elif spelling.startswith("--"):
            argv.append(f"{spelling}={value}")
        else:
            argv += [spelling + value] if flag.optional else [spelling, value]
    layout = usage.behaviour({usage.flags[each].name for each in chosen}).operands
    roles = [*layout.first, *[layout.repeated] * rng.choice([1, 1, 2]), *layout.last]
    if program in OPENINGS:
        roles = [] if program in ("tar", "unzip") else ["write"]
    return argv + [rng.choice(BY_ROLE.get(role, ANY_PATH)) for role in roles if role]


def covers(effect: Effect, path: str) -> bool:
    if effect.target is None:
        return True
    return within(path, effect.target) if effect.recursive else path == effect.target


def undeclared(
    before: Snapshot, after: Snapshot, effects: list[Effect], edits: bool, moves: bool = False
) -> list[str]:
    writes = [each for each in effects if each.kind in (Kind.WRITE, Kind.DELETE)]
    deletes = [each for each in effects if each.kind is Kind.DELETE]
    moved = [each for each in effects if moves and (each.kind is Kind.READ or each.entry)]
    problems = []
    for path in sorted(before.keys() | after.keys()):
        old, new = before.get(path), after.get(path)
        if old == new:
            continue
        is_parent = old is None and any(within(each.target or path, path) for each in writes)
        if not is_parent and not any(covers(each, path) for each in writes):
            problems.append(f"changed {path}")
        elif old and not any(covers(each, path) for each in deletes):
            # A source that was moved or packed lives on under another name.
            if new is None and not any(covers(each, path) for each in moved):
                problems.append(f"removed {path}")
            elif new and new[2] != old[2] and not edits:
                problems.append(f"overwrote {path}")
    return problems


def is_safe_to_run(effects: list[Effect], root: Path) -> bool:
    return all(
        effect.kind in (Kind.READ, Kind.WRITE, Kind.DELETE)
        and (effect.target is None or within(effect.target, str(root)))
        for effect in effects
    )


@pytest.mark.parametrize("program", f"{READERS} {EDITORS} {REPLACERS}".split())
def test_a_program_changes_only_what_its_entry_declares(program, tmp_path):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    rng = random.Random(program)
    is_reader = program in READERS.split()
    problems, changes, runs = [], 0, 0
    root = before = None
    for attempt in range(ROUNDS // 4 if is_reader else ROUNDS):
        if root is None:
            root = tmp_path.resolve() / str(attempt)
            build(root)
            before = snapshot(root)
        work, home = str(root / "work"), str(root / "home")
        environ = {"PATH": os.environ["PATH"], "HOME": home}
        argv = invent(program, rng)
        (part, *_) = analyze(tuple(argv), Scene(work, home, environ, work)).parts
        effects = list(part.effects)
        if not is_safe_to_run(effects, root):
            continue
        subprocess.run(
            argv,
            cwd=work,
            env=environ,
            input=b"y\n" * 8,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=10,
            start_new_session=True,
        )
        runs += 1
        after = snapshot(root)
        # An archive that tar makes is its output, as a redirect's would be.
        edits = program in EDITORS.split() or (program == "tar" and "--create" in part.flags)
        edits |= not part.flags.isdisjoint(["--backup", "--suffix"])  # the old file is kept
        if found := undeclared(before, after, effects, edits, moves=program in MOVERS):
            problems.append(f"{shlex.join(argv)}: {found[0].replace(f'{root}/', '')}")
        if after != before:
            changes += 1
            root = None
    assert not problems, "\n".join(problems)
    assert runs > 0
    assert (changes == 0) == is_reader


def test_the_comparison_notices_each_kind_of_undeclared_change():
    before = {"/w/kept": (0, 0, b"old"), "/w/lost": (0, 0, b"old")}
    after = {"/w/kept": (0, 0, b"new"), "/x/made": (0, 0, b"")}
    assert undeclared(before, after, [Effect(Kind.WRITE, "/w", recursive=True)], edits=False) == [
        "overwrote /w/kept",
        "removed /w/lost",
        "changed /x/made",
    ]
