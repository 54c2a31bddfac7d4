"""When something recurs. A slot is one such instant, in whole seconds of Unix time."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from itertools import islice, takewhile
lazy from zoneinfo import ZoneInfo

from msgspec import Struct
lazy from cronsim import CronSim, CronSimError

from reach_sandbox.errors import ReachError
from reach_sandbox.units import parse_duration

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_CRON_HINT = "write minute, hour, day, month and weekday, like '30 2 * * mon-fri', or @daily"
_LONGEST_INTERVAL = 3660 * 86400
_MOST_COUNTED = 10_000
_LOCAL_ZONE = "/etc/localtime"


class Cadence(Struct, frozen=True):
    def slots_after(self, moment: float) -> Iterator[int]:
        raise NotImplementedError

    def next_slot(self, moment: float) -> int:
        return next(self.slots_after(moment))

    def passed(self, since: int, now: float) -> tuple[int, int] | None:
        """The latest slot after `since` that has come, and how many came before it."""
        if self.next_slot(since) > now:
            return None
        latest = since + bisect_right(range(since, int(now)), now, key=self.next_slot)
        return latest, self._count(since, latest)

    def _count(self, since: int, latest: int) -> int:
        earlier = takewhile(lambda slot: slot < latest, self.slots_after(since))
        return sum(1 for _ in islice(earlier, _MOST_COUNTED))


class Interval(Cadence, frozen=True):
    """Counted from the epoch, so that neither a restart nor a slow run shifts it."""

    seconds: int

    def __str__(self) -> str:
        units = ((86400, "d"), (3600, "h"), (60, "m"), (1, "s"))
        size, unit = next(pair for pair in units if self.seconds % pair[0] == 0)
        return f"every {self.seconds // size}{unit}"

    def slots_after(self, moment: float) -> Iterator[int]:
        first = (int(moment) // self.seconds + 1) * self.seconds
        return iter(range(first, 1 << 62, self.seconds))

    def _count(self, since: int, latest: int) -> int:
        return (latest - self.next_slot(since)) // self.seconds


class Cron(Cadence, frozen=True):
    expression: str
    zone: str = ""
    """None named: the machine's."""

    def __str__(self) -> str:
        return f"{self.expression} {self.zone}".strip()

    def slots_after(self, moment: float) -> Iterator[int]:

        minute, hour, rest = self.expression.split(maxsplit=2)
        if hour != "*":
            # cronsim runs a time of day once, whatever the clocks do, only if it has no star.
            minute, hour = minute.replace("*", "0-59"), hour.replace("*", "0-23")
        start = datetime.fromtimestamp(int(moment), find_zone(self.zone))
        for time in CronSim(f"{minute} {hour} {rest}", start):
            # In an hour that comes twice, cronsim offers its first pass again.
            if (slot := int(time.timestamp())) > moment:
                moment = slot
                yield slot


def parse_interval(text: str) -> Interval:
    seconds = parse_duration(text)
    if not re.search("[a-z]", text):
        raise ReachError(f"{text!r} has no unit", "write it like 30s, 15m, 6h or 1d")
    if seconds % 1 or not 1 <= seconds <= _LONGEST_INTERVAL:
        raise ReachError(f"{text!r} is not an interval", "use whole seconds, from 1s to ten years")
    return Interval(int(seconds))


def parse_cron(text: str, zone: str = "") -> Cron:

    fields = _NICKNAMES.get(text.strip().lower(), text).split()
    if len(fields) != 5 or len(text) > 1000:
        raise ReachError(f"{text[:80]!r} is not a cron line of five fields", _CRON_HINT)
    expression = " ".join(fields)
    try:
        Cron(expression, "UTC").next_slot(0)
    except CronSimError as error:
        raise ReachError(f"{str(error).lower()} in {text[:80]!r}", _CRON_HINT) from None
    except StopIteration:
        raise ReachError(f"{text[:80]!r} never comes", _CRON_HINT) from None
    return Cron(expression, zone)


def find_zone(name: str) -> tzinfo:

    name = name or os.environ.get("TZ", "").removeprefix(":")
    try:
        if name == "UTC" or (not name and not os.path.exists(_LOCAL_ZONE)):
            return UTC
        if name in ("", _LOCAL_ZONE):
            with open(_LOCAL_ZONE, "rb") as file:
                return ZoneInfo.from_file(file)
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        hint = "name one like 'timezone: Europe/Berlin' or UTC; the tzdata package holds them"
        raise ReachError(f"unknown time zone {name[:80]!r}", hint) from None


def slot_name(slot: float) -> str:
    return f"{datetime.fromtimestamp(slot, UTC):%Y-%m-%dT%H:%M:%SZ}"
