"""The state directory: the ledger, locks and long output."""

import os
lazy from collections.abc import Mapping

from reach_sandbox.errors import ReachError


def home_directory(environ: Mapping[str, str]) -> str:
    return os.path.realpath(environ.get("HOME") or os.path.expanduser("~"))


class State:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.root = os.path.realpath(path)
        self.spellings = (self.root, os.path.abspath(path))
        """A link on the way to it must be kept from jobs too."""
        self.ledger = f"{self.root}/ledger.db"
        self.locks = f"{self.root}/locks"
        self.reserve = f"{self.root}/reserve"
        """Room that `reach gc` frees first, since on a full disk even deleting needs some."""
        self.output = f"{self.root}/output"
        self.live = f"{self.root}/live"
        """A folder for each running coordinator."""
        self.previews = f"{self.root}/previews"
        """A folder for each preview that is not yet applied or discarded."""
        self.socket = f"{self.root}/service.sock"

    @classmethod
    def find(cls, environ: Mapping[str, str]) -> State:
        base = environ.get("XDG_STATE_HOME") or f"{home_directory(environ)}/.local/state"
        return cls(environ.get("REACH_STATE_DIR") or f"{base}/reach")

    def create(self) -> None:
        try:
            os.makedirs(self.root, 0o700, exist_ok=True)
            self._make_private()
            for folder in (self.locks, self.output, self.live, self.previews):
                os.makedirs(folder, 0o700, exist_ok=True)
        except OSError as error:
            raise ReachError(
                f"cannot use the state directory {self.root}: {error.strerror}",
                "set REACH_STATE_DIR to a directory of your own",
            ) from None

    def _make_private(self) -> None:
        status = os.stat(self.root)
        # A shared directory such as /tmp is not ours to close off, nor safe to use.
        if status.st_uid != os.geteuid() or status.st_mode & 0o1000:
            raise PermissionError(0, "it belongs to another user, or is shared")
        if status.st_mode & 0o077:
            os.chmod(self.root, 0o700)
