"""Finds the word that a typo was meant to be, in a time that does not grow with the vocabulary."""

from collections.abc import Iterable

_SHORTEST, _LONGEST = 3, 64


class Vocabulary:
    """Two words are near if dropping at most a letter from each makes them equal. That takes in
    a letter that is missing, added, wrong or swapped. Of several, the first given wins."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = list(words)
        self._ranks: dict[str, int] = {}
        for rank, word in enumerate(self._words):
            for stub in _stubs(word):
                self._ranks.setdefault(stub, rank)

    def nearest(self, typed: str) -> str | None:
        if len(typed.lstrip("-")) < _SHORTEST:
            return None
        near = [self._words[self._ranks[one]] for one in _stubs(typed) if one in self._ranks]
        # Swapped letters are the likeliest slip: `gti` is git, not gtk.
        letters = sorted(typed.lower())
        return min(near, key=lambda word: sorted(word.lower()) != letters, default=None)


def _stubs(word: str) -> list[str]:
    word = word.lower()
    if len(word) > _LONGEST:
        return []
    return [word, *(word[:at] + word[at + 1 :] for at in range(len(word)))]
