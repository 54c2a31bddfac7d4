"""The coordinator as an MCP server on standard input and output."""

import asyncio
import json
import os
import signal
from importlib import metadata
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from reach_sandbox.api import Reach
from reach_sandbox.concealing import conceal
from reach_sandbox.errors import ReachError
from reach_sandbox.integrations.elicitation import Elicitation
from reach_sandbox.llm.tools import COMMAND, Tool, Toolbox, printable
from reach_sandbox.request import Request
from reach_sandbox.runbooks.params import Param

_CHECK = Tool(
    "check", "Tell what the policy says of a command. Nothing runs.", {"command": COMMAND}
)
_READ = Tool(
    "read_output",
    "Read on in a long output, from the file that its result names.",
    {"path": Param(), "offset": Param(type="int", min=0, max=1 << 40, default=0)},
)
_FIELDS = ("id", "status", "exit_code", "verdict", "reason", "duration_s")


class McpServer:
    def __init__(self, reach: Reach) -> None:
        self._reach, self._toolbox = reach, Toolbox(reach, (_CHECK, _READ))
        self._elicitation = Elicitation(reach)

    async def serve(self) -> None:
        server: Server[Any] = Server(
            "reach",
            version=metadata.version("reach-sandbox"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._leave, 128 + number)
        try:
            async with stdio_server() as (heard, said):
                await server.run(heard, said, server.create_initialization_options())
        except* BrokenPipeError:
            self._leave(0)  # the client has left, as at the end of input
        finally:
            self._close()

    def _close(self) -> None:
        self._reach.close(stop=True)
        self._toolbox.shelf.close()

    def _leave(self, code: int) -> None:
        self._close()
        os._exit(code)  # the SDK would wait for its thread, which waits for input

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(read_only_hint=tool in (_CHECK, _READ)),
            )
            for tool in self._toolbox.tools.values()
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        toolbox, arguments = self._toolbox, call.arguments or {}
        try:
            if call.name == _READ.name:
                return _told(toolbox.shelf.page(**toolbox.values(call.name, arguments)))
            if call.name == _CHECK.name:
                return self._check(Request(toolbox.values(call.name, arguments)["command"]))
            request = toolbox.request(call.name, arguments)
            answered = await self._elicitation.answered(context, call, request)
            if not isinstance(answered, Request):
                return answered
            result = await self._reach.arun(answered)
            if result.truncated:  # copying it would hold up the other calls
                result, text = await asyncio.to_thread(toolbox.tell, call.name, result)
            else:
                result, text = toolbox.tell(call.name, result)
        except ReachError as error:
            return _told(f"error: {error}", is_error=True)
        fields = {name: getattr(result, name) for name in _FIELDS}
        # Some clients show the model nothing but the fields.
        return _told(text, {**fields, "output": text}, not result.ok)

    def _check(self, request: Request) -> types.CallToolResult:
        caller = self._reach.caller
        decision = caller.decide(request, caller.cwd)
        fields = conceal(decision.to_dict(), caller.secrets(request, decision))
        return _told(json.dumps(fields), fields)


def _told(text: str, fields: object = None, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=printable(text))],
        structured_content=json.loads(
            json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        ),
        is_error=is_error,
    )
