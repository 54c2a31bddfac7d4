"""Which slots exist, and which of them run."""

from datetime import datetime
from itertools import takewhile
from math import inf

import pytest

from reach_sandbox.agenda import Busy, Skip, Timing, Turn, take_turn
from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.load import read_runbook
from reach_sandbox.slots import Cron, Interval, parse_cron, slot_name

HOUR = 3600
HOURLY = Timing(cadence=Interval(HOUR))


def at(text):
    return int(datetime.fromisoformat(f"{text}Z").timestamp())


def slots(cadence, start, hours):
    return list(takewhile(lambda slot: slot <= start + hours * HOUR, cadence.slots_after(start)))


def schedule(text):
    return read_runbook(f"steps: [{{run: date}}]\nschedule: {text}", "night.yaml").schedule


@pytest.mark.parametrize(
    ("line", "evening", "expected"),
    [
        # Berlin has no 02:30 on 28 March 2027, and two on 31 October.
        ("30 2 * * *", "03-27", ["01:00"]),
        ("*/20 2 * * *", "03-27", ["01:00"]),
        ("30 2 * * *", "10-30", ["00:30"]),
        ("*/30 2 * * *", "10-30", ["00:00", "00:30"]),
        ("30 * * * *", "03-27", ["23:30", "00:30", "01:30", "02:30"]),
        ("30 * * * *", "10-30", ["23:30", "00:30", "01:30", "02:30"]),
    ],
)
def test_a_time_of_day_comes_once_when_the_clocks_change(line, evening, expected):
    found = slots(parse_cron(line, "Europe/Berlin"), at(f"2027-{evening}T23:00"), 4)
    assert [slot_name(slot)[11:16] for slot in found] == expected


@pytest.mark.parametrize("line", ["30 2 * * *", "*/20 1-2 * * *", "15 * * * *", "@daily"])
@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", "03-27"),
        ("Europe/Berlin", "10-30"),
        ("Australia/Lord_Howe", "04-03"),  # by half an hour
        ("Australia/Lord_Howe", "10-02"),
        ("America/Havana", "03-13"),  # at midnight
        ("America/Havana", "11-06"),
    ],
)
def test_each_slot_runs_once_whenever_the_loop_looks(line, zone, day):
    timing = Timing(cadence=parse_cron(line, zone))
    seen = start = at(f"2027-{day}T08:00")
    ran = []
    for now in range(start, start + 24 * HOUR + 1, 600):
        seen, runs, skipped, _ = take_turn(timing, seen, now)
        ran += [seen] * runs
        assert not skipped
    assert ran == slots(timing.cadence, start, 24)
    assert len(ran) == 1 or "*" in line[:5]


def test_only_the_latest_missed_slot_runs():
    assert take_turn(HOURLY, 0, 5.5 * HOUR) == Turn(5 * HOUR, True, 4)
    nightly = Timing(cadence=Cron("30 2 * * *", "UTC"))
    turn = take_turn(nightly, at("2026-01-01T12:00"), at("2027-01-01T12:00"))
    assert turn == Turn(at("2027-01-01T02:30"), True, 364)


def test_missed_skip_runs_only_what_is_on_time():
    timing = schedule("{every: 1h, missed: skip}")
    assert take_turn(timing, 0, 2 * HOUR + 61) == Turn(2 * HOUR, False, 2)
    assert take_turn(timing, 0, 2 * HOUR + 60) == Turn(2 * HOUR, True, 1)


@pytest.mark.parametrize("end", [inf, HOUR + 1])
def test_a_slot_that_comes_during_a_run_is_skipped(end):
    assert take_turn(HOURLY, 0, HOUR + 2, Busy(0, end)) == Turn(HOUR, False, 1, Skip.OVERLAP)


def test_overlap_wait_runs_the_latest_slot_afterwards_however_late():
    timing = schedule("{every: 1h, overlap: wait, missed: skip}")
    assert take_turn(timing, 0, 2.5 * HOUR, Busy(0, inf)) == Turn(0)
    turn = take_turn(timing, 0, 2.5 * HOUR, Busy(0, 2.5 * HOUR))
    assert turn == Turn(2 * HOUR, True, 1, Skip.OVERLAP)


def test_a_slot_missed_before_a_resume_follows_that_run():
    assert take_turn(HOURLY, 0, HOUR + 600, Busy(HOUR + 500, inf)) == Turn(0)
    assert take_turn(HOURLY, 0, HOUR + 600, Busy(HOUR + 500, HOUR + 550)) == Turn(HOUR, True)


def test_a_clock_that_is_set_back_repeats_nothing_and_stalls_nothing():
    assert take_turn(HOURLY, 10 * HOUR, 9 * HOUR) == Turn(10 * HOUR)
    assert take_turn(HOURLY, 10 * HOUR, 10 * HOUR + 1) == Turn(10 * HOUR)
    assert take_turn(HOURLY, at("2099-01-01T00:00"), HOUR + 5) == Turn(HOUR + 5)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("15", "has no unit"),
        ("500ms", "not an interval"),
        ("'* * * *'", "five fields"),
        ("'61 * * * *'", "minute"),
        ("'0 0 30 2 *'", "day-of-month"),
        ("{cron: '@daily', timezone: Europe/Berlim}", "unknown time zone"),
        ("{cron: '@daily', timezone: ../../etc/passwd}", "unknown time zone"),
        ("{cron: '@daily', timezone: Europe}", "unknown time zone"),
        ("{every: 1h, timezone: UTC}", "no time zone"),
        ("{every: 1h, cron: '@daily'}", "one of"),
        ("{every: 1h, missed: all}", "all"),
        ("{every: 1h, alert_after: 0s}", "zero"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_line(text, complaint):
    with pytest.raises(ReachError, match=rf"night\.yaml:2.*{complaint}"):
        schedule(text)
