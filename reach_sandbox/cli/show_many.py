"""`reach show` for a run or a named batch."""

from reach_sandbox.cli.book_view import step_lines, summary_lines
from reach_sandbox.cli.page_file import write_page
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.display import shortened, spelled
from reach_sandbox.ledger.history import History
from reach_sandbox.runbooks import timeline
from reach_sandbox.runbooks.presenting import step_label
from reach_sandbox.runbooks.record import RunRecord
from reach_sandbox.runbooks.timeline_batch import Batch

_MOST_LISTED = 20


def show_many(found: RunRecord | Batch, history: History, json: bool, html: str | None) -> None:
    drawn = timeline.of_batch(found) if isinstance(found, Batch) else timeline.of_run(found)
    if html:
        write_page(timeline.page(drawn, history), html)
    if json:
        say_json(found.to_dict())
    elif not html:
        if isinstance(found, Batch):
            _describe_batch(found, drawn.facts, history)
        else:
            _describe_run(found, drawn.facts, history)


def _describe_run(run: RunRecord, facts: timeline.Facts, history: History) -> None:
    for line in summary_lines(run):
        say(line)
    _list([fact for fact in facts if fact[0] not in ("key", "next")])
    width = max((len(step_label(step)) for step in run.steps), default=0)
    for step in run.steps:
        for shown in step_lines(step, width, history.database.state):
            say(shown.label + shown.text)


def _describe_batch(batch: Batch, facts: timeline.Facts, history: History) -> None:
    tally = ", ".join(f"{count} {status}" for status, count in batch.counts.items())
    say(f"batch {batch.name} {batch.outcome} ({tally})")
    _list(facts)
    troubled = batch.troubled()
    for job in troubled[:_MOST_LISTED]:
        if record := history.get(job.id):
            say(f"{job.status:<9} job {job.id}  {shortened(spelled(record.result.command), 200)}")
    if len(troubled) > _MOST_LISTED:
        say(f"and {len(troubled) - _MOST_LISTED} more: `reach log --batch` lists them")


def _list(facts: timeline.Facts) -> None:
    for name, value in facts:
        say(f"{name:<9} {value}")
    say("")
