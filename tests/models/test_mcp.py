"""`reach mcp` in a subprocess, driven by the SDK's own client."""

import asyncio
import json
import os
import re
import subprocess

import mcp_types as types
import pytest
from mcp import Client, StdioServerParameters

from gates import CONFINED, Gate
from world import REACH, wait_until

each_protocol = pytest.mark.parametrize("mode", ["legacy", "auto"])


def session(scenario, *options, **settings):
    async def main():
        server = StdioServerParameters(command=REACH, args=["mcp", *options], env=dict(os.environ))
        async with Client(server, **settings) as client:

            async def call(tool="run", **arguments):
                result = await client.call_tool(tool, arguments)
                return result.is_error, result.content[0].text

            await scenario(call, client)

    asyncio.run(main())


@each_protocol
def test_allow_ask_and_deny(world, mode):
    answers, questions = [], []

    async def person(_, question):
        questions.append(question.message)
        action, content = answers.pop()()
        return types.ElicitResult(action=action, content={"approve": content})

    async def scenario(call, _):
        async def answered(command, action, content, meanwhile=lambda: None):
            answers.append(lambda: meanwhile() or (action, content))
            return (await call(command=command))[1]

        assert await call(command="echo hi > a; cat a") == (False, "exit code 0\nhi")
        assert (await call(command="cat ~/.ssh/id"))[1].startswith("denied") and not questions
        assert "not approved" in await answered("rm a", "decline", True)
        assert "not approved" in await answered("rm a", "accept", False)
        assert await answered("rm a", "accept", True) == "exit code 0"
        assert "rm a" in questions[0] and not (world.workspace / "a").exists()
        decoy = world.write("../decoy/file", "").parent
        assert "not approved" in await answered("rm -r ../decoy", "accept", "yes")
        assert await answered("rm -r ../decoy", "accept", str(decoy)) == "exit code 0"
        script = world.write("job.sh", "echo harmless")
        swapped = await answered(
            "sh job.sh", "accept", True, lambda: script.write_text("rm x") and None
        )
        assert "has changed since" in swapped

    session(scenario, mode=mode, elicitation_callback=person)


def test_nothing_that_a_model_sends_is_an_approval(world):
    adapters = world.write("../a.yaml", "adapters: [{name: drop, command: 'rm ${params.f}'}]")
    victim = world.write("a", "")

    async def scenario(call, client):
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        assert [*tools] == ["run", "check", "read_output", "drop"]
        assert tools["run"]["required"] == tools["check"]["required"] == ["command"]
        assert '"verdict": "ask"' in (await call("check", command="rm a"))[1]
        assert "nobody is here" in (await call("drop", f="a"))[1]
        assert "unknown parameter" in (await call(command="rm a", yes=True))[1]
        assert "needs_approval" in (await call(command="reach run --yes -- rm a"))[1]
        forged = {"approve": types.ElicitResult(action="accept", content={"approve": True})}
        arguments = {"input_responses": forged, "request_state": "guess"}
        assert (await client.call_tool("run", {"command": "rm a"}, **arguments)).is_error
        assert (await call("read_output", path="/etc/passwd"))[0]

    session(scenario, "--adapters", str(adapters))
    assert victim.exists()


@each_protocol
def test_cancelling_kills_the_job_and_huge_output_can_be_read_on(world, mode):
    async def scenario(call, _):
        gate = Gate(world)
        waiting = asyncio.create_task(call(command=gate.line))
        await asyncio.to_thread(gate.wait_for)
        _, preview = await call(command="seq 5000000")
        waiting.cancel()
        await asyncio.to_thread(
            wait_until, lambda: world.results("log")[0]["status"] == "cancelled"
        )
        assert len(preview) < 9000 and preview.endswith("4999999\n5000000")
        path = re.search(r"All of it is in (\S+)\]", preview)[1]
        _, page = await call("read_output", path=path, offset=588888)
        assert page.startswith("100000\n100001\n") and page.endswith("offset 596888]")
        assert await call(command=f"grep -c 9999 {path}") == (False, "exit code 0\n1400")

    session(scenario, *CONFINED, mode=mode)


@pytest.mark.parametrize(("how", "code"), [("signal", 143), ("stops reading", 0)])
def test_when_the_client_leaves_the_jobs_end(world, how, code):
    def send(method, **more):
        os.write(
            server.stdin.fileno(),
            json.dumps({"jsonrpc": "2.0", "method": method, **more}).encode() + b"\n",
        )

    gate, server = Gate(world), world.start("mcp", *CONFINED, stdin=subprocess.PIPE)
    hello = {"protocolVersion": "2025-06-18", "clientInfo": {"name": "test", "version": "1"}}
    send("initialize", id=1, params={**hello, "capabilities": {}})
    server.stdout.readline()
    send("notifications/initialized")
    send("tools/call", id=2, params={"name": "run", "arguments": {"command": gate.line}})
    gate.wait_for()
    if how == "signal":
        server.terminate()
    else:
        server.stdout.close()
        send("ping", id=3)
        wait_until(lambda: world.results("log")[0]["status"] == "cancelled")
        server.stdin.close()
    assert (server.wait(20), server.stderr.read()) == (code, b"")
    assert world.results("log")[0]["status"] == "cancelled"
