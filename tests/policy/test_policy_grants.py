import pytest

from reach_sandbox.errors import ReachError
from reach_sandbox.policy import find_workspace
from reach_sandbox.policy.model import Grant
from reach_sandbox.policy.paths import Trees


def test_a_reader_gets_only_the_named_paths_that_the_baseline_lacks(world):
    judge = world.judge()
    assert judge.decide("cat a /etc/passwd").grant == Grant()
    assert judge.decide("xargs cat < list").grant == Grant()
    assert judge.decide("cat ../b ../a").grant == Grant(read=(f"{world.home}/a", f"{world.home}/b"))


def test_writers_and_code_get_the_workspace_and_so_share_a_sandbox(world):
    grants = {world.judge().decide(line).grant for line in ("touch a", "rm b", "make", "xargs rm")}
    assert grants == {Grant(write=(str(world.workspace),))}


@pytest.mark.parametrize(
    ("command", "write", "create"),
    [
        ("echo > {}/old", "/old", False),
        ("echo > {}/new", "/new", True),
        ("rm {}/old", "", False),
        ("sed -i s/a/b/ {}/old", "", False),
        ("mkdir -p {}/a/b/c", "", False),
        ("find {}/cache -name x -delete", "/cache", False),
    ],
)
def test_a_change_outside_gets_the_file_or_else_its_directory(world, command, write, create):
    world.write(world.outside / "old")
    grant = world.judge().decide(command.format(world.outside)).grant
    path = f"{world.outside}{write}"
    assert grant.write == (str(world.workspace), path)
    assert grant.create == ((path,) if create else ())


def test_a_reason_says_when_a_whole_directory_is_granted(world):
    reason = world.judge().decide(f"rm {world.outside}/a").reason
    assert f"all of {world.outside} writable" in reason


def test_hooks_are_opened_only_to_a_command_that_names_them(world):
    judge = world.judge()
    hooks = f"{world.workspace}/.git/hooks"
    assert hooks in judge.baseline.guarded
    assert judge.decide("touch .git/hooks/x").grant.write == (str(world.workspace), hooks)
    assert hooks not in judge.decide("git commit -m x").grant.write
    assert world.with_rules("allow: {write: '**'}").decide("touch .git/hooks/x").verdict == "ask"


def test_the_network_comes_from_a_yes_or_a_rule_and_never_with_code_alone(world):
    assert world.judge().decide("curl https://a.example").grant.net == ("*",)
    assert world.judge("confined").decide("python3 x.py").grant.net == ()
    judge = world.with_rules("{allow: curl *, grant: {net: [a.example]}}")
    allowed = judge.decide("curl https://a.example/x")
    assert (allowed.verdict, allowed.grant) == ("allow", Grant(net=("a.example",)))
    assert judge.decide("curl https://a.example.evil.example").verdict == "ask"


def test_a_grant_is_shared_only_with_readers_and_with_parts_that_earn_it(world):
    judge = world.with_rules("{allow: curl *, grant: {net: [a.example]}}", extends="confined")
    assert judge.decide("curl https://a.example | grep x > out").verdict == "allow"
    assert judge.decide("curl https://a.example; curl https://a.example/b").verdict == "allow"
    shared = judge.decide("curl https://a.example | python3 x.py")
    assert shared.verdict == "ask"
    assert "python3 x.py" in shared.reason


def test_a_new_file_in_tmp_can_be_shared_with_code_but_tmp_itself_cannot(world, tmp_path):
    judge = world.judge("confined")
    line = "echo 1 > /tmp/no-such-file-of-ours && python3 /tmp/no-such-file-of-ours"
    assert judge.decide(line).verdict == "allow"
    assert judge.decide("mkdir /tmp/no-such-file-of-ours && make").verdict == "ask"
    assert judge.decide(f"touch {tmp_path}").verdict == "ask"


def test_variables_that_a_line_uses_are_granted_and_secret_ones_ask(world):
    world.environ |= {"COLOUR": "red", "API_TOKEN": "hunter2"}
    judge = world.judge()
    assert judge.decide("echo $COLOUR $UNSET").grant == Grant(env=("COLOUR",))
    asked = judge.decide("echo $API_TOKEN")
    assert (asked.verdict, asked.grant.secret) == ("ask", ("API_TOKEN",))
    assert "hunter2" not in asked.reason + asked.hint


def test_a_request_brings_its_own_directory_and_variables(world):
    judge = world.judge()
    assert judge.decide("touch a", cwd=str(world.outside)).verdict == "ask"
    assert judge.decide('rm -rf "$OUT"', env={"OUT": str(world.home)}).verdict == "deny"
    assert judge.decide("touch a").verdict == "allow"


