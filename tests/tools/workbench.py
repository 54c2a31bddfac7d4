"""A project to do real work in, inside the sandbox and outside it."""

import os
import ssl
import subprocess
import textwrap
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reach_sandbox import Reach


class Bench:
    def __init__(self, world, cleanup):
        self.world, self.cleanup = world, cleanup
        self.root, self.home, self.workspace = world.root, world.home, world.workspace
        self._reaches = {}

    def write(self, name, text, executable=False):
        path = self.world.write(name, textwrap.dedent(text).lstrip("\n"))
        if executable:
            path.chmod(0o755)
        return path

    def run(self, line, **options):
        """Under `confined`. Like a user's shell, it follows the directory and the environment."""
        place = (os.getcwd(), frozenset(os.environ.items()))
        if place not in self._reaches:
            self._reaches[place] = self.cleanup.enter_context(Reach("confined", workers=1))
        return self._reaches[place].run(line, **options)

    def inside(self, line, **options):
        result = self.run(line, **options)
        assert result.ok, f"{result.status}: {result.reason}\n{result.stdout}{result.stderr}"
        assert result.isolation != "none"
        return result.stdout

    def outside(self, line):
        return subprocess.check_output(["bash", "-c", line], text=True, stdin=subprocess.DEVNULL)

    def start(self, *argv, **options):
        process = self.cleanup.enter_context(subprocess.Popen(argv, **options))
        self.cleanup.callback(process.terminate)
        return process

    def names(self):
        return sorted(os.listdir(self.workspace))

    def make_repository(self):
        self.write("../.gitconfig", "[user]\nname = Ada\nemail = ada@example.test\n")
        self.write("lib/first", "1\n")
        self.outside("git init -qb main && git add . && git commit -qm first")


@pytest.fixture
def bench(world, monkeypatch):
    for name in os.environ.keys() - {"HOME", "REACH_STATE_DIR"}:
        if not name.startswith(("PYTEST_", "REACH_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("LANG", "C.UTF-8")
    with ExitStack() as cleanup:
        yield Bench(world, cleanup)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def server(bench):
    """Starts a server on loopback for the files in `../served`, and returns its host and port."""

    def start(certificate=None):
        handler = partial(_Quiet, directory=bench.home / "served")
        httpd = bench.cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            httpd.socket = context.wrap_socket(httpd.socket, server_side=True)
        threading.Thread(target=httpd.serve_forever, args=(0.01,)).start()
        bench.cleanup.callback(httpd.shutdown)
        return f"localhost:{httpd.server_port}"

    return start
