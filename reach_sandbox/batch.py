"""Gives the items of a named batch their keys."""

from collections import Counter
from collections.abc import Callable

from msgspec import structs

from reach_sandbox.request import Request

_DIGEST_LENGTH = 32


class Keys:
    """By content, not position, so a reordered or extended batch does only what is left."""

    def __init__(self, name: str | None, directory: Callable[[Request], str]) -> None:
        self._name, self._directory = name, directory
        self._seen: Counter[str] = Counter()

    def give(self, request: Request) -> Request:
        if self._name is None:
            return request
        key = request.key
        if key is None:
            digest = request.identity(self._directory(request))[:_DIGEST_LENGTH]
            self._seen[digest] += 1  # equal lines are separate jobs
            key = f"{self._name}/{digest}/{self._seen[digest]}"
        return structs.replace(request, key=key, batch=self._name)
