"""What each role of an argument means in effects."""

import os
import re
from collections.abc import Callable

from msgspec.structs import replace

from reach_sandbox.effects import remotes
from reach_sandbox.effects.arguments import Arguments
from reach_sandbox.effects.awk import read_awk
from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.git import GIT_ROLES, apply_git_role, in_repository
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.packing import PACKING_ROLES, Packing
from reach_sandbox.effects.sed import read_sed
from reach_sandbox.effects.transfers import Transfer, is_plain_suffix
from reach_sandbox.effects.usage import WRAPPER_ROLES, Behaviour
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown

_HARMLESS_SHELL_OPTION = re.compile(r"\+[euxvo]+|pipefail|errexit|nounset|xtrace|verbose")
_PRIVATE_COLUMN = re.compile(r"\b(?:exe|environ|wchan|(?:ipc|mnt|net|pid|user|uts)ns)\b")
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
        if not PACKING_ROLES.isdisjoint(self.deferred):
            Packing(self.footprint, behaviour).apply(self.deferred)
        if "mirror" in self.deferred and arguments.operands:
            remotes.mirror(arguments.operands[:-1], arguments.operands[-1], self.footprint)
        if "phrase" in self.deferred:
            self._assign("script", _as_script(self.deferred["phrase"]))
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
            if layout.first[0] == "lock" and given[own : own + 1] in (["-c"], ["--command"]):
                self.footprint.code("hands a script to the user's shell")
                self.wrapped, self.deferred["script"] = None, given[own + 1 : own + 2]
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
        elif role == "system":
            self.footprint.add(Kind.SYSTEM, None if target == "?" else target)
        elif target == "?":
            self._assign(role, ONE_WORD)
        elif target.startswith("REPO"):
            self._assign(role, in_repository(target.removeprefix("REPO"), self.footprint.cwd))
        else:
            if target.startswith("~/"):
                target = self.footprint.line.home + target[1:]
            # An entry lists where any system keeps a program's data. Most have only some of it.
            if role != "read" or os.path.exists(target) or not os.path.isabs(target):
                self._assign(role, target)

    def _need(self, need: str) -> None:
        """For what only an operand shows, such as that `rsync` will use ssh."""
        self.behaviour = replace(self.behaviour, needs=self.behaviour.needs | {need})

    def _script(self, pieces: list[Arg], name: str, read: Callable[[str, Footprint], None]) -> None:
        texts = [piece for piece in pieces if isinstance(piece, str)]
        if len(texts) < len(pieces):
            self.footprint.code(f"{name} gets a script that is not known")
        else:
            read("\n".join(texts), self.footprint)

    def read(self, arg: Arg) -> None:
        if arg != "-":
            self.footprint.touch(Kind.READ, arg, self.recursive)

    def inspect(self, arg: Arg) -> None:
        is_here = isinstance(arg, str) and "/" not in arg.removeprefix("./")
        path = self.footprint.resolve(arg, follow=False) if is_here else None
        if path and os.path.islink(path):
            self.footprint.touch(Kind.READ, ".")
        else:
            self.read(arg)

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
        if self.behaviour.follows_links:
            arg = self.footprint.resolve(arg) or ONE_WORD
        self.read(arg)
        self.create(arg)
        for suffix in self.deferred.get("backup", ()):
            if not is_plain_suffix(suffix):
                self.create(ONE_WORD)
            elif isinstance(arg, str):
                self.create(f"{arg}{suffix}")

    def delete(self, arg: Arg) -> None:
        self.footprint.touch(Kind.DELETE, arg, self.recursive)
        if self.recursive and isinstance(arg, str) and arg in self.footprint.line.sweeps:
            self.footprint.touch(Kind.DELETE, self.footprint.line.sweeps[arg], recursive=True)

    def prefix(self, arg: Arg) -> None:
        if arg != "-":
            self.create(arg)
            self.write(self.footprint.beside(arg))

    def fill(self, arg: Arg) -> None:
        Transfer(self.footprint, self.behaviour).fill(arg)

    def lock(self, arg: Arg) -> None:
        if not (isinstance(arg, str) and arg.isdigit()):  # which is a descriptor
            self.write(arg)

    def chdir(self, arg: Arg) -> None:
        self.footprint.cwd = self.footprint.resolve(arg)

    def host(self, arg: Arg) -> None:
        remotes.contact(arg, self.footprint)

    def remote_read(self, arg: Arg) -> None:
        self._here_or_there(arg, self.read)

    def remote_write(self, arg: Arg) -> None:
        self._here_or_there(arg, self.output)

    def remote_fill(self, arg: Arg) -> None:
        self._here_or_there(arg, self.fill)

    def _here_or_there(self, arg: Arg, locally: Callable[[Arg], None]) -> None:
        if remotes.may_be_remote(arg):
            self.host(arg)
            self._need("credentials")
        if not remotes.is_remote(arg):
            locally(arg)

    def repository(self, arg: Arg) -> None:
        path = None if remotes.is_remote(arg) else self.footprint.resolve(arg)
        if path and os.path.exists(path):
            self.footprint.touch(Kind.READ, path, recursive=True)
        else:
            self.host(arg)
            self._need("network")
            self._need("credentials")

    def address(self, arg: Arg) -> None:
        """A database's host, or the directory of its socket."""
        if isinstance(arg, str) and not arg.startswith("/"):
            self.host(arg)
        else:
            self.footprint.add(Kind.NET, None)

    def system(self, arg: Arg) -> None:
        self.footprint.add(Kind.SYSTEM, arg if isinstance(arg, str) else None)
        self._need("unconfined")

    def process_view(self, arg: Arg) -> None:
        """In `ps auxe`, the `e` shows environments, which no sandbox may look at."""
        if isinstance(arg, str) and arg.isalpha() and "e" in arg:
            self._need("unconfined")

    def process_columns(self, arg: Arg) -> None:
        if isinstance(arg, str) and _PRIVATE_COLUMN.search(arg):
            self._need("unconfined")

    def code(self, arg: Arg) -> None:
        self.footprint.code(f"hands on {arg[:60]}" if isinstance(arg, str) else "an unknown word")

    def shell_option(self, arg: Arg) -> None:
        if not (isinstance(arg, str) and _HARMLESS_SHELL_OPTION.fullmatch(arg)):
            self.footprint.code("an option that changes how the shell reads commands")

    def date_format(self, arg: Arg) -> None:
        if not (arg if isinstance(arg, str) else arg.prefix).startswith("+"):
            self.system("sets the clock")

    def kernel_setting(self, arg: Arg) -> None:
        if not isinstance(arg, str) or "=" in arg:
            self.system("changes kernel settings")

    def upload(self, arg: Arg) -> None:
        for name in remotes.files_in_upload(arg):
            self.read(name)

    def form(self, arg: Arg) -> None:
        for name in remotes.files_in_form(arg):
            self.read(name)

    def setting(self, arg: Arg) -> None:
        """An operand of the form `if=FILE` or `of=FILE`, as `dd` takes them."""
        key, known, value = (arg if isinstance(arg, str) else arg.prefix).partition("=")
        if not known or (isinstance(arg, Unknown) and arg.many):
            self.code(arg)
        elif key in ("if", "of"):
            kind = Kind.READ if key == "if" else Kind.WRITE
            self.footprint.touch(kind, value if isinstance(arg, str) else ONE_WORD)


