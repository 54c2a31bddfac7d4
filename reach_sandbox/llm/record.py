"""What became of a task."""

from enum import StrEnum
from typing import Any

from msgspec import Struct, structs

from reach_sandbox.result import Result


class Ending(StrEnum):
    COMPLETED = "completed"
    GAVE_UP = "gave_up"
    MAX_TURNS = "max_turns"
    REPEATED_CALL = "repeated_call"
    REPEATED_ERROR = "repeated_error"
    MODEL_ERROR = "model_error"
    CANCELLED = "cancelled"


class Step(Struct, frozen=True):
    turn: int
    tool: str
    arguments: dict[str, Any] | None
    output: str
    """What the model was told."""
    is_error: bool
    result: Result | None = None


class AgentResult(Struct, kw_only=True):
    status: Ending = Ending.MAX_TURNS
    output: str = ""
    error: str | None = None
    steps: list[Step] = []
    turns: int = 0

    @property
    def ok(self) -> bool:
        return self.status is Ending.COMPLETED

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        steps = (
            structs.asdict(step) | {"result": step.result and step.result.to_dict()}
            for step in self.steps
        )
        return structs.asdict(self) | {"steps": list(steps)}
