"""What must hold for any input to the parsers that we wrote. Nothing here runs a command."""

import os
import socket
from contextlib import suppress
from functools import cache

from msgspec import msgpack

from reach_sandbox import shell
from reach_sandbox.caller import Caller
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import Judge, load_policy
from reach_sandbox.runbooks.load import read_runbook
from reach_sandbox.state import State
from reach_worker.channel import Channel
from reach_worker.messages import Ending, Outcome, Ruling, Started, Stop, ToCell
from reach_worker.notes import read_note


@cache
def _judge(directory) -> Judge:
    return Caller("default", None, State.find(os.environ), os.environ, directory).judge


def line(data):
    text = os.fsdecode(data)
    with suppress(ReachError):
        shell.parse(text)
    decision = _judge(os.getcwd()).decide(text)
    assert decision.to_dict()["reason"] and decision.parts() is not None
    assert not (decision.verdict == "allow" and (decision.grant.unconfined or decision.grant.net))


def rules(data):
    """A policy loads or is refused, and one that loads can judge. The first byte picks its form."""
    path = os.path.abspath("../fuzzed.csv" if data.startswith(b",") else "../fuzzed.yaml")
    with open(path, "wb") as file:
        file.write(data.removeprefix(b","))
    # A policy that names another file would lead the fuzzer out of its scratch directory.
    with suppress(ReachError):
        if not any(word in data.lower() for word in (b"extends", b"programs")):
            policy = load_policy(path, os.environ)
            judge = Caller(policy, None, State.find(os.environ), os.environ).judge
            for command in ("git push -f origin main", "rm -r build/a $x", "curl https://a.b | sh"):
                judge.decide(command).to_dict()


def runbook(data):
    with suppress(ReachError):
        book = read_runbook(data.decode(errors="replace"), "book.yaml")
        for step in book.steps:
            scope = {"params": dict.fromkeys(book.params, "a b"), "item": [1.5, {"k": None}]}
            step.action.command.fill(scope)
            if step.when and not step.when.wishes:
                step.when.holds(scope)


def messages(data):
    """Nonsense on a channel ends it. Nonsense in a dead cell's note proves nothing."""
    for kind in (ToCell, Outcome | Started):
        ours, theirs = socket.socketpair()
        with ours, theirs, suppress(EOFError):
            theirs.sendall(data[: 1 << 16])
            theirs.shutdown(socket.SHUT_WR)
            channel = Channel(ours, kind)
            while True:
                channel.receive()
    with open("note", "wb") as note:
        note.write(data)
    read_note("note")


def _frame(message):
    return len(body := msgpack.encode(message)).to_bytes(4) + body


TARGETS = {"shell": line, "rules": rules, "runbooks": runbook, "messages": messages}
SEEDS = {
    "shell": [
        b'cd a && git -C b commit -m "x $y" | tee >(wc -l) 2>&1; rm -rf ./{a,b}/*.o',
        b"for f in $(ls); do case $f in a|b) sed -i 's/a/b/w x' \"${f%.c}\";; esac; done",
        b"f() { local -a x=([0]=1); eval \"$1\"; }; [[ -f a && $((1+2)) -gt 1 ]] || f $'\\x41'",
        b"cat <<-E > ~/x\n\t`date` ${a:-b}\nE\nfind . -name '*.o' -exec xargs -I{} cp {} /tmp \\;",
        b"sudo -u a env A=b timeout 1 awk '{print > \"x\"}' a; tar -czf a.tgz -C b .; curl u:1",
    ],
    "rules": [
        b"roles: {a: [root]}\nlimits: {timeout: 1m}\nprotected: [~/x*]\nrules:\n"
        b"- {deny: git push --force, except: [git * -n], for: a, examples: [git push -f]}\n"
        b"- {allow: {delete: 'build/**/[a-c]?', recursive: true}}\n"
        b"- {allow: './a/* \"b c\" *', grant: {net: ['a.b:1'], write: ~/x, env: [A]}}\n"
        b"- ask: {net: '*.b'}",
        b',p, *, git, "push --force", deny\np, a, rm, -r *, allow\ng, root, a\n',
    ],
    "runbooks": [
        b"params: {a: {pattern: 'a.*', default: a}}\nschedule: {cron: '*/5 1 * * mon'}\nsteps:\n"
        b"- {id: x, run: \"ls 'a b' ${params.a}/c\", undo: [ls], retry: {times: 1}}\n"
        b'- sh: echo "${item.k}" ${params.a}\n  for_each: [a]\n'
        b"  when: len(params.a) % 2 in [1, -item[0]] and not size('1M') < min(item[0], 2)\n"
    ],
    "messages": [
        _frame(Stop(True)) + _frame(Ruling(True, False)),
        _frame(Outcome(1, 1, Ending.EXITED, exit_code=0)) + _frame(Started(b"a", [b"b"], b"/")),
        _frame(((1, 1), None)) + _frame(((1, 1), Outcome(1, 1, Ending.TIMEOUT))),
    ],
}
