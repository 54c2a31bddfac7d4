"""Files that need seeing to once a job is dead, and what to note beforehand for that."""

import os

from reach_worker.messages import Run
from reach_worker.placeholders import Exports
from reach_worker.sandbox import Sandbox


class Aftermath:
    """Make it just before the job starts."""

    def __init__(self, run: Run, sandbox: Sandbox | None) -> None:
        self._sandbox = sandbox
        if (run.secret_files or run.export) and not (sandbox and sandbox.tmpdir):
            raise OSError("this job has no private directory to hold a secret's file")
        if sandbox:
            self._exports = Exports(run.export, sandbox.scratch_root) if run.export else None
            self._unguarded = sandbox.unguarded_versions()
            for name, value in run.secret_files.items():
                run.env[name] = sandbox.leave_secret(value)

    def tidy(self) -> str:
        """Returns what the caller must be told."""
        if self._sandbox is None:
            return ""
        try:
            planted = self._sandbox.disarm_planted()
            changed = self._unguarded ^ self._sandbox.unguarded_versions()
            if self._exports:
                self._exports.copy_out()
        except OSError as error:
            return f"cannot put its files in place: {describe(error)}"
        troubles = [f"made a file that no job may make, now {path}" for path in planted]
        if changed:
            paths = ", ".join(sorted({path for path, _ in changed}))
            troubles.append(f"git's hooks or config changed, which no mount could prevent: {paths}")
        return _sendable("; ".join(troubles))


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        name = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        return _sendable(name + error.strerror)
    return _sendable(str(error))


def _sendable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
