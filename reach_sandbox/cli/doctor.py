"""`reach doctor`"""

import os

from reach_sandbox.cli import exits
from reach_sandbox.cli.flags import Json, Policy, Workspace
from reach_sandbox.cli.printing import say, say_json
from reach_sandbox.state import State
lazy from reach_sandbox.health import examine


def doctor(policy: Policy = None, workspace: Workspace = None, json: Json = False) -> int:
    """Try each layer of the sandbox on this host, and say what is in force."""
    findings = list(examine(policy, workspace, State.find(os.environ)))
    for finding in findings:
        if json:
            say_json(finding._asdict())
        else:
            say(f"{finding.state:<8} {finding.topic:<10} {finding.detail}")
            if finding.remedy:
                say(f"{'':<19} for more: {finding.remedy}")
    return exits.NOT_ALL_WELL if any(each.state == "broken" for each in findings) else 0
