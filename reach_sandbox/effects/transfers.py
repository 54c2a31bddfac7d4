"""Where `cp`, `mv` and `ln` put things, and what that overwrites."""

import os

from reach_sandbox.effects.footprint import Footprint
from reach_sandbox.effects.model import Kind
from reach_sandbox.effects.usage import Behaviour
from reach_sandbox.effects.words import ONE_WORD, Arg, Unknown


class Transfer:
    def __init__(self, footprint: Footprint, behaviour: Behaviour) -> None:
        self.footprint = footprint
        self.behaviour = behaviour

    def apply(self, by_role: dict[str, list[Arg]]) -> None:
        sources = [(way, arg) for way in ("copy", "move", "link") for arg in by_role.get(way, ())]
        if not sources and self.behaviour.operands.repeated == "link":
            # `ln TARGET` makes a link of the same name here.
            sources = [("link", arg) for arg in by_role.pop("destination", ())]
            by_role["into"] = ["."]
        for way, source in sources:
            tree = way == "move" and self._is_directory(source, follow=False)
            tree = tree or self.behaviour.recursive
            if way != "link":
                self.footprint.touch(Kind.READ, source, tree)
            if way == "move":
                self.footprint.touch(Kind.WRITE, source, tree, entry=True)
            target = self._target(source, by_role, len(sources))
            if way == "move" and _is_device(self.footprint.resolve(target, follow=False)):
                self.footprint.touch(Kind.DELETE, source, tree)
            # One that spares an existing file must find none, so none can be made ahead for it.
            opens = way == "copy" and not tree and self.behaviour.overwrites
            like = self.footprint.resolve(source) if opens else None
            if not self._back_up(target, by_role.get("backup", [])):
                self.place(target, entry=not opens, recursive=tree, like=like)
            is_link = way == "link" or (not opens and self._is_link(source))
            if is_link and (link := self.footprint.resolve(target, follow=False)):
                self.footprint.line.add_link(link)

    def place(
        self, target: Arg, entry: bool, recursive: bool = False, like: str | None = None
    ) -> None:
        """Something new arrives at the target. What was there is lost."""
        self.footprint.touch(Kind.WRITE, target, recursive, entry, like=like)
        if not self.behaviour.overwrites:
            return
        path = self.footprint.resolve(target, follow=not entry)
        if path is None:
            if not self._is_unused(target):
                self.footprint.touch(Kind.DELETE, target)
        elif os.path.isdir(path) and not os.path.islink(path):
            self.footprint.touch(Kind.DELETE, Unknown(under=(path,)))
        elif os.path.isfile(path) or (entry and os.path.lexists(path)):
            self.footprint.touch(Kind.DELETE, path)

    def fill(self, target: Arg) -> None:
        """Files arrive whose names only running would tell, as from an archive."""
        if self._is_directory(target):
            self.footprint.touch(Kind.WRITE, target, recursive=True)
            self.overwrite_beneath(target)
        else:
            self.place(target, entry=True, recursive=True)

    def overwrite_beneath(self, directory: Arg) -> None:
        path = self.footprint.resolve(directory)
        if self.behaviour.overwrites and path and os.path.isdir(path) and not _is_empty(path):
            self.footprint.touch(Kind.DELETE, Unknown(under=(path,)))

    def _back_up(self, target: Arg, suffixes: list[Arg]) -> bool:
        """Whether a file there steps aside, so that only an older backup can be lost."""
        path = self.footprint.resolve(target, follow=False) if suffixes else None
        if path is None or not (os.path.lexists(path) or self.footprint.line.has_written(path)):
            return False
        self.footprint.touch(Kind.WRITE, path, entry=True)
        for suffix in suffixes:
            self.place(f"{path}{suffix}" if is_plain_suffix(suffix) else ONE_WORD, entry=True)
        return os.path.isfile(path) and not os.path.islink(path)

    def _target(self, source: Arg, by_role: dict[str, list[Arg]], count: int) -> Arg:
        if "new-name" in by_role:
            return by_role["new-name"][-1]
        places = by_role.get("into") or by_role.get("destination") or by_role.get("link-name")
        place = places[-1] if places else ONE_WORD
        if not isinstance(place, str):
            return place
        is_directory = self._is_directory(place, follow="link-name" not in by_role)
        if "into" not in by_role and count == 1 and not is_directory:
            return place
        if self.behaviour.keeps_path:
            return f"{place}/{source}" if isinstance(source, str) else ONE_WORD
        if isinstance(source, str):
            name = os.path.basename(source.rstrip("/"))
            return f"{place}/{'.' if name == '..' else name}"
        return self.footprint.beside(f"{place}/.")

    def _is_unused(self, name: Arg) -> bool:
        """No file's name starts as this one does, as with `notes.$(date +%s)`."""
        if isinstance(name, str) or name.many or not name.under:
            return False
        parent, start = os.path.split(name.prefix)
        directory = self.footprint.resolve(parent or ".")
        if not start.strip(".") or directory is None:
            return False
        try:
            return not any(each.startswith(start) for each in os.listdir(directory))
        except OSError:
            return False

    def _is_link(self, name: Arg) -> bool:
        path = self.footprint.resolve(name, follow=False)
        return path is not None and (path in self.footprint.line.links or os.path.islink(path))

    def _is_directory(self, name: Arg, follow: bool = True) -> bool:
        path = self.footprint.resolve(name, follow)
        return path is not None and os.path.isdir(path) and not os.path.islink(path)


def is_plain_suffix(suffix: Arg) -> bool:
    """Whether a backup with this suffix stays beside its file."""
    return isinstance(suffix, str) and "/" not in suffix and "*" not in suffix


def _is_device(path: str | None) -> bool:
    return path is not None and os.path.dirname(path) == "/dev"


def _is_empty(directory: str) -> bool:
    try:
        with os.scandir(directory) as entries:
            return next(entries, None) is None
    except OSError:
        return False
