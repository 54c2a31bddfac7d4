"""One answer about the host. An agent's process imports this too."""

from reach_sandbox.errors import ReachError


class Reading:
    def __init__(self, name: str, unit: str, time: float, value: float | None, error: str = ""):
        self.name, self.unit, self.time, self.error = name, unit, time, error
        self._value = value

    @property
    def ok(self) -> bool:
        return self._value is not None

    @property
    def value(self) -> float:
        """Raises if the reading failed, since any number could pass for a healthy one."""
        if self._value is None:
            raise ReachError(f"cannot read {self.name}: {self.error}")
        return self._value

    def __bool__(self) -> bool:
        """Or one that failed would pass in `is_healthy`."""
        return self.ok

    def to_dict(self) -> dict[str, object]:
        fields = {"name": self.name, "unit": self.unit, "time": self.time}
        return {**fields, "value": self._value, "error": self.error}

    def __repr__(self) -> str:
        return f"<{self.name}: {self.error or f'{self._value} {self.unit}'}>"
