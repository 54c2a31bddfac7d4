"""Whoever can write a policy's file, or replace it, decides what runs."""

import grp
import os
import pwd
import shlex
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reach_sandbox.audit.bench import is_shipped
from reach_sandbox.audit.lint_case import Case
from reach_sandbox.audit.report import Finding, Severity
from reach_sandbox.policy.paths import with_links
from reach_sandbox.policy.rules import Origin


def writable_files(case: Case) -> Iterator[Finding]:
    policy = case.policy
    files = [one for one in policy.files if os.path.isfile(one) and not is_shipped(one)]
    files += [str(path) for one in policy.programs for path in sorted(Path(one).glob("*.y*ml"))]
    seen: set[Path] = set()
    for file in (*files, *policy.programs):
        origin = Origin(policy.name if file in policy.programs else file, 1)
        for spelling in map(Path, with_links([file])):
            for path in (spelling, *spelling.parents):
                if path not in seen:
                    seen.add(path)
                    with suppress(FileNotFoundError):
                        yield from _openings(path, origin, is_above=path != spelling)


def _openings(path: Path, origin: Origin, is_above: bool) -> Iterator[Finding]:
    status, name = path.lstat(), shlex.quote(str(path))
    mode = status.st_mode
    # A link's own mode means nothing. In a sticky directory, only an entry's owner can replace it.
    has_say = not stat.S_ISLNK(mode) and not (is_above and mode & stat.S_ISVTX)
    can = f"can write {path}" + ", and so replace the policy" * is_above
    if has_say and mode & stat.S_IWOTH:
        severity, who, advice = Severity.ERROR, "anyone", f"chmod go-w {name}"
    elif has_say and mode & stat.S_IWGRP and _is_shared(path, status):
        severity, who, advice = Severity.WARNING, "others of its group", f"chmod g-w {name}"
    elif status.st_uid not in (0, os.geteuid()):
        severity, who = Severity.WARNING, f"its owner, user {status.st_uid},"
        advice = "give it to root, or to the user whom the policy is for"
    else:
        return
    yield Finding("writable-policy", severity, f"{who} {can}", origin, advice)


def _is_shared(path: Path, status: os.stat_result) -> bool:
    """Many systems give each user a group of their own, and let it write all that they create."""
    with suppress(OSError):
        if "system.posix_acl_access" in os.listxattr(path):
            return True
    try:
        group, owner = grp.getgrgid(status.st_gid), pwd.getpwuid(status.st_uid).pw_name
    except KeyError:
        return True
    return group.gr_name != owner or bool({*group.gr_mem} - {owner})
