"""Run commands through policy, in a warm sandbox, at most once."""

lazy from reach_sandbox.adapters.adapter import AdapterResult, CommandAdapter
lazy from reach_sandbox.agents.base import BaseAgent
lazy from reach_sandbox.api import Reach
lazy from reach_sandbox.errors import ReachError
lazy from reach_sandbox.job import Job
lazy from reach_sandbox.llm.agent import Agent
lazy from reach_sandbox.llm.models import AnthropicModel, OpenAIModel
lazy from reach_sandbox.llm.record import AgentResult
lazy from reach_sandbox.policy.model import Decision, Grant, Risk, Verdict
lazy from reach_sandbox.preview.review import NotApplied, Preview
lazy from reach_sandbox.questions import Answer, Question
lazy from reach_sandbox.request import Request, Retry
lazy from reach_sandbox.result import Result, Status

__all__ = [
    "AdapterResult",
    "Agent",
    "AgentResult",
    "Answer",
    "AnthropicModel",
    "BaseAgent",
    "CommandAdapter",
    "Decision",
    "Grant",
    "Job",
    "NotApplied",
    "OpenAIModel",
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
