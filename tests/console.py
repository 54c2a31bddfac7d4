"""A real pseudo-terminal with `reach` in its foreground."""

import os
import select
import subprocess
import time

from world import REACH


class Console:
    def __init__(self, *arguments, program=REACH, stdin=None):
        self.master, slave = os.openpty()
        self.screen = ""
        self.process = subprocess.Popen(
            [program, *arguments],
            stdin=slave if stdin is None else stdin,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            # The first terminal that a session's leader opens becomes its own.
            preexec_fn=lambda: os.close(os.open(os.ttyname(1), os.O_RDWR)),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def _read(self, deadline):
        assert time.monotonic() < deadline, self.screen
        if select.select([self.master], [], [], 0.05)[0]:
            try:
                self.screen += os.read(self.master, 65536).decode(errors="replace")
            except OSError:
                return False
        return True

    def expect(self, text, times=1):
        deadline = time.monotonic() + 20
        while self.screen.count(text) < times:
            assert self._read(deadline), self.screen

    def type(self, text):
        os.write(self.master, text.encode())

    def answer(self, prompt, text, times=1):
        self.expect(prompt, times)
        self.type(f"{text}\n")

    def finish(self):
        deadline = time.monotonic() + 20
        while self._read(deadline):
            pass
        return self.process.wait(20)
