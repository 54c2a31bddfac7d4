"""A position in the text, the limits on that text, and its problems so far."""

import re

from reach_sandbox.errors import ReachError

MAX_LENGTH = 128 * 1024 - 1
"""In bytes: the longest argument that Linux hands to `bash -c`."""
MAX_NESTING = 32

BLANK = r"(?:[ \t]++|\\\n)*+"
WORD_END = r"(?![^ \t\n|&;()<>]|[<>]\()"

_GAP = re.compile(rf"{BLANK}(?:#[^\n]*+)?")


class Scanner:
    """Reading never fails and never goes back: it notes a problem and carries on."""

    def __init__(self, text: str, nesting: int = 0) -> None:
        self.text = text
        self.position = 0
        self.nesting = self.deepest = nesting
        self.problem: str | None = None

    def complain(self, problem: str) -> None:
        self.problem = self.problem or problem

    def peek(self) -> str:
        return self.text[self.position : self.position + 1]

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        return match

    def skip(self, token: str) -> bool:
        if found := self.text.startswith(token, self.position):
            self.position += len(token)
        return found

    def expect(self, token: str) -> None:
        if not self.skip(token):
            self.complain(f"{token} is missing")

    def skip_gap(self) -> None:
        """Pass blanks and a comment."""
        self.take(_GAP)

    def descend(self) -> None:
        self.nesting += 1
        self.deepest = max(self.deepest, self.nesting)
        if self.nesting > MAX_NESTING:
            raise ReachError(f"the line nests more than {MAX_NESTING} deep", "put it in a script")

    def ascend(self) -> None:
        self.nesting -= 1
