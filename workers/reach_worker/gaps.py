"""What a weaker host cannot enforce or offer. `reach doctor` and the tests use these names."""

from enum import Enum

from reach_worker import landlock


class Gap(Enum):
    FILE_MODES = "a job that may write a directory can change any file's mode, owner and times"
    GIT_HOOKS = "a writer can change git's hooks and config; its result then says so"
    KEEPERS_NEIGHBOURS = "code cannot add files beside or above a policy or state in its workspace"
    PROCESS_LIST = "code sees the host's processes and their command lines"
    PRIVATE_TMP = "code has only its TMPDIR: no /tmp, /dev/shm or System V IPC"
    PRIVATE_NETWORK = "code has no loopback, and a grant of named hosts is refused"
    UNIX_SOCKETS = "no job has Unix sockets, and a grant of one is refused"
    LATE_SOCKETS = "code can reach a socket that the host binds in its grant while it runs"
    ABSTRACT_SOCKETS = "a grant of a socket and the whole network opens all abstract sockets"
    SIGNAL_RACE = "each signal's target is checked first, and its number could be reused meanwhile"
    TRUNCATE = "truncate() by path fails, even where the job may write"
    BURSTS = "limits are sampled every 20 to 250 ms, and a job can overshoot in between"

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


def gaps(abi: int, namespaces: bool, cgroups: bool) -> list[Gap]:
    basic = not namespaces
    present = {
        Gap.FILE_MODES: basic,
        Gap.GIT_HOOKS: basic,
        Gap.KEEPERS_NEIGHBOURS: basic,
        Gap.PROCESS_LIST: basic,
        Gap.PRIVATE_TMP: basic,
        Gap.PRIVATE_NETWORK: basic,
        Gap.UNIX_SOCKETS: basic and abi < landlock.ABI_UNIX_SOCKETS,
        Gap.LATE_SOCKETS: namespaces and abi < landlock.ABI_UNIX_SOCKETS,
        Gap.ABSTRACT_SOCKETS: namespaces and abi < landlock.ABI_SCOPES,
        Gap.SIGNAL_RACE: basic and abi < landlock.ABI_SCOPES,
        Gap.TRUNCATE: basic and abi < landlock.ABI_TRUNCATE,
        Gap.BURSTS: not cgroups,
    }
    return [gap for gap in Gap if present[gap]]
