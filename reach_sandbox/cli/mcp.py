"""`reach mcp`"""

from typing import Annotated
lazy import asyncio

from reach_sandbox.cli.ambient import ambient
from reach_sandbox.cli.flags import AdapterFiles, Policy, Workspace
from reach_sandbox.cli.parameters import Option
from reach_sandbox.errors import require_extra
lazy from reach_sandbox.api import Reach
lazy from reach_sandbox.integrations.mcp_server import McpServer


def mcp(
    policy: Policy = None,
    workspace: Workspace = None,
    adapters: AdapterFiles = None,
    jobs: Annotated[int, Option("-j", "--jobs", metavar="N", min=1, help="Commands at once.")] = 8,
) -> int:
    """Serve run, check and the adapters to an MCP client, on standard input and output."""
    require_extra("mcp", "mcp")
    reach = Reach(policy, workspace, jobs, adapters=adapters or (), environ=ambient().environ)
    asyncio.run(McpServer(reach).serve())
    return 0