def _as_script(words: list[Arg]) -> Arg:
    """The line that `watch` and `parallel` make of their operands."""
    texts = [word if isinstance(word, str) else word.outline for word in words]
    line = " ".join(text for text in texts if not text.startswith(":::"))
    return line if all(isinstance(word, str) for word in words) else Unknown(outline=line)


_MEANINGS: dict[str, Callable[[Roles, Arg], None]] = {
    "read": Roles.read,
    "inspect": Roles.inspect,
    "read-list": Roles.read_list,
    "write": Roles.write,
    "output": Roles.output,
    "create": Roles.create,
    "edit": Roles.edit,
    "delete": Roles.delete,
    "chdir": Roles.chdir,
    "host": Roles.host,
    "remote-read": Roles.remote_read,
    "remote-write": Roles.remote_write,
    "remote-fill": Roles.remote_fill,
    "fill": Roles.fill,
    "prefix": Roles.prefix,
    "lock": Roles.lock,
    "form": Roles.form,
    "repository": Roles.repository,
    "process-view": Roles.process_view,
    "process-columns": Roles.process_columns,
    "address": Roles.address,
    "system": Roles.system,
    "code": Roles.code,
    "shell-option": Roles.shell_option,
    "date-format": Roles.date_format,
    "kernel-setting": Roles.kernel_setting,
    "upload": Roles.upload,
    "setting": Roles.setting,
}
