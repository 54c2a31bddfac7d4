"""A real service follows runbooks' schedules."""

import signal

import pytest
from schedule_books import (
    DECADE,
    KEY,
    LAST_SLOT,
    MARK,
    expect,
    left_off,
    metric,
    reload,
    serve_books,
    write_book,
)

from gates import Gate, lines
from serving import stop
from world import wait_until


def ran(world):
    return lines(world.workspace / "ran")


def outcome(world, key=KEY):
    return world.results("show", key)[0]["outcome"]


def start_gated_run(world, gate, undo="echo undone >> ran"):
    steps = f"{MARK}  undo: [{{sh: '{undo}'}}]\n- sh: '{gate.line}'\n  repeatable: true\n"
    write_book(world, "3650d", steps)
    left_off(world, LAST_SLOT - 1)
    service = serve_books(world)
    gate.wait_for()
    return service


def test_slots_run_as_they_come_and_none_twice_across_a_kill(world):
    write_book(world, "1s")
    for number in (signal.SIGKILL, signal.SIGTERM):
        service = serve_books(world)
        expect(service, ": finished")
        stop(service, number)
    assert len(ran(world)) >= 2
    assert ran(world) == sorted(set(ran(world)))


def test_the_latest_missed_slot_runs_once_and_a_new_schedule_missed_nothing(world):
    write_book(world, "3650d")
    write_book(world, "3650d", name="new")
    left_off(world, LAST_SLOT - 2 * DECADE - 1)
    service = serve_books(world)
    expect(service, f"{KEY}: finished")
    stop(service)
    assert metric(world, "reach_schedule_skipped_total", runbook="night", reason="missed") == 2
    assert metric(world, "reach_schedule_runs_total", runbook="night", outcome="finished") == 1
    success = metric(world, "reach_schedule_last_success_timestamp_seconds", runbook="night")

    service = serve_books(world)
    reload(service)
    stop(service)
    assert ran(world) == [KEY]
    assert "started" not in service.log()
    assert success > LAST_SLOT
    assert (
        metric(world, "reach_schedule_last_success_timestamp_seconds", runbook="night") == success
    )

    left_off(world, LAST_SLOT - 1)  # as after a clock that was set far back
    expect(serve_books(world), f"{KEY}: finished")
    assert ran(world) == [KEY]


def test_a_schedule_recovers_from_a_clock_that_was_years_ahead(world):
    write_book(world, "1s")
    left_off(world, LAST_SLOT + 5 * DECADE, "every 1s")
    service = serve_books(world)
    expect(service, "the clock was set back")
    expect(service, ": finished")


@pytest.mark.parametrize("rule", ["run", "skip"])
def test_a_slot_that_was_noted_just_before_a_crash_counts_as_missed(world, rule):
    write_book(world, f"{{every: 3650d, missed: {rule}}}")
    left_off(world, LAST_SLOT, begun=LAST_SLOT)
    expect(serve_books(world), f"{KEY}: finished" if rule == "run" else "1 slot (missed)")
    assert ran(world) == [KEY] * (rule == "run")


def test_runs_never_overlap_and_one_that_was_removed_goes_on_to_its_end(world):
    gate = Gate(world)
    book = write_book(world, "1s", f"- sh: '{gate.line}'\n")
    service = serve_books(world)
    gate.wait_for()
    expect(service, "(overlap)")
    book.unlink()
    reload(service)
    expect(service, "no longer scheduled")
    gate.open()
    expect(service, ": finished")
    assert gate.arrivals == 1


def test_a_run_that_a_crash_cut_off_is_resumed(world):
    gate = Gate(world)
    stop(start_gated_run(world, gate), signal.SIGKILL)
    service = serve_books(world)
    gate.wait_for(2)
    gate.open()
    expect(service, f"{KEY}: finished")
    assert f"{KEY}: resumed" in service.log()
    assert ran(world) == [KEY]


def test_a_stop_rolls_the_run_back(world):
    assert stop(start_gated_run(world, Gate(world))) == 0
    assert ran(world) == [KEY, "undone"]
    assert outcome(world) == "rolled_back"
    assert metric(world, "reach_schedule_runs_total", outcome="rolled_back") == 1


def test_a_second_signal_cuts_the_rollback_short(world):
    undo = Gate(world, "undo")
    service = start_gated_run(world, Gate(world), undo.line)
    service.terminate()
    undo.wait_for()
    assert stop(service) == 0
    assert outcome(world) == "interrupted"
    undo.open()
    expect(serve_books(world), f"{KEY}: resumed")


def test_a_broken_file_keeps_the_old_one_while_the_others_reload(world):
    kept = write_book(world, "1s", "- sh: echo old >> ran\n", "kept")
    write_book(world, "3650d", name="edited")
    service = serve_books(world)
    kept.write_text("schedule: 1s\nstepz: []")
    write_book(world, "1s", "- sh: echo edited >> ran\n", "edited")
    write_book(world, "1s", "- sh: echo added >> ran\n", "added")
    world.write("../books/a-twin.yaml", f"name: kept\nschedule: 1s\nsteps:\n{MARK}")
    reload(service)
    before = len(ran(world))
    wait_until(lambda: set(ran(world)[before:]) == {"old", "edited", "added"})
    assert f"{kept}:2" in service.log()
    assert "both named kept" in service.log()
    stop(service)
    assert metric(world, "reach_runbooks_broken") == 2


def test_an_old_success_raises_one_alert_for_each_period(world):
    steps = MARK + "on_failure:\n- sh: echo ${failure.status} ${failure.reason} >> ran\n"
    write_book(world, "{every: 3650d, alert_after: 1h}", steps)
    left_off(world, LAST_SLOT)
    service = serve_books(world)
    expect(service, "night: ALERT: no success for ")
    expect(service, "the alert was sent")
    stop(service)
    assert metric(world, "reach_schedule_stale") == 1
    (alert,) = ran(world)
    assert alert.startswith("stale no success for ")

    service = serve_books(world)
    reload(service)
    stop(service)
    assert "ALERT" not in service.log()


def test_a_run_that_hangs_with_its_lock_does_not_hold_back_the_alert(world):
    gate = Gate(world)
    steps = f"- sh: '{gate.line}'\nlock: night\non_failure:\n{MARK}"
    write_book(world, "{every: 3650d, alert_after: 1s}", steps)
    left_off(world, LAST_SLOT - 1)
    service = serve_books(world)
    gate.wait_for()
    expect(service, "the alert was sent", service.log().count("the alert was sent") + 1)
    assert ran(world)[0].startswith("night@stale-")
    assert outcome(world) == "running"


def test_what_the_policy_refuses_does_not_run_and_the_log_says_why(world):
    write_book(world, "3650d", "- run: rm precious\n")
    precious = world.write("precious", "")
    left_off(world, LAST_SLOT - 1)
    service = serve_books(world, "--policy", "default")
    expect(service, f"{KEY}: refused")
    assert "nobody is here to approve it" in service.log()
    assert precious.exists()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (None, "no runbook or directory"),
        (f"steps:\n{MARK}", "has no schedule"),
        (f"params: {{host: {{type: int}}}}\nschedule: 1h\nsteps:\n{MARK}", "parameter host"),
    ],
)
def test_a_bad_runbook_keeps_the_service_from_starting(world, text, complaint):
    if text:
        world.write("night.yaml", text)
    done = world.reach("serve", "night.yaml")
    assert done.returncode == 125
    assert complaint in done.stderr.decode()
