"""Events, messages and mailboxes."""

import signal

import pytest
from agent_driver import agent, agents

from gates import descendants, is_alive
from world import wait_until

HANDLER = """
def handle_message(self, message):
    note(message.data)
    if message.data == "bad":
        raise ValueError("no good")
    if message.data == "slow":
        wait_for("go")
"""
QUIET = "schedule: never"


def test_mail_goes_by_priority_then_arrival_and_an_exception_stops_nothing(ops):
    ops.write(
        agents(agent("boss", "Boss"), agent("a", "A", QUIET)),
        Boss="""
        def execute(self, state):
            for data, priority in [("one", 0), ("bad", 1), ("two", 0), ("first", 9), ("last", -1)]:
                self.send("a", data, priority)
        """,
        A=HANDLER,
    )
    turns = ops.run()
    assert ops.log == ["first", "bad", "one", "two", "last"]
    assert (turns[2]["outcome"], turns[2]["reason"]) == ("failed", "ValueError: no good")
    listed = ops.listed()["a"]
    assert (listed["status"], listed["handled"], listed["errors"]) == ("idle", 5, 1)
    assert b"failed on a message from boss" in ops.command("log").stdout


def test_an_unknown_addressee_is_an_error(ops):
    body = "def execute(self, state): self.send('alret')"
    ops.write(agents(agent("alert", "A"), agent("off", "A", "enabled: false")), A=body)
    (turn,) = ops.run()
    assert (turn["reason"], turn["hint"]) == ("no agent is named 'alret'", "did you mean alert?")
    assert b"no agent is named" in ops.command("send", "alret").stderr
    assert b"disabled" in ops.command("send", "off").stderr
    assert b"not JSON" in ops.command("send", "alert", "{").stderr
    assert b"not a finite number" in ops.command("send", "alert", "1e999").stderr


@pytest.mark.parametrize(("used", "fires"), [(79.99999999999999, True), (79.9, False), (81, True)])
def test_a_trigger_judges_the_senders_state_and_tolerates_noise(ops, used, fires):
    trigger = "dependencies: [disk], triggers: [{event: full, condition: state.used >= 80}]"
    ops.write(
        agents(
            agent("disk", "Disk", f"config: {{used: {used}}}"), agent("alert", "Alert", trigger)
        ),
        Disk="def get_state(self):\n    self.emit('full')\n    return self.config",
        Alert="def execute(self, state): note(self.message.event, self.message.sender)",
    )
    ops.run()
    assert ops.log == ["full disk"] * fires and ops.code == 0


def test_an_event_loop_is_cut_off_even_if_it_fans_out(ops):
    ops.write(
        agents(
            "  - {name: start, run: 'true'}\n",
            agent("ping", "Ping", "triggers: [start.done, pong.done]"),
            "  - {name: pong, run: 'true', triggers: ball}\n",
        ),
        Ping="def execute(self, state): self.emit('ball'); self.emit('ball')",
    )
    turns = ops.run()
    cut = [turn for turn in turns if turn["outcome"] == "dropped"]
    assert len(cut) == 8 and len(turns) == 1 + 7 + 14 + 8 and ops.code == 1
    assert cut[0]["reason"] == f"a loop was cut off: start -> {'ping -> pong -> ' * 3}ping"


def test_a_cooldown_drops_events_and_holds_messages(ops):
    text = agents(
        "  - {name: source, run: 'true'}\n", agent("a", "A", "triggers: source.done, cooldown: %s")
    )
    ops.write(text % "1h", A=HANDLER)
    assert ops.outcomes()[1] == ("a", "executed")
    ops.send("a", '"kept"')
    assert ops.outcomes() == [("source", "executed"), ("a", "cooling_down")]
    assert ops.listed()["a"]["mailbox"] == 1
    ops.write(text % "0s")
    ops.run()
    assert ops.log == ["kept"]


def test_an_unhealthy_agent_keeps_its_mail(ops, world):
    body = f"{HANDLER}\ndef is_healthy(self): return os.path.exists('well')"
    ops.write(
        agents(agent("a", "A", QUIET), "  - {name: b, run: 'true', triggers: a.failed}\n"), A=body
    )
    ops.send("a", "1"), ops.send("a", "2")
    assert ops.outcomes() == [("a", "unhealthy"), ("b", "executed")] and not ops.log
    world.write("well", "")
    assert ops.outcomes() == [("a", "executed")] * 2 and ops.log == ["1", "2"]


@pytest.mark.parametrize("repeatable", [False, True])
def test_a_kill_repeats_only_a_repeatable_message_and_loses_no_other(ops, world, repeatable):
    ops.write(agents(agent("a", "A", f"{QUIET}, repeatable: {repeatable}")), A=HANDLER)
    ops.send("a", '"slow"'), ops.send("a", '"next"')
    process = ops.start()
    ops.await_line("slow")
    assert ops.listed()["a"]["status"] == "processing"
    family = descendants(process.pid)
    process.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, family)))
    assert ops.listed()["a"]["status"] == "error"
    world.write("go", "")
    assert (("a", "unknown") in ops.outcomes()) != repeatable
    assert ops.log == ["slow"] * (1 + repeatable) + ["next"]


def test_a_killed_runbook_is_resumed_by_the_next_start(ops, world):
    line = "echo two >> log; until [ -e go ]; do sleep .01; done"
    steps = f"[{{sh: echo one >> log}}, {{sh: '{line}', repeatable: true}}]"
    world.write("../ops/book.yaml", f"steps: {steps}")
    ops.write("agents: [{name: a, runbook: book.yaml}]")
    process = ops.start()
    ops.await_line("two")
    family = descendants(process.pid)
    process.kill()
    wait_until(lambda: not any(map(is_alive, family)))
    world.write("go", "")
    assert ops.outcomes() == [("a", "executed")] and ops.log == ["one", "two", "two"]


def test_a_full_mailbox_refuses_and_says_so(ops):
    ops.write(
        agents(agent("boss", "Boss"), agent("a", "A", QUIET)),
        Boss="def execute(self, state):\n    for n in range(1001): self.send('a', n)",
        A="def is_healthy(self): return False",
    )
    assert "at most 1000 messages" in ops.run()[0]["reason"]
    assert b"mailbox of a is full" in ops.command("send", "a").stderr


def test_a_message_whose_command_is_refused_holds_up_no_other(ops, world):
    ops.write(f"agents: [{{name: a, run: 'cat ${{message.data}}', {QUIET}}}]")
    world.write("notes", "")
    ops.send("a", '"/etc/shadow"'), ops.send("a", '"notes"')
    assert ops.outcomes() == [("a", "refused"), ("a", "executed")]


def test_two_that_keep_their_mail_and_watch_each_other_fail_come_to_rest(ops):
    ops.write(
        agents(agent("a", "A", "triggers: b.failed"), agent("b", "A", "triggers: a.failed")),
        A="def is_healthy(self): return False",
    )
    ops.send("a")
    assert ops.outcomes() == [(name, "unhealthy") for name in "aba"]


def test_a_failed_reading_does_not_pass_for_healthy(ops):
    ops.write(
        agents(agent("a", "A")), A="def is_healthy(self): return self.read('free_bytes', 'no')"
    )
    assert ops.outcomes() == [("a", "unhealthy")]


def test_a_command_that_is_no_longer_awaited_ends_and_its_reply_is_passed_over(ops):
    body = """
    def execute(self, state):
        import signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            self.run("sleep 600")
        except KeyboardInterrupt:
            return self.run("echo second").stdout
    """
    ops.write(agents(agent("a", "A")), A=body)
    assert ops.run()[0]["result"] == "second\n"
