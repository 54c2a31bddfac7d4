"""`reach policy schema`."""

from pathlib import Path

from reach_sandbox.cli.printing import say
from reach_sandbox.policy.load import SHIPPED_DIRECTORY


def schema() -> None:
    """Print the JSON Schema of a YAML policy, for editors."""
    for line in Path(SHIPPED_DIRECTORY, "policy.schema.json").read_text("utf-8").splitlines():
        say(line)
