"""Says what the sandbox kept from a job, and how to ask for it.

The kernel does not tell us what it refused, but programs do. So their complaints are read for paths
and hosts, and each is checked: it must lie outside the grant, and be within the caller's own reach.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import psutil

from reach_sandbox.policy.model import Baseline, Grant
from reach_sandbox.result import Result
from reach_worker.hosts import Endpoint
from reach_worker.layout import DEVICES
from reach_worker.messages import Outcome
from reach_worker.paths import within_any

_TAIL = 32 << 10
_LONGEST_LINE = 1000
_MOST_LINES = 40
_MOST_HINTS = 3
_NO_NETWORK = "the sandbox has no network: ask for a host with --net HOST, or --net any"
_DNS_PORT = 53

_READ_ONLY = r"read-only file system|EROFS|resource busy|EBUSY"
_REFUSED = r"permission denied|not permitted|EACCES|EPERM|AccessDenied"
_MISSING = r"no such file|ENOENT|can't open|cannot open"
_OFFLINE = (
    r"resolve host|name resolution|name or service not known|translate host name|ENOTFOUND"
    r"|EAI_AGAIN|UnknownHost|unreachable|ENETUNREACH|connection refused|ECONNREFUSED"
    r"|(?:failed to|couldn't|could not) connect"
)
_COMPLAINT = re.compile(
    f"(?P<read_only>{_READ_ONLY})|(?P<offline>{_OFFLINE})|(?P<refused>{_REFUSED})|{_MISSING}", re.I
)
_WRITING = re.compile(r"creat|writ|touch|mkdir|remov|renam|mov|lock|chang|unlink", re.I)
_PATH = re.compile(r"""['"‘`]([^'"’`]+)['"’`]|(?<![\w:/])([\w.~+-]*/[^\s:'"’,()]+)|: ([^\s:/]+):""")  # noqa: RUF001
_NAME = r"(?P<host>[a-z0-9][\w-]*(?:\.[\w-]+)+|localhost)"
_HOSTS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"{_NAME}['\"]?(?: \([^)]*\))?,? port[ =](?P<port>\d+)",
        rf"(?:host(?:name| name)?:?|ENOTFOUND|EAI_AGAIN|Exception:|ECONNREFUSED|ENETUNREACH|to) "
        rf"['\"]?{_NAME}(?::(?P<port>\d+))?",
        rf"\w://(?:[^/@\s]*@)?{_NAME}(?::(?P<port>\d+))?",
    )
]


def explain_denials(
    result: Result, outcome: Outcome, grant: Grant, baseline: Baseline, cwd: str
) -> list[str]:
    if grant.unconfined:
        return []
    said = result.stderr_bytes[-_TAIL:] + (
        b"" if result.ok else b"\n" + result.stdout_bytes[-_TAIL:]
    )
    text = os.fsdecode(said.replace(b"\0", b" "))
    if not (outcome.refused_hosts or _COMPLAINT.search(text)):
        return []
    lines = (line[:_LONGEST_LINE] for line in reversed(text.splitlines()))
    complaints = (found for line in lines if (found := _COMPLAINT.search(line)))
    walls = _Walls(grant, baseline, cwd, sealed=result.isolation == "full")
    command = result.command if isinstance(result.command, str) else " ".join(result.command)
    hints = dict.fromkeys(_ask_for(host, "net", host) for host in outcome.refused_hosts)
    if not result.ok:
        for place in map(os.fsdecode, outcome.connections):
            with suppress(OSError, ValueError):
                hints |= dict.fromkeys(walls.explain_connection(place))
    for complaint in islice(complaints, _MOST_LINES):
        with suppress(OSError, ValueError):
            hints |= dict.fromkeys(walls.explain(complaint, command[:_LONGEST_LINE]))
    if any("--net" in hint and hint is not _NO_NETWORK for hint in hints):
        hints.pop(_NO_NETWORK, None)
    return list(hints)[:_MOST_HINTS]


class _Walls:
    def __init__(self, grant: Grant, baseline: Baseline, cwd: str, sealed: bool) -> None:
        self._grant, self._baseline, self._cwd, self._sealed = grant, baseline, cwd, sealed
        self._readable = (*baseline.read, *grant.read, *grant.write, *grant.credentials, *DEVICES)

    def explain(self, complaint: re.Match[str], command: str) -> Iterator[str]:
        line = complaint.string
        names = ("".join(groups) for groups in _PATH.findall(line))
        paths = [os.path.realpath(os.path.join(self._cwd, name)) for name in names]
        if sockets := [path for path in paths if os.path.exists(path) and Path(path).is_socket()]:
            yield from self.explain_connection(sockets[0])
            return
        if complaint.lastgroup == "offline" or (complaint.lastgroup and _host_in(line)):
            yield from self._network(_host_in(line) or _host_in(command), line)
        if complaint.lastgroup != "offline":
            for path in paths:
                yield from self._file(path, complaint)

    def explain_connection(self, place: str) -> Iterator[str]:
        if not place.startswith("/"):
            if (wanted := Endpoint.parse(place)).port not in (0, _DNS_PORT):
                yield from self._network(wanted, "")
            return
        path, granted = os.path.realpath(place), self._grant.socket + self._grant.credentials
        # The C library tries nscd for every name, and does without.
        if Path(path).is_socket() and path not in granted and "/nscd/" not in path:
            yield _ask_for(f"the socket {path}", "socket", path)

    def _network(self, wanted: Endpoint | None, line: str) -> Iterator[str]:
        if "*" in self._grant.net or (wanted and {str(wanted), wanted.host} & {*self._grant.net}):
            return
        if wanted is None:
            if "refused" not in line.lower():  # which its own server may be the cause of
                yield _NO_NETWORK
        elif not wanted.is_loopback or _is_served(wanted):
            yield _ask_for(str(wanted), "net", str(wanted))

    def _file(self, path: str, complaint: re.Match[str]) -> Iterator[str]:
        baseline, exists = self._baseline, os.path.exists(path)
        if within_any(path, self._grant.credentials):
            return
        if any(fnmatchcase(path, each) or within_any(path, [each]) for each in baseline.hidden):
            if exists:
                yield f"{path} is protected, and no rule lets a job read it"
            return
        readable = within_any(path, self._readable)
        refused = complaint.lastgroup == "refused"
        writing = readable or not exists or _WRITING.search(complaint.string.replace(path, ""))
        if complaint.lastgroup == "read_only" or (refused and writing):
            yield from self._change(path)
        elif exists and not readable and os.access(path, os.R_OK):
            yield _ask_for(f"reading {path}", "read", path)

    def _change(self, path: str) -> Iterator[str]:
        baseline, granted = self._baseline, self._grant.write
        place = next(str(each) for each in (Path(path), *Path(path).parents) if each.exists())
        guarded = [each for each in baseline.guarded if within_any(path, [each])]
        if within_any(path, baseline.keeper):
            yield f"{path} is reach's own, so no job may change it: keep reach and its policy apart"
        elif not os.access(place, os.W_OK) or within_any(path, ("/proc", "/sys", *DEVICES)):
            return
        elif guarded and guarded[0] not in granted:
            yield _ask_for(f"changing git's {guarded[0]}", "write", guarded[0])
        elif not within_any(path, granted):
            yield _ask_for(f"writing {path}", "write", place if os.path.isdir(place) else path)
        elif not self._sealed and any(within_any(kept, [place]) for kept in baseline.keeper):
            yield (
                f"without namespaces, no job can make a file in {place}, since reach's own files"
                " lie beneath it: keep reach, its policy and its state outside the workspace"
            )


def _ask_for(what: str, kind: str, value: str) -> str:
    rule = f"grant: {{{kind}: [{json.dumps(value, ensure_ascii=False)}]}}"
    return (
        f"the sandbox kept it from {what}: use --{kind} {shlex.quote(value)}, or {rule} in a rule"
    )


def _host_in(text: str) -> Endpoint | None:
    for pattern in _HOSTS:
        if found := pattern.search(text):
            return Endpoint(found["host"].lower(), int(found["port"]) if found["port"] else None)
    return None


def _is_served(wanted: Endpoint) -> bool:
    """Whether the host listens there. If not, the job would have failed outside too."""
    listening = (each for each in psutil.net_connections("tcp") if each.status == "LISTEN")
    return any(each.laddr and wanted.port in (None, each.laddr[1]) for each in listening)
