"""The scheduled runbooks in the files and directories that the service was given."""

import os
from collections.abc import Sequence

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.load import load_runbook
from reach_sandbox.runbooks.model import Runbook
from reach_sandbox.runbooks.params import bind


def read_scheduled(
    paths: Sequence[str], in_force: Sequence[Runbook]
) -> tuple[dict[str, Runbook], list[ReachError]]:
    """By name, and what is broken. Where a file is, its runbook from `in_force` stays."""
    old = {runbook.path: runbook for runbook in in_force}
    problems: list[ReachError] = []
    found: dict[str, Runbook] = {}
    for path in paths:
        try:
            files = _files_in(path)
        except ReachError as error:
            problems.append(error)
            found |= {file: kept for file, kept in old.items() if os.path.dirname(file) == path}
            continue
        for file in files:
            try:
                if runbook := _load(file, must_be_scheduled=file == path):
                    found[file] = runbook
            except ReachError as error:
                problems.append(error)
                found |= {file: old[file]} if file in old else {}
    return _by_name(found, old, problems), problems


def _files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        if not os.path.exists(path):
            raise ReachError(f"no runbook or directory is at {path}")
        return [path]
    try:
        names = sorted(os.listdir(path))
    except OSError as error:
        raise ReachError(f"cannot list the runbooks in {path}: {error.strerror}") from None
    wanted = (name for name in names if name.endswith((".yaml", ".yml")) and name[0] != ".")
    return [os.path.join(path, name) for name in wanted]


def _load(file: str, must_be_scheduled: bool) -> Runbook | None:
    if not os.path.isfile(file):  # opening a pipe would hold up the service
        raise ReachError(f"the runbook {file} is not a regular file")
    runbook = load_runbook(file)
    if runbook.schedule is None:
        if must_be_scheduled:
            raise ReachError(f"{file} has no schedule:", "add one, or use: reach book run")
        return None
    try:
        bind(runbook.params, runbook.schedule.params)
    except ReachError as error:
        hint = "a scheduled run takes its values from params: under schedule:"
        raise ReachError(f"{file}: {error.message}", hint) from None
    runbook.schedule.cadence.next_slot(0)  # the machine's time zone may be unknown
    return runbook


def _by_name(
    found: dict[str, Runbook], old: dict[str, Runbook], problems: list[ReachError]
) -> dict[str, Runbook]:
    """Of two files with one name, the one that had it keeps it."""
    had = {(runbook.path, runbook.name) for runbook in old.values()}
    named: dict[str, Runbook] = {}
    for runbook in sorted(found.values(), key=lambda each: (each.path, each.name) not in had):
        if (first := named.setdefault(runbook.name, runbook)) is not runbook:
            message = f"{runbook.path} and {first.path} are both named {runbook.name}"
            problems.append(ReachError(message, "give one of them another name:"))
            if kept := old.get(runbook.path):
                named.setdefault(kept.name, kept)
    return named
