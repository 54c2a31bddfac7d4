from reach_sandbox import BaseAgent


class DiskAgent(BaseAgent):
    def __init__(self, path, threshold):
        self.path, self.threshold = path, threshold

    def get_state(self):
        free = self.read("free_percent", self.path).value
        return {"path": self.path, "used_percent": round(100 - free, 1)}

    def should_execute(self, state):
        return state["used_percent"] >= self.threshold

    def execute(self, state):
        self.emit("disk_low")
