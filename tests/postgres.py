"""A PostgreSQL server of the test's own, which listens only on a Unix socket."""

import os
import pwd
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from world import wait_until


@contextmanager
def running_postgres():
    """The path of its socket. It trusts the user `ada`."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # which PostgreSQL refuses to be
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid}
        create = [programs / "initdb", "-NA", "trust", "-U", "ada", "db"]
        subprocess.run(create, check=True, **options)
        serve = [programs / "postgres", "-FD", "db", "-k", folder, "-h", ""]
        with subprocess.Popen(serve, **options) as server:
            try:
                probe = [programs / "pg_isready", "-qh", folder]
                wait_until(lambda: subprocess.run(probe).returncode == 0)
                yield Path(folder, ".s.PGSQL.5432")
            finally:
                server.send_signal(signal.SIGQUIT)
