"""A preview changes nothing until it is applied, and then does what the command would have."""

import os
import socket
import subprocess

import pytest
from previewing import EVERYTHING, furnish, leftovers, picture

from reach_sandbox import Answer, NotApplied, Reach


@pytest.fixture
def reach(lab):
    return lab.open(lab.write("../../policy.yaml", "extends: default\nrules: [deny: touch no]"))


def kinds(preview):
    return {change.path: change.kind for change in preview.changes}


def test_applying_leaves_what_a_real_run_leaves(lab, reach):
    control = furnish(lab.root / "control")
    subprocess.run(["bash", "-c", EVERYTHING], cwd=control, check=True)
    before = picture(furnish(lab.workspace))
    preview = reach.preview(["bash"], input=EVERYTHING)
    assert preview.result.ok, preview.result
    assert picture(lab.workspace) == before
    expected = {"edited": "changed", "touched": "touched", "remade/sub/old": "deleted"}
    assert kinds(preview).items() >= {**expected, "pipe": "created"}.items()
    assert "opened" not in kinds(preview)
    for shown in ("+more\n", "moved from named", "binary, 3", "-> -rwxr-x--x", "+link to edited"):
        assert shown in preview.diff
    preview.apply(yes=True)
    assert picture(lab.workspace) == picture(control)
    assert preview.applied and not leftovers(lab.state)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_owners_are_kept_and_can_be_changed(lab, reach):
    theirs, given = lab.write("theirs", "a\n"), lab.write("given", "")
    os.chown(theirs, 1234, 1234)
    reach.preview("echo b >> theirs; chown 77:78 given").apply(yes=True)
    assert (theirs.stat().st_uid, given.stat().st_uid, given.stat().st_gid) == (1234, 77, 78)


def test_a_huge_file_is_not_shown_and_keeps_its_holes(lab, reach):
    preview = reach.preview("truncate -s 4G huge; echo end >> huge")
    assert "content not shown" in preview.diff
    preview.apply(yes=True)
    status = (lab.workspace / "huge").stat()
    assert status.st_size == (4 << 30) + 4 and status.st_blocks < 1000


def test_a_discard_removes_whatever_the_job_built(lab, reach):
    deep = "import os\nfor _ in range(1100): os.mkdir('d'); os.chdir('d')\nos.chmod('.', 0)"
    with reach.preview(["python3", "-c", deep]) as preview:
        assert len(preview.changes) == 1100 and leftovers(lab.state)
    assert not leftovers(lab.state) and not picture(lab.workspace)
    with pytest.raises(NotApplied, match="already"):
        preview.apply(yes=True)


def test_applying_needs_the_approval_that_the_command_needed(lab):
    lab.git("init")
    lab.write(".git/objects/decoy", "")
    asked = []
    with Reach(approver=lambda question: asked.append(question) or Answer.NO) as reach:
        preview = reach.preview("rm -r .git/objects")
        assert preview.result.ok and not asked
        with pytest.raises(NotApplied, match="--yes-critical"):
            preview.apply(yes=True)
        assert asked[0].risk == "critical" and (lab.workspace / ".git/objects/decoy").exists()
        preview.apply(yes_critical=True)
    assert not (lab.workspace / ".git/objects").exists()


@pytest.mark.parametrize(
    "line, reason",
    [
        ("touch ran no", "deny"),
        ("touch ran; echo x > ../outside", "beyond the workspace"),
        ("touch ran; cat .env", "reads what needs approval"),
        ("echo $API_TOKEN > ran", "secret API_TOKEN"),
        ("touch ran .git/hooks/pre-commit", "hooks"),
        ("touch ran; sudo -n true", "outside the sandbox"),
        ("ps > ran", "looks at the host"),
    ],
)
def test_what_a_view_cannot_hold_is_refused(lab, monkeypatch, request, line, reason):
    monkeypatch.setenv("API_TOKEN", "decoy-value")
    lab.write(".env", "A=decoy\n")
    preview = request.getfixturevalue("reach").preview(line)
    assert not preview.result.attempts and reason in preview.result.reason
    with pytest.raises(NotApplied, match="nothing to apply"):
        preview.apply(yes_critical=True)
    assert not leftovers(lab.state)


