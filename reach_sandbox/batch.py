"""Gives the items of a named batch their keys."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import structs

from reach_sandbox.caller import Caller
from reach_sandbox.request import Request

_DIGEST_LENGTH = 32


def keyed(requests: Iterable[Request], name: str | None, caller: Caller) -> Iterator[Request]:
    """By content, not position, so a reordered or extended batch does only what is left."""
    seen: Counter[str] = Counter()
    for request in requests:
        if name is None:
            yield request
            continue
        key = request.key
        if key is None:
            digest = request.identity(caller.directory(request))[:_DIGEST_LENGTH]
            seen[digest] += 1  # equal lines are separate jobs
            key = f"{name}/{digest}/{seen[digest]}"
        yield structs.replace(request, key=key, batch=name)
