"""Everyday git, with the user's own settings and hooks."""

import socket

import pytest

from world import wait_until


def test_a_repository_is_made_and_committed_to(bench):
    bench.write("../.gitconfig", "[include]\npath = dotfiles/git\n")
    bench.write("../dotfiles/git", "[include]\npath = me\n[init]\ntemplateDir = ~/template\n")
    bench.write("../dotfiles/me", "[user]\nname = Ada\nemail = ada@example.test\n")
    bench.write("../template/info/exclude", "*.log\n")
    for line in ("git init -q", "touch a a.log", "git add .", "git commit -qm first"):
        bench.inside(line)
    assert bench.outside("git log --format='%an %s' --name-only").split() == ["Ada", "first", "a"]
    assert bench.names() == [".git", "a", "a.log"]


def test_branches_are_made_stashed_on_merged_and_deleted(bench):
    bench.make_repository()
    lines = [
        "git switch -qc topic && echo 2 > second && git add . && git commit -qm second",
        "echo draft >> lib/first && git stash -q && git switch -q main",
        "git merge -q --no-ff --no-edit topic",
        "git stash pop -q",
        "git tag v1 && git gc -q",
        "git branch -d topic",
    ]
    for line in lines:
        bench.inside(line)
    assert bench.outside("git rev-list --count v1; git branch; git status -s; git stash list") == (
        "3\n* main\n M lib/first\n"
    )


def test_gits_settings_change_after_a_yes_and_stay_guarded(bench):
    bench.make_repository()
    for line in ("git config pull.rebase true", "git remote add origin ../remote"):
        assert bench.run(line).status == "needs_approval"
        bench.inside(line, yes=True)
    assert not bench.run(["python3", "-c", "open('.git/config', 'a')"]).ok
    assert bench.outside("git config pull.rebase; git remote") == "true\norigin\n"


@pytest.mark.parametrize("hooks", [".git/hooks", "../hooks"], ids=["own", "global"])
def test_the_users_hooks_run_and_can_stop_a_commit(bench, hooks):
    bench.make_repository()
    if hooks == "../hooks":
        bench.outside("git config --global core.hooksPath '~/hooks'")
    hook = """
        #!/bin/sh -e
        git diff --cached > "$(mktemp)"
        mkdir -p "${XDG_CACHE_HOME:-$HOME/.cache}/linter"
        ! git diff --cached | grep TODO
    """
    bench.write(f"{hooks}/pre-commit", hook, executable=True)
    bench.inside("echo 2 >> lib/first && git commit -qam second")
    stopped = bench.run("echo TODO >> lib/first && git commit -qam third")
    assert (stopped.exit_code, stopped.stderr) == (1, "+TODO\n")


def test_a_worktree_is_added_worked_in_and_removed(bench, monkeypatch):
    bench.make_repository()
    bench.inside("git worktree add -q -b near near && git -C near commit -q --allow-empty -m near")
    bench.inside("git worktree add -q -b far ../far", yes=True)
    with monkeypatch.context() as patch:
        patch.chdir(bench.home / "far")
        bench.inside("echo 2 > second && git add . && git commit -qm far")
        bench.inside("echo 3 > second && git stash -q && git merge -q --no-edit near")
        assert bench.inside("git worktree list") == bench.outside("git worktree list")
    bench.inside("git worktree remove near")
    assert bench.outside("git rev-list --count far") == "4\n"
    assert bench.names() == [".git", "lib"]


def test_git_works_from_a_subdirectory_and_asks_before_it_edits_the_rest(bench, monkeypatch):
    bench.make_repository()
    bench.write("top", "1\n")
    monkeypatch.chdir("lib")
    assert bench.inside("git status -s") == "?? ../top\n"
    bench.inside("git add -A && git commit -qm second")
    bench.write("top", "2\n")
    assert bench.run("git stash -q").status == "needs_approval"
    bench.inside("git stash -q", yes=True)
    assert (bench.workspace / "top").read_text() == "1\n"


def test_a_branch_is_pushed_to_a_granted_host(bench):
    bench.make_repository()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    bench.outside(
        f"git init -q --bare ../remote; git remote add origin git://localhost:{port}/remote"
    )
    daemon = bench.outside("git --exec-path").strip() + "/git-daemon"
    serving = ["--export-all", "--enable=receive-pack", f"--base-path={bench.home}"]
    bench.start(daemon, "--listen=127.0.0.1", f"--port={port}", *serving)
    wait_until(lambda: bench.outside(f"ss -Hltn sport = {port}"))
    bench.inside("git push -qu origin main", net=[f"localhost:{port}"], yes=True)
    assert bench.outside("git -C ../remote log --format=%s main") == "first\n"
    assert bench.outside("git status -sb") == "## main...origin/main\n"


def test_a_branch_is_pushed_to_a_granted_directory(bench):
    bench.make_repository()
    bench.outside("git init -q --bare ../remote")
    bench.inside("git push -q ../remote main", write=["../remote"], yes=True)
    assert bench.outside("git -C ../remote log --format=%s main") == "first\n"


def test_a_branch_made_from_a_remote_one_tracks_it_under_any_name(bench):
    bench.make_repository()
    bench.outside("git clone -q . ../remote; git -C ../remote branch topic")
    bench.outside("git remote add origin ../remote; git fetch -q")
    bench.inside("git switch -q topic", yes=True)
    bench.inside("git branch -m renamed", yes=True)
    assert bench.outside("git status -sb") == "## renamed...origin/topic\n"
