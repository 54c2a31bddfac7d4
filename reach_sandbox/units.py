"""Durations, times and sizes as people write them."""

import re
import time
from datetime import datetime

from reach_sandbox.errors import ReachError

_NUMBER = r"(?:\d{1,15}(?:\.\d*)?|\.\d+)"
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_DURATION_TERM = rf"({_NUMBER})\s*(ms|min|s|m|h|d)\s*"
_SIZE = rf"({_NUMBER})\s*(?:([kmgt])(?:i?b)?|b)?"
_SIZE_UNITS = "BKMGT"
_LARGEST_SIZE = 1 << 60


def parse_duration(value: str | float) -> float:
    """Seconds in `90`, `1.5s`, `10m` or `1h30m`."""
    text = f"{value:.9f}" if isinstance(value, float) else str(value).strip()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if re.fullmatch(f"(?:{_DURATION_TERM})+", text):
        terms = re.findall(_DURATION_TERM, text)
        return sum(float(number) * _SECONDS[unit] for number, unit in terms)
    raise ReachError(f"{value!r} is not a duration", "write it like 500ms, 30s, 10m, 1h30m or 7d")


def parse_time(text: str) -> float:
    """Unix time of `2027-01-31`, `2027-01-31T09:00+01:00`, or `2h` ago. Local without a zone."""
    try:
        if re.fullmatch(f"(?:{_DURATION_TERM})+", text):
            return time.time() - parse_duration(text)
        return datetime.fromisoformat(text).timestamp()
    except ValueError, OverflowError:
        hint = "write it like 2027-01-31, '2027-01-31 09:00', or 2h for two hours ago"
        raise ReachError(f"{text!r} is not a time", hint) from None


def parse_size(value: str | int) -> int:
    """Bytes in `4096`, `512M` or `1.5GiB`. Every unit is a power of 1024."""
    text = str(value).strip()
    if match := re.fullmatch(_SIZE, text, re.IGNORECASE):
        size = int(float(match[1]) * 1024 ** _SIZE_UNITS.index((match[2] or "B").upper()))
        if size <= _LARGEST_SIZE:
            return size
    raise ReachError(f"{text!r} is not a size", "write it like 4096, 64K, 512M or 2G")


def format_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(_SIZE_UNITS) - 1)
    return f"{size / 1024**power:.4g}{_SIZE_UNITS[power]}"


def format_duration(seconds: float) -> str:
    """`12ms`, `3.4s`, `5m07s`, `2h05m` or `3d04h`."""
    if seconds < 0.9995:
        return f"{max(seconds, 0) * 1000:.0f}ms"
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    whole = round(seconds)
    large, small = ("d", "h") if whole >= 86400 else ("h", "m") if whole >= 3600 else ("m", "s")
    count, rest = divmod(whole, int(_SECONDS[large]))
    return f"{count}{large}{rest // int(_SECONDS[small]):02}{small}"
