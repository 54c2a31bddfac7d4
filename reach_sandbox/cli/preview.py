"""`reach run --preview`, once the job has ended: show its changes, then apply or discard."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from reach_sandbox.cli import exits
from reach_sandbox.cli.printing import complain, flush, say, say_json
from reach_sandbox.cli.session import Session
from reach_sandbox.cli.terminal import Terminal
from reach_sandbox.display import visible
from reach_sandbox.job import Job
from reach_sandbox.preview.review import NotApplied, Preview
from reach_sandbox.request import Consent
from reach_sandbox.result import Status

_MOST_LISTED = 50


def review(session: Session, job: Job, json: bool) -> int:
    """Returns the exit code."""
    with Preview(job, session.coordinator.state, interrupted=session.interrupted) as preview:
        code, refusal = exits.for_result(preview.result, session.signalled), None
        if preview.has_run:
            if not json:
                for line in _diff_lines(preview):
                    say(line)
                flush()
                complain(*_summary(preview, _MOST_LISTED))
            try:
                _settle(
                    session, preview, job.request.consent, shown=not json and sys.stdout.isatty()
                )
            except NotApplied as error:
                refusal = error
    if session.signalled and not preview.applied:
        code = code or 128 + session.signalled
    if refusal:
        code = code or exits.REFUSED
    if json:
        say_json(preview.to_dict() | {"refusal": refusal and refusal.message})
    elif refusal:
        complain(f"not applied: {refusal.message}", refusal.hint)
    elif preview.has_run and preview.changes:
        flag = "--yes-critical" if preview.target else "--yes"
        complain("applied" if preview.applied else f"discarded; {flag} applies without a question")
    return code


def _settle(session: Session, preview: Preview, consent: Consent, shown: bool) -> None:
    if session.signalled:
        return
    said_yes = consent.high or consent.critical
    is_covered = preview.result.ok and (consent.critical or (consent.high and not preview.target))
    terminal = None if is_covered or not preview.changes else session.terminal()
    if terminal:
        with closing(terminal):
            preview.check()  # before anyone is asked in vain
            if _is_wanted(terminal, preview, shown):
                preview.apply(yes_critical=True, even_if_failed=True)
    elif said_yes:
        preview.apply()


def _is_wanted(terminal: Terminal, preview: Preview, shown: bool) -> bool:
    terminal.clear_line()
    if not shown:
        terminal.show(*_summary(preview, _MOST_LISTED))
    if preview.result.status is not Status.OK:
        terminal.show(
            f"reach: the command ended as {preview.result.status}, so this may be partial"
        )
    target = visible(preview.target).strip()
    options = "d = diff, l = list all"
    prompt = (
        f"To apply it, type {target} ({options}):" if target else f"Apply it? ({options}) [y/N]"
    )
    while (typed := terminal.read(prompt)) in ("d", "l") and typed != target:
        terminal.show(*(_diff_lines(preview) if typed == "d" else _summary(preview, None)))
    return typed == target if target else typed.lower() in ("y", "yes")


def _diff_lines(preview: Preview) -> list[str]:
    return [line.expandtabs() for line in preview.diff.split("\n")[:-1]]


def _summary(preview: Preview, most: int | None) -> Iterator[str]:
    changes = preview.to_dict()["changes"]
    counts = ", ".join(f"{n} {kind}" for kind, n in Counter(c["kind"] for c in changes).items())
    yield f"preview of job {preview.result.id}: {counts or 'no changes'}"
    for change in changes[:most]:
        yield f"{change['kind']:<8} {change['path']}{'/' * (change['type'] == 'directory')}"
    if most and len(changes) > most:
        yield f"and {len(changes) - most} more"
    if preview.withheld:
        yield f"it ran without: {preview.withheld}"
