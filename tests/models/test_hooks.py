"""Each client's payloads, and what its shell then does with the answer."""

import json
import os
import shlex
import subprocess

import pytest

from serving import serve
from world import REACH, wait_until

COMMON = {"session_id": "abc123", "transcript_path": "/dev/null"}
PAYLOADS = {
    "claude": {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"description": "Do it", "timeout": 120000},
        "permission_mode": "default",
        "tool_use_id": "toolu_01",
    },
    "codex": {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {},
        "permission_mode": "default",
        "turn_id": "1",
        "model": "m",
        "tool_use_id": "call_1",
    },
    "gemini": {
        "hook_event_name": "BeforeTool",
        "tool_name": "run_shell_command",
        "tool_input": {"description": "Do it"},
        "timestamp": "2027-01-01T00:00:00Z",
    },
}
each_client = pytest.mark.parametrize("client", PAYLOADS)


def payload(world, client, command, given=(), **changes):
    tool_input = {**PAYLOADS[client]["tool_input"], "command": command, **dict(given)}
    whole = {**COMMON, **PAYLOADS[client], "cwd": str(world.workspace), "tool_input": tool_input}
    return json.dumps(whole | changes)


def hook(world, client, command, *options, **changes):
    """The verdict, the tool's new input, and the whole answer."""
    done = world.reach("hook", client, *options, input=payload(world, client, command, **changes))
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    inner = answer.get("hookSpecificOutput", {})
    if client == "gemini":
        return answer["decision"], inner.get("tool_input"), answer
    return inner["permissionDecision"], inner.get("updatedInput"), inner


def shell(tool_input, cwd=None):
    """As Claude Code does it: the directory counts only after a success."""
    line = ["bash", "-c", 'eval "$0" && pwd -P', tool_input["command"]]
    return subprocess.run(line, capture_output=True, text=True, stdin=subprocess.DEVNULL, cwd=cwd)


@each_client
def test_what_is_allowed_runs_confined_with_its_own_exit_code(world, client):
    decoy = world.write("../decoy", "whole")
    world.write("job.sh", f'echo "it\'s $1"; cat {decoy}; exit 7')
    verdict, changed, _ = hook(world, client, "sh job.sh 'a  b'", "--policy", "confined")
    assert verdict == "allow" and changed.items() >= PAYLOADS[client]["tool_input"].items()
    done = shell(changed)
    assert (done.returncode, done.stdout) == (7, "it's a  b\n")
    assert world.results("log")[0]["isolation"] == "full"


@each_client
def test_a_denial_has_its_reason_and_only_claude_is_asked(world, client):
    verdict, changed, answer = hook(world, client, "cat ~/.ssh/id_rsa")
    assert (verdict, changed) == ("deny", None) and "protected" in str(answer)
    assert hook(world, client, "rm x")[0] == ("ask" if client == "claude" else "deny")
    assert hook(world, client, "echo {} > .claude/settings.local.json")[0] == "deny"


def test_a_yes_covers_what_was_shown_and_is_not_asked_where_nobody_looks(world):
    script = world.write("job.sh", "echo one")
    _, changed, _ = hook(world, "claude", "sh job.sh")
    assert shell(changed).stdout.startswith("one\n")
    script.write_text("echo two")
    assert (shell(changed).returncode, shell(changed).stdout) == (126, "")
    assert hook(world, "claude", "rm x", permission_mode="bypassPermissions")[0] == "deny"
    assert hook(world, "claude", changed["command"])[0] == "ask"


@pytest.mark.parametrize(("answer", "code"), [("approve", 0), ("reject", 126)])
def test_an_ask_can_wait_for_another_terminal(world, answer, code):
    victim = world.write("x", "")
    verdict, changed, _ = hook(world, "codex", "rm x", "--on-ask", "wait")
    waiting = world.start(*shlex.split(changed["command"])[1:])
    (asked,) = wait_until(lambda: world.results("approvals"))
    assert verdict == "allow" and victim.exists()
    world.reach(answer, asked["name"])
    assert (waiting.wait(20), victim.exists()) == (code, answer == "reject")


def test_the_projects_settings_are_kept_inside_a_wider_workspace(world):
    inner = world.write("app/f", "").parent
    for workspace in (str(world.workspace), ".."):
        for line in ("touch .claude/settings.json", "touch ../.claude/settings.json"):
            options = "--workspace", workspace
            assert hook(world, "claude", line, *options, cwd=str(inner))[0] == "deny"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("../.claude/settings.json", '{"permissions": {"deny": ["Bash(uname -s:*)"]}}'),
        (".claude/settings.local.json", '{"permissions": {"ask": ["Bash(un*e -s *)"]}}'),
        ("../.codex/rules/a.rules", 'prefix_rule(["uname", ["-s", "-v"]], "forbidden")'),
        ("../.gemini/policies/a.toml", '[[rule]]\ncommandPrefix = "uname -s"\ndecision = "deny"'),
        ("../.gemini/settings.json", '{"tools": {"exclude": ["run_shell_command(uname -s)"]}}'),
    ],
)
def test_the_clients_own_rules_still_hold(world, file, text):
    client = next(name for name in PAYLOADS if name in file)
    world.write(file, text)
    assert hook(world, client, "ls && uname '-s' | cat")[0] == ("ask" if "ask" in text else "deny")
    assert hook(world, client, "uname -sr")[0] == "allow"


