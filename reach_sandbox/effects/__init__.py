"""What a command would do: its parts, and their effects on resolved paths."""

from reach_sandbox.effects.analysis import analyze
from reach_sandbox.effects.programs import Programs

__all__ = ["Programs", "analyze"]
