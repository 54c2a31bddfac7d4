import os
from datetime import UTC, datetime

from reach_sandbox import BaseAgent


def measure(file, most_bytes):
    size = os.path.getsize(file) if os.path.exists(file) else 0
    return {"file": file, "bytes": size, "most_bytes": most_bytes}


class SizeAgent(BaseAgent):
    def get_state(self):
        return measure(**self.config)

    def should_execute(self, state):
        return state["bytes"] > state["most_bytes"]

    def execute(self, state):
        self.emit("too_large")


class RotateAgent(SizeAgent):
    def get_state(self):
        # Again, now that we hold the lock: another rotation may have come first.
        return measure(self.message.state["file"], self.message.state["most_bytes"])

    def execute(self, state):
        rotated = f"{state['file']}.{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
        self.run(["mv", "-n", "--", state["file"], rotated])
        self.emit("rotated", {"file": rotated})
