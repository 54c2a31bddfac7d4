"""Run commands through policy, in a warm sandbox, at most once."""

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from reach_sandbox.agents.base import BaseAgent
    from reach_sandbox.api import Reach
    from reach_sandbox.errors import ReachError
    from reach_sandbox.job import Job
    from reach_sandbox.policy.model import Decision, Risk, Verdict
    from reach_sandbox.preview.review import NotApplied, Preview
    from reach_sandbox.questions import Answer, Question
    from reach_sandbox.request import Request, Retry
    from reach_sandbox.result import Result, Status

__all__ = [
    "Answer",
    "BaseAgent",
    "Decision",
    "Job",
    "NotApplied",
    "Preview",
    "Question",
    "Reach",
    "ReachError",
    "Request",
    "Result",
    "Retry",
    "Risk",
    "Status",
    "Verdict",
]

_HOMES = {
    "BaseAgent": "agents.base",
    "Decision": "policy.model",
    "Job": "job",
    "NotApplied": "preview.review",
    "Preview": "preview.review",
    "Answer": "questions",
    "Question": "questions",
    "Reach": "api",
    "ReachError": "errors",
    "Request": "request",
    "Result": "result",
    "Retry": "request",
    "Risk": "policy.model",
    "Status": "result",
    "Verdict": "policy.model",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that the command line pays only for what it needs."""
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
