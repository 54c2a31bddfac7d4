"""Started by the coordinator as `python -m reach_worker CONTROL_FD LIFE_FD FOLDER`."""

import gc
import os
import socket
import sys

lazy from reach_worker.spawner import Spawner

# multiprocess and msgspec do without these, which would take half of a worker's start.
sys.modules.update(dill=None, typing_extensions=None)  # type: ignore[call-overload]

control, life = map(int, sys.argv[1:3])
# Every worker holds the life lock, so the coordinator counts as alive until its last job is dead.
for fd in (control, life):
    os.set_inheritable(fd, False)
spawner = Spawner(socket.socket(fileno=control), sys.argv[3])
gc.freeze()  # so that no collection in a worker copies the pages that they all share
spawner.serve()
os._exit(0)