@pytest.mark.parametrize(
    "command",
    [
        "rm -r ../cache",
        "rm 'odd [name]: #1'",
        "cat .env",
        "make 'a b' '*' > ../log",
        "python3 -c 'print(1)\nprint(2)'",
        "./run.sh --fast",
        "curl https://a.example | python3 x.py",
        "rm ../a && make",
        "find . -name '*.o' -delete",
        "xargs rm < list",
        "PYTHONPATH=lib python3 x.py",
        "echo $API_TOKEN",
        "touch .git/hooks/x",
        "sudo systemctl restart app",
        "git reset --hard",
    ],
)
def test_the_hint_is_a_rule_that_allows_the_command_and_not_its_neighbour(world, command):
    world.environ["API_TOKEN"] = "hunter2"
    world.write(world.workspace / "run.sh").chmod(0o755)
    hint = world.judge().decide(command).hint
    assert hint
    judge = world.judge(world.write("policy.yaml", f"extends: default\nrules:\n{hint}".encode()))
    assert judge.decide(command).verdict == "allow"
    assert judge.decide("make something-else").verdict == "ask"


def test_there_is_no_hint_where_no_allow_rule_would_help(world):
    judge = world.with_rules("ask: make")
    assert [judge.decide(line).hint for line in ("make", "rm -rf /", "ls ~/.ssh")] == ["", "", ""]


def test_the_baseline_takes_in_toolchains_and_git_settings_but_not_the_rest_of_home(world):
    home = world.home
    needed = [".pyenv/versions/3/lib/a", ".rustup/a", ".local/lib/a", ".gitconfig", ".ignored"]
    needed += ["venv/lib/a", "python/lib/python3.12/os.py", "bin/a"]
    private = ["notes", ".local/share/notes", "lib/a", ".config/app/a"]
    for name in (*needed, *private, "venv/pyvenv.cfg", "python/bin/python3"):
        world.write(home / name)
    world.write(home / ".gitconfig", "[core]\n\texcludesFile = ~/.ignored\n")
    entries = [".pyenv/shims", ".cargo/bin", ".local/bin", "venv/bin", "bin", ""]
    for entry in entries:
        (home / entry).mkdir(parents=True, exist_ok=True)
    (home / "venv/bin/python").symlink_to(home / "python/bin/python3")
    (world.workspace / "planted").symlink_to(home / ".config")
    world.environ["PATH"] = ":".join(f"{home}/{one}" for one in (*entries, "project/planted"))

    baseline = world.judge().baseline
    readable = Trees(baseline.read)
    assert [name for name in (*needed, *private) if f"{home}/{name}" in readable] == needed
    assert {f"{home}/.ssh", str(world.state)} <= set(baseline.hidden)
    assert str(world.state) in baseline.keeper


def test_git_and_code_may_write_a_repository_that_lies_above_the_workspace(world):
    top, world.workspace = world.workspace, world.workspace / "lib"
    judge = world.judge()
    assert str(top) in judge.baseline.read
    commit = judge.decide("git commit -m x")
    assert (commit.verdict, commit.grant.write) == ("allow", (f"{top}/.git", f"{top}/lib"))
    assert judge.decide("make").grant == commit.grant
    assert judge.decide("touch a").grant.write == (f"{top}/lib",)
    assert judge.decide("touch ../.git/HEAD").verdict == "ask"


def test_a_git_file_is_believed_only_if_the_repository_points_back(world):
    shared = world.workspace / ".git"
    world.workspace = world.home / "linked"
    marker = world.write(world.workspace / ".git", f"gitdir: {shared}/worktrees/linked\n")
    assert world.judge().decide("make").grant.write == (str(world.workspace),)

    world.write(shared / "worktrees/linked/gitdir", f"{marker}\n")
    judge = world.judge()
    commit = judge.decide("git commit -m x")
    assert (commit.verdict, commit.grant.write) == ("allow", (str(world.workspace), str(shared)))
    assert {str(marker), f"{shared}/hooks"} <= set(judge.baseline.guarded)
    assert judge.decide("git config a.b c").grant.write[-1] == f"{shared}/config"


def test_a_repository_of_dotfiles_does_not_open_the_home_directory(world):
    (world.workspace / ".git").rename(world.home / ".git")
    assert f"{world.home}/notes" not in Trees(world.judge().baseline.read)


def test_a_broad_directory_is_a_workspace_only_when_named(world):
    home = str(world.home)
    for broad in ("/", home, str(world.root), "/etc", "/usr/bin"):
        assert find_workspace(None, broad, home) is None
    assert find_workspace(None, str(world.workspace), home) == str(world.workspace)
    assert find_workspace("..", str(world.workspace), home) == home


def test_a_named_workspace_must_be_a_directory(world):
    world.write("file")
    for name, problem in (("gone", "does not exist"), ("file", "is not a directory")):
        with pytest.raises(ReachError, match=problem):
            find_workspace(name, str(world.root), str(world.home))


def test_a_deny_rule_in_doubt_does_not_lift_the_denial_of_a_shared_grant(world):
    rules = "[{allow: git fetch, grant: {net: a.com}}, allow: make *, deny: make deploy]"
    judge = world.judge(world.write(world.outside / "p.yaml", f"extends: readonly\nrules: {rules}"))
    assert judge.decide('make "$(cat goal)"').verdict == "ask"
    assert judge.decide('git fetch; make; make "$(cat goal)"').verdict == "deny"
