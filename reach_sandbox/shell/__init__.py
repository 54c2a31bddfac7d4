"""Bash, from text to a syntax tree."""

from reach_sandbox.shell.parser import parse
from reach_sandbox.shell.scanner import MAX_LENGTH, MAX_NESTING

__all__ = ["MAX_LENGTH", "MAX_NESTING", "parse"]
