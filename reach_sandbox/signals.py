"""The signals that ask reach to stop, without `signal`, which is slow to import."""

import _signal  # type: ignore[import-not-found]
lazy from collections.abc import Callable

_LAST_WORDS = 5
"""Seconds from the second signal until we leave, even if nobody reads our output."""


def catch_stop_signals(handle: Callable[[int], object]) -> None:
    caught: list[int] = []

    def handler(number: int, _: object) -> None:
        if caught:
            _signal.alarm(_LAST_WORDS)
        caught.append(number)
        handle(number)

    for number in (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP):
        if number != _signal.SIGHUP or _signal.getsignal(number) != _signal.SIG_IGN:  # nohup
            _signal.signal(number, handler)
