"""Takes secrets out of a stream, wherever its chunks happen to end."""

import re
from collections.abc import Sequence

MARK = b"[secret]"


class Redactor:
    def __init__(self, secrets: Sequence[bytes]) -> None:
        self._secrets = sorted(secrets, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._secrets)))
        self._held = b""

    def whole(self, data: bytes) -> bytes:
        return self._pattern.sub(MARK, data)

    def feed(self, chunk: bytes) -> bytes:
        """Holds back only what may be the start of a secret. An empty chunk ends the stream."""
        data = self._held + chunk
        cut = self._undecided_from(data) if chunk else len(data)
        # A whole secret that reaches past the cut waits too, or its tail would be shown.
        for match in self._pattern.finditer(data):
            if match.start() < cut < match.end():
                cut = match.start()
        self._held = data[cut:]
        return self.whole(data[:cut])

    def _undecided_from(self, data: bytes) -> int:
        for start in range(max(len(data) - len(self._secrets[0]) + 1, 0), len(data)):
            tail = data[start:]
            if any(len(secret) > len(tail) and secret.startswith(tail) for secret in self._secrets):
                return start
        return len(data)
