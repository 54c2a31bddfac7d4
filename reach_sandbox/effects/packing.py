"""The files that compressors and `unzip` make, whose names follow from their arguments."""

import os

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.transfers import Transfer
from reach_sandbox.effects.usage import Behaviour
from reach_sandbox.effects.words import ONE_WORD, Arg

PACKING_ROLES = frozenset(["compress", "expand", "unpack"])

_PACKED_TAR = {".gz": ".tgz", ".bz2": ".tbz2", ".xz": ".txz", ".zst": ".tzst"}


class Packing:
    def __init__(self, footprint: Footprint, behaviour: Behaviour) -> None:
        self.footprint = footprint
        self.recursive = behaviour.recursive
        self.transfer = Transfer(footprint, behaviour)

    def apply(self, by_role: dict[str, list[Arg]]) -> None:
        suffix = by_role.get("suffix", [ONE_WORD])[0]
        for name in by_role.get("compress", ()):
            if name != "-":
                both_known = isinstance(name, str) and isinstance(suffix, str)
                self._convert(name, f"{name}{suffix}" if both_known else name)
        for name in by_role.get("expand", ()):
            if name != "-":
                self._expand(name, suffix)
        if "unpack" in by_role:
            self._unpack(by_role["unpack"], by_role.get("member", []))

    def _expand(self, name: Arg, own_suffix: Arg) -> None:
        if not isinstance(name, str):
            self._convert(name, name)
            return
        stem, suffix = os.path.splitext(name)
        if suffix == own_suffix:
            self._convert(name, stem)
        elif isinstance(own_suffix, str) and suffix == _PACKED_TAR.get(own_suffix):
            self._convert(name, f"{stem}.tar")
        else:
            # It guesses: `gunzip notes` takes notes.gz, and `bunzip2 notes` makes notes.out.
            self.footprint.touch(Kind.READ, name, self.recursive)
            neighbour = self.footprint.beside(name)
            self._convert(neighbour, neighbour)
            if self.recursive:
                self._convert(name, name)

    def _convert(self, source: Arg, result: Arg) -> None:
        """The file gives way to its other form, so nothing is lost unless that exists."""
        self.footprint.touch(Kind.READ, source, self.recursive)
        self.footprint.touch(Kind.WRITE, source, self.recursive, entry=True)
        self.transfer.place(result, entry=True)
        if self.recursive:
            self.transfer.overwrite_beneath(source)

    def _unpack(self, places: list[Arg], members: list[Arg]) -> None:
        """The last place is the default. Among the members, `unzip` still heeds `-d`."""
        named = places[:-1]
        for member, following in zip(members, [*members[1:], ONE_WORD], strict=False):
            if not isinstance(member, str):
                named += [ONE_WORD, *places[-1:]]
            elif member.startswith("-d"):
                named.append(member[2:] or following)
        for place in named or places:
            self.transfer.fill(place)
