"""Sorting a program's arguments into flags, their values, subcommands and operands."""

from collections.abc import Collection, Sequence

from reach_sandbox.effects.usage import Flag, Usage
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown

GENERIC = Usage({"operands": "text*"})
"""The reading for a program that we do not know."""


class Arguments:
    """One command's arguments, read the way its program would."""

    __slots__ = (
        "_pending",
        "after_dashes",
        "doubt",
        "flags",
        "operands",
        "stray",
        "subcommands",
        "usage",
        "values",
    )

    def __init__(self, usage: Usage, args: Sequence[Arg]) -> None:
        self.usage = usage
        """That of the innermost subcommand."""
        self.subcommands: list[str] = []
        self.flags: set[str] = set()
        self.values: list[tuple[Flag, Arg]] = []
        self.operands: list[Arg] = []
        self.after_dashes: Collection[Arg] = ()
        """The operands that followed `--`."""
        self.doubt: str | None = None
        """The first thing that was not understood."""
        self.stray = False
        """An unknown word stands where it could be a flag."""
        if usage.syntax in ("plain", "test"):
            self.operands += args
        elif usage.syntax == "find":
            self._read_find(args)
        else:
            self._pending = list(args)[::-1]
            if usage.syntax == "bundled":
                self._read_bundle()
            self._read()

    def _read(self) -> None:
        pending = self._pending
        while pending:
            arg = pending.pop()
            if isinstance(arg, Unknown):
                self._unknown(arg)
            elif not arg.startswith("-") or (arg == "-" and arg not in self.usage.flags):
                self._operand(arg)
            elif arg == "--":
                if not self.usage.commands:
                    self.after_dashes = frozenset(pending)
                    self._take_rest()
            elif flag := self.usage.flags.get(arg):
                self._flag(flag, None)
            elif arg[1] == "-" or (arg.find("=") > 2 and arg.partition("=")[0] in self.usage.flags):
                spelling, attached, value = arg.partition("=")
                self._long(spelling, value if attached else None)
            else:
                self._cluster(arg)

    def _unknown(self, arg: Unknown) -> None:
        spelling, attached, value = arg.prefix.partition("=")
        if attached and spelling.startswith("--") and not arg.many:
            self._long(spelling, Unknown(value))
        else:
            self.stray |= arg.may_be_flag
            self._operand(arg)

    def _operand(self, arg: Arg) -> None:
        usage = self.usage
        if usage.commands and not self.operands:
            if isinstance(arg, str) and arg in usage.commands:
                self.subcommands.append(usage.commands[arg][0])
                self.usage = usage.subcommand(arg)
                return
            if not usage.takes_operands:
                self._doubt(f"subcommand {arg}" if isinstance(arg, str) else "subcommand")
                self.usage = GENERIC
        self.operands.append(arg)
        if usage.syntax == "ordered" and self._flags_are_over():
            self._take_rest()

    def _flags_are_over(self) -> bool:
        """`ssh host -v command` still takes flags after the host; `timeout 5 ls -l` does not."""
        first = self.usage.behaviour(self.flags).operands.first
        return first[:1] != ("host",) or len(self.operands) > 1

    def _take_rest(self) -> None:
        self.operands += self._pending[::-1]
        self._pending.clear()

    def _long(self, spelling: str, value: Arg | None) -> None:
        if flag := self.usage.long_flag(spelling):
            self._flag(flag, value)
        else:
            self._unknown_flag(spelling)

    def _cluster(self, arg: str) -> None:
        flags = self.usage.flags
        if "-NUM" in flags and arg[1:].isdigit():
            self._flag(flags["-NUM"], arg[1:])
            return
        for index in range(1, len(arg)):
            flag = flags.get(f"-{arg[index]}")
            if flag is None:
                self._unknown_flag(f"-{arg[index]}")
            elif flag.role:
                self._flag(flag, arg[index + 1 :] or None)
                return
            else:
                self.flags.add(flag.name)

    def _flag(self, flag: Flag, value: Arg | None) -> None:
        self.flags.add(flag.name)
        if flag.role is None:
            return
        if value is None and not flag.optional and self._pending:
            value = self._pending.pop()
            if isinstance(value, Unknown) and value.many:
                self._pending.append(value)
                value = Unknown(under=value.under) if value.under else ONE_WORD
        if value is not None:
            self.values.append((flag, value))

    def _read_bundle(self) -> None:
        """In `tar czf NAME`, the first word is flags, and their values follow in order."""
        bundle = self._pending[-1] if self._pending else None
        if isinstance(bundle, str) and not bundle.startswith("-"):
            self._pending.pop()
            for letter in bundle:
                self._cluster(f"-{letter}")

    def _read_find(self, args: Sequence[Arg]) -> None:
        for arg in args:
            if isinstance(arg, str) and arg.startswith("-"):
                self.flags.add(arg)
            else:
                self.operands.append(arg)

    def _unknown_flag(self, spelling: str) -> None:
        self.flags.add(spelling)
        if spelling not in ("--help", "--version") or not self.usage.reader:
            self._doubt(f"flag {spelling}")

    def _doubt(self, what: str) -> None:
        self.doubt = self.doubt or f"unknown {what}"