def test_cd_lasts_and_never_moves_the_workspace(world, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(world.workspace))
    inner, other = world.write("a b/f", "").parent, world.write("../other/f", "").parent
    assert shell(hook(world, "claude", "cd 'a b' && ls")[1]).stdout == f"f\n{inner}\n"
    assert shell(hook(world, "claude", "cd 'a b'; ls")[1]).stdout == f"f\n{inner}\n"
    assert shell(hook(world, "claude", "(cd 'a b')")[1]).stdout == f"{world.workspace}\n"
    assert shell(hook(world, "claude", "cd gone")[1]).returncode == 1
    assert "stays" in hook(world, "claude", 'cd "$(ls)"')[2]["additionalContext"]
    assert hook(world, "claude", "touch x", cwd=str(other))[0] == "ask"
    assert shell(hook(world, "claude", "ls", cwd=str(other))[1], other).stdout == f"f\n{other}\n"
    assert hook(world, "gemini", "touch x", given={"dir_path": "../other"})[0] == "deny"
    assert hook(world, "codex", "touch x", cwd=str(other))[0] == "deny"
    assert shell(hook(world, "codex", "touch x")[1], other).returncode == 126


@each_client
def test_malformed_input_and_our_own_errors_block(world, client):
    good = payload(world, client, "ls")
    wrong = [payload(world, client, each) for each in (None, ["ls"], "", "a\0")]
    wrong += [
        payload(world, client, "ls", **each) for each in ({"cwd": 1}, {"hook_event_name": ""})
    ]
    cases = [(text, ()) for text in ("", "[]", good[:-1], "[" * 10**5, *wrong)]
    for text, options in [*cases, (good, ("--policy", "gone.yaml"))]:
        done = world.reach("hook", client, *options, input=text)
        assert (done.returncode, done.stdout) == (2, b"") and done.stderr.startswith(b"reach: ")
    other = world.reach("hook", client, input=payload(world, client, 1, tool_name="Read"))
    assert (other.returncode, other.stdout) == (0, b"")


def test_the_service_gives_the_same_answers(world):
    alone = hook(world, "claude", "echo hi")
    serve(world)
    assert hook(world, "claude", "echo hi") == alone and shell(alone[1]).stdout.startswith("hi\n")
    assert world.reach("hook", "claude", input="{").returncode == 2
    assert world.reach("hook", "claude", "--misspelt", input="{}").returncode == 2


@each_client
def test_install_keeps_the_other_settings_and_its_command_works(world, client):
    event = PAYLOADS[client]["hook_event_name"]
    theirs = {"matcher": "x", "hooks": [{"type": "command", "command": "preach hook claude"}]}
    before = {"thème": [1.5, None], "hooks": {event: [theirs], "Stop": []}}
    real = world.write("../dotfiles/s.json", "\ufeff" + json.dumps(before, indent="\t"))
    real.chmod(0o640)
    link = world.home / f".{client}" / ("hooks.json" if client == "codex" else "settings.json")
    link.parent.mkdir(), link.symlink_to(real)
    world.write("p.yaml", "extends: readonly")
    world.reach("hook", "install")
    world.reach("hook", "install", client, "--policy", "p.yaml")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640 and "\t" in real.read_text()
    kept, ours = json.loads(real.read_text())["hooks"][event]
    command = ours["hooks"][0]["command"]
    assert kept == theirs and command.startswith(REACH)
    text = payload(world, client, "touch x").encode()
    assert b"deny" in subprocess.check_output(command, shell=True, input=text, cwd="/")
    world.reach("hook", "install", "--remove")
    assert json.loads(real.read_text()) == before


@pytest.mark.parametrize("text", ["{ // mine\n}", '{"a": 1, "a": 2}', "[]", '{"hooks": []}'])
def test_install_leaves_settings_that_it_cannot_read(world, text):
    file = world.write("../.gemini/settings.json", text)
    done = world.reach("hook", "install", "gemini")
    assert done.returncode == 125 and b"by hand" in done.stderr and file.read_text() == text


def test_install_finds_geminis_moved_home_and_refuses_a_missing_workspace(world, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(world.root))
    file = world.root / ".gemini/settings.json"
    assert world.reach("hook", "install", "gemini", "--workspace", "gone").returncode == 125
    assert not file.exists()
    world.reach("hook", "install", "gemini")
    assert "hook gemini" in file.read_text()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_install_as_root_keeps_the_files_owner(world):
    os.chown(file := world.write("s.json", "{}"), 1234, 1234)
    world.reach("hook", "install", "claude", "--settings", file)
    assert "hook claude" in file.read_text() and file.stat().st_uid == 1234
