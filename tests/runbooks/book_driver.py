"""Runs runbooks in the test's own process, or as a script that kills itself at a given moment."""

import os
import signal
import sys
from contextlib import closing, contextmanager
from itertools import count
from multiprocessing import get_context

import reach_sandbox.scheduler  # noqa: F401
from reach_sandbox.caller import Caller
from reach_sandbox.coordinator import Coordinator
from reach_sandbox.runbooks.engine import Host, Run
from reach_sandbox.runbooks.journal import Journal
from reach_sandbox.runbooks.load import load_runbook, read_runbook
from reach_sandbox.state import State


@contextmanager
def open_host(policy="confined", **options):
    state = State.find(os.environ)
    with closing(Coordinator(state)) as coordinator:
        yield Host(coordinator, Caller(policy, None, state, os.environ), **options)


def run_book(text, policy="confined", params=None, key="k", **options):
    with open_host(policy, **options) as host:
        return Run(host, read_runbook(text, "book.yaml"), params or {}, key).execute()


def resume_book(policy="confined", **options):
    with open_host(policy, **options) as host:
        return Run.resume(host, "k").execute()


def states(record):
    return {step.slot: str(step.state) for step in record.steps}


def die_at(moment):
    """The moments are those before and after each write to the run's journal."""
    moments, flush = count(), Journal.flush

    def pass_a_moment():
        if next(moments) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    def flush_or_die(journal, durable=False):
        writes = bool(journal._changed or journal._pending)
        if writes:
            pass_a_moment()
        flush(journal, durable)
        if writes:
            pass_a_moment()

    Journal.flush = flush_or_die


def run_until_killed(moment):
    die_at(moment)
    with open_host() as host:
        Run(host, load_runbook("book.yaml"), {}, "k").execute()


if __name__ == "__main__":  # forks for each line, to pay for the imports once
    for line in sys.stdin:
        moment, workspace, os.environ["REACH_STATE_DIR"] = line.strip().split("\t")
        os.chdir(workspace)
        child = get_context("fork").Process(target=run_until_killed, args=(int(moment),))
        child.start()
        child.join()
        print(child.exitcode, flush=True)
