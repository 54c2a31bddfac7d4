"""Puts one thread behind every wall that a confinement calls for."""

import os
import shutil
import tempfile
import threading
from pathlib import Path

from reach_worker import kernel, landlock, mounts, namespaces, refusals, seccomp
from reach_worker.host_sockets import visible_sockets
from reach_worker.layout import DEVICES, Layout
from reach_worker.messages import Confinement
from reach_worker.proxy import Proxy
from reach_worker.traces import Traces

_SHARED_MEMORY = "/dev/shm"
_ROOT_READER = (kernel.CAP_DAC_READ_SEARCH,)
_ROOT_WRITER = (*_ROOT_READER, kernel.CAP_CHOWN, kernel.CAP_DAC_OVERRIDE, kernel.CAP_FOWNER)


class Sandbox:
    """Mounts, Landlock, seccomp and capabilities act on a thread, so the cell itself stays free."""

    def __init__(
        self, confinement: Confinement, sealed: bool, folder: str, terminal: str | None
    ) -> None:
        self._confinement = confinement
        self._sealed, self._terminal = sealed, terminal
        self.listener: int | None = None
        """Where the programs that code starts are announced."""
        self._layout = Layout(confinement)
        self._traces = Traces()
        self._masked: dict[str, int] | None = None
        self._unshared = landlock.Rules([])
        self.proxy = Proxy(list(confinement.hosts)) if confinement.hosts else None
        if sealed:
            # A scratch directory must not cover one that the job was granted by name.
            places = ["/tmp", _SHARED_MEMORY] if confinement.code else [_SHARED_MEMORY]
            self._scratch = [path for path in places if path not in self._layout.read]
        else:
            self._scratch = [tempfile.mkdtemp(".tmp", dir=folder)]
        self.tmpdir = os.fsencode(self._scratch[0]) if self._scratch else None

    def enter(self) -> None:
        """There is no way back for the calling thread."""
        confinement, layout = self._confinement, self._layout
        rules = [(path, landlock.DEVICE) for path in DEVICES]
        rules += [(path, landlock.WRITE) for path in self._scratch]
        rules += [(path, landlock.RESOLVE_UNIX) for path in layout.sockets]
        if self._terminal:
            rules.append((self._terminal, landlock.DEVICE))
        if layout.sockets and not self._has_unix_sockets:
            raise OSError("to grant one socket takes namespaces, or Landlock ABI 9 (Linux 7.1)")
        if self._sealed:
            self._enter_namespaces()
            if confinement.code and not self._terminal:
                rules += [(path, landlock.DEVICE) for path in mounts.TERMINALS]
        else:
            self._traces.watch(self._scratch, [])
        if confinement.shared:
            self._unshared = landlock.Rules([*rules, *layout.whole_rules(layout.always_read)])
        rules += layout.whole_rules(layout.read) if self._sealed else layout.split_rules()
        root = os.geteuid() == 0
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        landlock.restrict_self(rules)
        # Root must keep its way into other users' files, or `grep -r` would silently skip them.
        kept = _ROOT_WRITER if layout.write else _ROOT_READER
        # Nobody may renice a thread that holds a capability which they lack, and later jobs would
        # inherit the launcher's settings. So it keeps a harmless one, which no job gets.
        badge = kernel.CAP_WAKE_ALARM if self._sealed else None
        kernel.keep_capabilities(kept if root else (), badge)
        situation = refusals.Situation(
            sealed=self._sealed,
            code=confinement.code,
            network=confinement.network or bool(self.proxy),
            unix_sockets=self._has_unix_sockets,
            changes_files=any(map(os.path.isdir, layout.write)),
            limits_file_size=confinement.limits_file_size,
            root=root,
            abi=landlock.abi(),
        )
        instructions = refusals.instructions(situation, threading.get_native_id())
        self.listener = seccomp.install(instructions, listen=confinement.code) or None

    @property
    def _has_unix_sockets(self) -> bool:
        return landlock.abi() >= landlock.ABI_UNIX_SOCKETS or self._hides_sockets

    @property
    def _hides_sockets(self) -> bool:
        """Where Landlock cannot close the host's sockets, the view leaves them out."""
        if not self._sealed or landlock.abi() >= landlock.ABI_UNIX_SOCKETS:
            return False
        # Abstract sockets belong to the network, and no mount hides them.
        abstract = self._confinement.network and landlock.abi() < landlock.ABI_SCOPES
        return bool(self._layout.sockets) or (self._confinement.code and not abstract)

    def narrow(self, only: list[bytes]) -> None:
        """For a thread that an entered one has started: give up the rest of what is shared."""
        named = ((os.fsdecode(path), landlock.READ) for path in only)
        landlock.restrict_self(named, self._unshared)

    def _enter_namespaces(self) -> None:
        confinement = self._confinement
        self._masked = visible_sockets(self._layout) if self._hides_sockets else None
        sockets = None if self._masked is None else list(self._masked)
        isolated = confinement.code or self.proxy or self._hides_sockets
        tables = namespaces.isolate_thread(confinement.network) if isolated else []
        size = confinement.scratch_size
        folders = mounts.build_view(self._layout, self._scratch, size, sockets, confinement.overlay)
        if confinement.code and not self._terminal:
            mounts.mount_terminals()
        if self.proxy:
            self.proxy.listen()
            if self.proxy.names and self._scratch:
                mounts.add_host_names(self.proxy.names, self._scratch[0])
        self._traces.watch(folders, tables)

    @property
    def scratch_root(self) -> Path:
        """The first scratch directory, as the cell can reach it."""
        return self._traces.path_to(self._scratch[0])

    def disarm_planted(self) -> list[str]:
        """No mount can guard a path that does not exist. Returns where those that came went."""
        if self._confinement.overlay:
            return []  # they are in the upper layer, and no apply lets them out
        moved = []
        for path in filter(os.path.lexists, self._layout.forbidden):
            moved.append(f"{path}.refused-{os.urandom(4).hex()}")
            os.rename(path, moved[-1])
        return moved

    def leave_secret(self, value: bytes) -> bytes:
        """In the scratch space, which goes with the job. Returns the path that the job sees."""
        with tempfile.NamedTemporaryFile(dir=self.scratch_root, prefix=".", delete=False) as file:
            file.write(value)
        return os.path.join(self.tmpdir or b"", os.fsencode(os.path.basename(file.name)))

    def unguarded_versions(self) -> set[tuple[str, int]]:
        """Git's hooks and config as they are now, where no mount keeps a job from them."""
        if self._sealed or not self._layout.guarded:
            return set()
        files = [
            inner for path in map(Path, self._layout.guarded) for inner in (path, *path.glob("*"))
        ]
        return {(str(each), each.lstat().st_ctime_ns) for each in files if os.path.lexists(each)}

    def is_current(self) -> bool:
        if self._masked is not None and self._masked != visible_sockets(self._layout):
            return False
        return self._layout.is_current()

    def is_used(self) -> bool:
        return self._confinement.overlay is not None or self._traces.found()

    def memory_used(self) -> int:
        return self._traces.memory_used() if self._sealed else 0

    def close(self) -> None:
        self._traces.close()
        self._unshared.close()
        if self.listener:
            os.close(self.listener)
        if self.proxy:
            self.proxy.close()
        if not self._sealed:
            shutil.rmtree(self._scratch[0], ignore_errors=True)