def test_network_and_writes_that_a_rule_grants_are_withheld(lab):
    outside = lab.write("../outside", "")
    grant = f"{{net: [any], write: [{outside}]}}"
    reach = lab.open(lab.policy(f"rules: [{{allow: probe-code, grant: {grant}}}]"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        for action in (connect, f"open('{outside}', 'w')"):
            preview = reach.preview(["probe-code"], input=action)
            assert preview.result.stdout in ("ECONNREFUSED\n", "EROFS\n")
            assert "any host" in preview.withheld and str(outside) in preview.withheld
            assert lab.attempt("code", action) == "done"


def test_the_tool_cache_of_a_preview_does_not_last(lab, reach):
    cached = 'mkdir -p "$XDG_CACHE_HOME" && cd "$XDG_CACHE_HOME" && ls && touch planted'
    assert reach.preview(["bash"], input=cached).result.ok
    assert lab.output(["bash"], input=cached, yes=True) == ""


def test_guarded_paths_stay_guarded_in_the_view(lab):
    lab.git("init")
    lab.write("keys/decoy", "secret")
    reach = lab.open(lab.policy("protected: [keys]", at="policy.yaml"))
    for path in (".git/hooks/pre-commit", ".git/config", "policy.yaml", "keys/decoy"):
        preview = reach.preview(["probe-code"], input=f"open('{path}', 'a')")
        assert preview.result.stdout in ("EROFS\n", "EACCES\n") and not preview.changes


@pytest.mark.parametrize(
    "script",
    [
        "mkdir -p .git/hooks; touch .git/hooks/pre-commit",
        "mkdir -p sub/.git; touch sub/.git/config",
        "mkdir -p other/hooks; ln -s other .git",
        "mkdir keys; touch keys/planted",
    ],
)
def test_a_guarded_path_never_arrives_by_apply(lab, script):
    preview = lab.open(lab.policy("protected: [keys]")).preview(["bash"], input=script)
    assert preview.result.ok
    with pytest.raises(NotApplied, match="no preview may"):
        preview.apply(yes_critical=True)
    assert not picture(lab.workspace)


def test_the_diff_does_not_show_what_may_not_be_read(lab, reach):
    lab.write(".env", "A=decoy\n")
    preview = reach.preview("rm .env")
    assert kinds(preview) == {".env": "deleted"} and "decoy" not in preview.diff


@pytest.mark.parametrize(
    "meanwhile",
    [
        "echo b > dir/edited; touch -r gone/old dir/edited",
        "rm dir/edited",
        "echo mine > dir/new",
        "echo mine > gone/mine",
        "mv dir ../outside; ln -s ../outside dir",
    ],
)
def test_apply_refuses_what_changed_meanwhile(lab, reach, meanwhile):
    for name in ("dir/edited", "gone/old"):
        os.utime(lab.write(name, "a\n"), (1e9, 1e9))
    preview = reach.preview("echo x >> dir/edited; touch dir/new; rm -r gone")
    subprocess.run(["bash", "-c", meanwhile], check=True)
    theirs = picture(lab.home)
    with pytest.raises(NotApplied, match="changed since"):
        preview.apply(yes=True)
    assert picture(lab.home) == theirs


def test_a_change_elsewhere_does_not_stop_an_apply(lab, reach):
    preview = reach.preview("touch new")
    lab.write("other", "")
    preview.apply()
    assert picture(lab.workspace).keys() == {"new", "other"}


def test_only_an_applied_preview_uses_its_key(lab, reach):
    line = "echo x >> log"
    reach.preview(line, key="k").discard()
    first, second = reach.preview(line, key="k"), reach.preview(line, key="k")
    first.apply()
    with pytest.raises(NotApplied):
        second.apply()
    assert reach.run(line, key="k").replayed and reach.preview(line, key="k").result.replayed
    assert (lab.workspace / "log").read_text() == "x\n"


def test_apply_refuses_a_key_that_was_used_meanwhile(lab, reach):
    line = "touch new-$RANDOM$RANDOM"
    preview = reach.preview(line, key="k")
    assert reach.run(line, key="k", yes=True).ok
    with pytest.raises(NotApplied, match="key k was used"):
        preview.apply(yes=True)


def test_the_state_directory_may_lie_in_the_workspace(lab):
    with Reach(state_dir="a,b:c") as reach:
        reach.preview("touch new").apply()
    assert (lab.workspace / "new").exists()


def test_a_host_without_namespaces_refuses(lab):
    result = lab.open(namespaces=False).preview("touch new").result
    assert result.status == "error" and "needs namespaces" in result.reason
    assert not picture(lab.workspace) and not leftovers(lab.state)
