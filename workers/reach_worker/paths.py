"""Which absolute path lies in which, for the judge and for the walls alike."""

from collections.abc import Iterable


def within(path: str, directory: str | None) -> bool:
    """Whether `path` is `directory` or lies beneath it."""
    return directory is not None and f"{path}/".startswith(directory.rstrip("/") + "/")


def beneath(path: str, directory: str) -> bool:
    return path != directory and within(path, directory)


def within_any(path: str, directories: Iterable[str]) -> bool:
    return any(within(path, directory) for directory in directories)


def outermost(paths: Iterable[str]) -> tuple[str, ...]:
    """Sorted, and without those that lie beneath another."""
    kept: list[str] = []
    for path in sorted(set(paths), key=lambda path: path.rstrip("/") + "/"):
        if not kept or not within(path, kept[-1]):
            kept.append(path)
    return tuple(kept)
