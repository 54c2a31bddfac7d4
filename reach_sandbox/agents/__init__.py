"""Agents: automation that looks at the machine, decides, and then acts."""
