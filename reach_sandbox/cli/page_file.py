"""Where `--html FILE` writes."""

import os
from pathlib import Path

from reach_sandbox.errors import ReachError


def check_destination(file: str) -> None:
    """In `lint --html policy.yaml`, the file was meant as the input."""
    if not file:
        raise ReachError("--html names no file", "like: --html report.html")
    if (
        not file.lower().endswith((".html", ".htm"))
        and os.path.isfile(file)
        and os.path.getsize(file)
    ):
        raise ReachError(f"--html would overwrite {file}", "name the report: --html report.html")


def write_page(page: str, file: str) -> None:
    try:
        Path(file).write_text(page, encoding="utf-8")
    except OSError as error:
        raise ReachError(f"--html: cannot write {file}: {error.strerror}") from None
