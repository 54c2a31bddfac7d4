"""What each role of an argument means in effects."""

import os
import re
from collections.abc import Callable

from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.awk import read_awk
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.git import GIT_ROLES, apply_git_role, in_repository
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.sed import read_sed
from reach_sandbox.effects.transfers import Transfer
from reach_sandbox.effects.usage import WRAPPER_ROLES, Behaviour
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown

_HOST = re.compile(r"(?:[a-zA-Z][\w+.-]*://)?(?:[^/@\\?#]*@)?(\[[\da-f:]+\]|[\w.-]+)(?:[:/?#]|\Z)")
_REMOTE = re.compile(r"[^/]+:")
_HARMLESS_SHELL_OPTION = re.compile(r"\+[euxvo]+|pipefail|errexit|nounset|xtrace|verbose")
_TRANSFER_ROLES = frozenset(
    ["copy", "move", "link", "destination", "new-name", "link-name", "into"]
)


class Roles:
    """Applies the roles of one command's arguments to its footprint."""

    __slots__ = ("behaviour", "deferred", "footprint", "recursive", "wrapped")

    def __init__(self, behaviour: Behaviour, footprint: Footprint) -> None:
        self.behaviour = behaviour
        self.footprint = footprint
        self.recursive = False
        self.deferred: dict[str, list[Arg]] = {}
        """Arguments, by role, that mean something only together with others."""
        self.wrapped: tuple[str, list[Arg]] | None = None
        """A wrapper's role, and the words that it applies to."""

    def apply(self, arguments: Arguments) -> None:
        behaviour = self.behaviour
        if arguments.values:
            overrides = dict(behaviour.values)
            values = [(overrides.get(f.name, f.role or "text"), v) for f, v in arguments.values]
            for role, value in sorted(values, key=lambda pair: pair[0] != "chdir"):
                self._assign(role, value)
        if bases := self.deferred.get("base"):
            # tar opens its archive first, and each later directory holds for only some operands.
            self.chdir(bases[0] if len(bases) == 1 else ONE_WORD)
        for role, target in behaviour.does:
            self._imply(role, target)
        self.recursive = behaviour.recursive
        self._operands(arguments.operands)
        if not self.deferred:
            return
        for role in sorted(GIT_ROLES.intersection(self.deferred)):
            for arg in self.deferred[role]:
                apply_git_role(role, arg, arguments, self.footprint)
        if "sed" in self.deferred:
            self._script(self.deferred["sed"], "sed", read_sed)
        if "awk" in self.deferred:
            self._script(self.deferred["awk"], "awk", read_awk)
        if not _TRANSFER_ROLES.isdisjoint(self.deferred):
            Transfer(self.footprint, behaviour).apply(self.deferred)

    def _operands(self, given: list[Arg]) -> None:
        layout = self.behaviour.operands
        if layout.first and layout.first[-1] in WRAPPER_ROLES:
            own = len(layout.first) - 1
            self.wrapped = layout.first[-1], given[own:]
            given = given[:own]
        operands: list[Arg] = []
        for operand in given:
            # Any number of words can fill more places than one.
            operands += [operand] * (2 if isinstance(operand, Unknown) and operand.many else 1)
        if self.behaviour.default and len(operands) == len(layout.first):
            operands.append(self.behaviour.default)
        for role, operand in zip(layout.roles(len(operands)), operands, strict=True):
            self._assign("edit" if role == "read" and self.behaviour.in_place else role, operand)

    def _assign(self, role: str, arg: Arg) -> None:
        if meaning := _MEANINGS.get(role):
            meaning(self, arg)
        elif role != "text":
            self.deferred.setdefault(role, []).append(arg)

    def _imply(self, role: str, target: str) -> None:
        """An entry of `does`: `?` is unknown, `REPO` the work tree, and `/**` all beneath."""
        self.recursive = target.endswith("/**")
        target = target.removesuffix("/**")
        if role == "code":
            self.footprint.code(target)
        elif target == "?":
            self._assign(role, ONE_WORD)
        elif target.startswith("REPO"):
            self._assign(role, in_repository(target.removeprefix("REPO"), self.footprint.cwd))
        else:
            self._assign(role, target)

    def _script(self, pieces: list[Arg], name: str, read: Callable[[str, Footprint], None]) -> None:
        texts = [piece for piece in pieces if isinstance(piece, str)]
        if len(texts) < len(pieces):
            self.footprint.code(f"{name} gets a script that is not known")
        else:
            read("\n".join(texts), self.footprint)

    def read(self, arg: Arg) -> None:
        if arg != "-":
            self.footprint.touch(Kind.READ, arg, self.recursive)

    def read_list(self, arg: Arg) -> None:
        self.read(arg)
        self.read(ONE_WORD)

    def write(self, arg: Arg) -> None:
        # To some programs `-` is standard output, and to others a file: assume the worse.
        self.footprint.touch(Kind.WRITE, arg, self.recursive)

    def output(self, arg: Arg) -> None:
        if arg != "-":
            self.write(arg)

    def create(self, arg: Arg) -> None:
        self.footprint.touch(Kind.WRITE, arg, self.recursive, entry=True)

    def edit(self, arg: Arg) -> None:
        self.read(arg)
        self.create(arg)
        for suffix in self.deferred.get("backup", ()):
            plain = isinstance(suffix, str) and "/" not in suffix and "*" not in suffix
            if not plain:
                self.create(ONE_WORD)
            elif isinstance(arg, str):
                self.create(f"{arg}{suffix}")

    def delete(self, arg: Arg) -> None:
        self.footprint.touch(Kind.DELETE, arg, self.recursive)
        if self.recursive and isinstance(arg, str) and arg in self.footprint.line.sweeps:
            self.footprint.touch(Kind.DELETE, self.footprint.line.sweeps[arg], recursive=True)

    def compress(self, arg: Arg) -> None:
        """The file gives way to its packed form, so nothing is lost unless that exists."""
        for suffix in self.deferred.get("suffix", [ONE_WORD])[:1]:
            both_known = isinstance(arg, str) and isinstance(suffix, str)
            self._convert(arg, f"{arg}{suffix}" if both_known else arg)

    def expand(self, arg: Arg) -> None:
        if isinstance(arg, str):
            stem, suffix = os.path.splitext(arg)
            self._convert(arg, f"{stem}.tar" if suffix.startswith(".t") else stem)
        else:
            self._convert(arg, arg)

    def _convert(self, source: Arg, result: Arg) -> None:
        if source != "-":
            self.edit(source)
            Transfer(self.footprint, self.behaviour).place(result, entry=True)

    def chdir(self, arg: Arg) -> None:
        self.footprint.cwd = self.footprint.resolve(arg)

    def host(self, arg: Arg) -> None:
        if isinstance(arg, str) and arg.startswith("file:"):
            self.footprint.code("a file: address")
        match = _HOST.match(arg) if isinstance(arg, str) else None
        self.footprint.add(Kind.NET, match[1].lower() if match else None)

    def remote_read(self, arg: Arg) -> None:
        (self.host if _may_be_remote(arg) else self.read)(arg)

    def remote_write(self, arg: Arg) -> None:
        (self.host if _may_be_remote(arg) else self.output)(arg)

    def system(self, arg: Arg) -> None:
        self.footprint.add(Kind.SYSTEM, arg if isinstance(arg, str) else None)

    def code(self, arg: Arg) -> None:
        self.footprint.code(f"hands on {arg[:60]}" if isinstance(arg, str) else "an unknown word")

    def shell_option(self, arg: Arg) -> None:
        if not (isinstance(arg, str) and _HARMLESS_SHELL_OPTION.fullmatch(arg)):
            self.footprint.code("an option that changes how the shell reads commands")

    def date_format(self, arg: Arg) -> None:
        if not (arg if isinstance(arg, str) else arg.prefix).startswith("+"):
            self.system("sets the clock")

    def upload(self, arg: Arg) -> None:
        """Text to send, or `@FILE`, as curl takes it."""
        if not isinstance(arg, str):
            self.read(ONE_WORD)
        elif arg.startswith("@"):
            self.read(arg[1:])

    def setting(self, arg: Arg) -> None:
        """An operand of the form `if=FILE` or `of=FILE`, as `dd` takes them."""
        key, known, value = (arg if isinstance(arg, str) else arg.prefix).partition("=")
        if not known or (isinstance(arg, Unknown) and arg.many):
            self.code(arg)
        elif key in ("if", "of"):
            kind = Kind.READ if key == "if" else Kind.WRITE
            self.footprint.touch(kind, value if isinstance(arg, str) else ONE_WORD)


def _may_be_remote(arg: Arg) -> bool:
    return bool(_REMOTE.match(arg)) if isinstance(arg, str) else not arg.under


_MEANINGS: dict[str, Callable[[Roles, Arg], None]] = {
    "read": Roles.read,
    "read-list": Roles.read_list,
    "write": Roles.write,
    "output": Roles.output,
    "create": Roles.create,
    "edit": Roles.edit,
    "delete": Roles.delete,
    "compress": Roles.compress,
    "expand": Roles.expand,
    "chdir": Roles.chdir,
    "host": Roles.host,
    "remote-read": Roles.remote_read,
    "remote-write": Roles.remote_write,
    "system": Roles.system,
    "code": Roles.code,
    "shell-option": Roles.shell_option,
    "date-format": Roles.date_format,
    "upload": Roles.upload,
    "setting": Roles.setting,
}
