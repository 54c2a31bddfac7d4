"""The `app` of the examples. It logs numbered lines, and reloads on SIGHUP."""

import itertools
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


@contextmanager
def running_app(world):
    """Its process and its port."""
    program = world.home / "app"  # the name that pkill looks for
    program.symlink_to(os.path.realpath(sys.executable))
    argv = [sys.executable, __file__]
    with subprocess.Popen(argv, executable=program, stdout=subprocess.PIPE) as process:
        try:
            yield process, int(process.stdout.readline())
        finally:
            process.kill()


class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        release = self.server.release
        self.send_response(500 if (release / "broken").exists() else 200)
        self.end_headers()
        self.wfile.write(f"{release.name}\n".encode())

    def log_message(self, *_):
        pass


def main():
    signals = {signal.SIGHUP, signal.SIGTERM}
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    server = HTTPServer(("127.0.0.1", 0), Health)
    server.release = Path("current").resolve()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    Path("app.pid").write_text(f"{os.getpid()}\n")
    numbers = itertools.count()
    with open("app.log", "a", buffering=1) as log:
        log.write(f"{next(numbers)}\n")
    print(server.server_port, flush=True)
    while True:
        with open("app.log", "a", buffering=1) as log:
            while not (arrived := signal.sigtimedwait(signals, 0.002)):
                log.write(f"{next(numbers)}\n")
            if Path("slow").exists():  # like a server that finishes its requests first
                for _ in range(150):
                    log.write(f"{next(numbers)}\n")
                    threading.Event().wait(0.002)
        if arrived.si_signo == signal.SIGTERM:
            return print(next(numbers))
        if not Path("current/ignored").exists():
            server.release = Path("current").resolve()


if __name__ == "__main__":
    main()
