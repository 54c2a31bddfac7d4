import os
import shutil
import time
from datetime import UTC, datetime

from reach_sandbox import BaseAgent

FULL_BELOW, INCREMENTAL_BELOW = 0.3, 0.7


class PressureAgent(BaseAgent):
    def __init__(self, readings, over):
        self.readings, self.over = readings, over

    def get_state(self):
        weighted = sum(
            scale["weight"] * min(self.read(name, over=self.over).value / scale["full"], 1)
            for name, scale in self.readings.items()
        )
        weights = sum(scale["weight"] for scale in self.readings.values())
        return {"score": round(weighted / weights, 6)}


class BackupAgent(BaseAgent):
    def __init__(self, source, into, overdue_hours):
        self.source, self.into, self.overdue_hours = source, into, overdue_hours

    def get_state(self):
        score = self.get_upstream_state("pressure")["score"]
        kind = (
            "full" if score < FULL_BELOW else "incremental" if score < INCREMENTAL_BELOW else None
        )
        last = self.memory.get("history", [{}])[-1].get("file")
        if kind == "incremental" and not (last and os.path.exists(last)):
            kind = "full"  # there is nothing to add to
        return {"score": score, "kind": kind, "last": last}

    def should_execute(self, state):
        if state["kind"] is None:
            hours = (time.time() - self.memory.setdefault("since", time.time())) / 3600
            if hours > self.overdue_hours:
                self.emit("backup_overdue", {"reason": f"no backup for {hours:.0f} hours"})
        return state["kind"] is not None

    def execute(self, state):
        began = time.time()
        os.makedirs(self.into, 0o700, exist_ok=True)
        file = f"{self.into}/{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.{state['kind']}.tar"
        if state["kind"] == "incremental":
            shutil.copy(f"{state['last']}.snar", f"{file}.snar")
        self.run(["tar", "-c", "-g", f"{file}.snar", "-f", f"{file}.partial", self.source])
        self.run(["sync", f"{file}.partial", f"{file}.snar"])
        os.rename(f"{file}.partial", file)
        made = {"file": file, "seconds": time.time() - began, "bytes": os.path.getsize(file)}
        self.memory.update(since=began, history=[*self.memory.get("history", [])[-99:], made])
        return made
