"""Claims about the shipped entries. The commands are judged, never run."""

import os
from pathlib import Path

import pytest

from reach_sandbox.effects import Programs, analyze
from reach_sandbox.effects.model import Kind, Part, Scene
from reach_sandbox.effects.usage import Usage


@pytest.fixture
def parts(tmp_path):
    """Reads a line in a workspace, with a stand-in on `PATH` for every known program."""
    root = tmp_path.resolve()
    for directory in ("bin", "work/empty", "work/full"):
        (root / directory).mkdir(parents=True)
    (root / "work/full/file").touch()
    (root / "bin/stub").touch(0o755)
    for name in Programs().names():
        os.link(root / "bin/stub", root / "bin" / name)
    scene = Scene(f"{root}/work", str(root), {"PATH": f"{root}/bin"}, f"{root}/work")
    return lambda line: analyze(line, scene).parts


def kinds(parts: tuple[Part, ...]) -> set[str]:
    return {effect.kind.value for part in parts for effect in part.effects} - {"read"}


def claims(table: dict[str, str]) -> list[tuple[str, str]]:
    return [(line.strip(), key) for key, lines in table.items() for line in lines.split(";")]


EFFECTS = {
    "": """pip list; pip show x; python3 -V; node --version; npm ls; go version; dpkg -l; cp --help;
        apt list --installed; rpm -qi bash; ip -br addr show; ss -ltn; mount; sysctl vm.swappiness;
        journalctl -u app -n 50; git clean -nd; git apply --check x; unzip -p a.zip x;
        tar -xOf a.tar; rsync -an --delete empty/ full/; jq -r .name a.json; docker logs app;
        git -c color.ui=never diff; git worktree list""",
    "write": """tar xf a.tar -C empty; tar xkf a.tar; unzip a.zip -d new; rsync -a full/ empty/;
        git -C .. init""",
    "write delete": "tar xf a.tar; unzip a.zip x -l; rsync -a empty/ full/; git clean -fd",
    "net": "kubectl get pods -A; helm list; aws s3 ls; redis-cli ping; pip list -o; dig x.test",
    "net system": """kubectl -n a delete pod b; kubectl cordon a; aws ec2 terminate-instances;
        gh pr merge 1; redis-cli FLUSHALL; apt-get install -y x""",
    "system": """docker rm -f a; docker volume prune; ip link set eth0 down; mount /dev/x /mnt;
        sysctl vm.swappiness=1; dpkg -l -P x; crontab -r; journalctl --vacuum-time=1d; reach gc;
        reach run ls; reach resolve 1""",
    "code": """python3; python3 x.py --version; python3 -V x.py; python3 -m pip list; make;
        PYTHONPATH=. pip list; pip --python x list; yarn --version; sqlite3 a.db .tables;
        git -c core.pager=less log; git -c alias.x=y status""",
}


@pytest.mark.parametrize(("line", "expected"), claims(EFFECTS))
def test_a_command_has_these_kinds_of_effect_beyond_reading(line, expected, parts):
    assert kinds(parts(line)) == set(expected.split())


@pytest.mark.parametrize(
    "line",
    [
        "watch -n 5 rm -rf full",
        "watch 'ls; rm -rf full'",
        "watch -x rm -rf full",
        "flock -n lock rm -rf full",
        "flock lock -c 'rm -rf full'",
        "busybox rm -rf full",
        "chrt -i 0 taskset -c 1 ionice -c3 setsid rm -rf full",
        "doas -u app rm -rf full",
        "su - app -c 'rm -rf full'",
        "runuser -u app -- rm -rf full",
        "parallel -j2 rm -rf ::: full",
        "strace -f -e trace=file rm -rf full",
        "chroot /mnt rm -rf full",
        "unshare -rm rm -rf full",
        "systemd-run --scope -p MemoryMax=1G rm -rf full",
        "script -qc 'rm -rf full' /dev/null",
        "uv run rm -rf full",
        "git rebase -x 'rm -rf full' main",
    ],
)
def test_rules_see_the_command_inside_a_wrapper(line, parts):
    inner = parts(line)[-1]
    assert (inner.program, inner.operands) == ("rm", ("full",))
    assert "--recursive" in inner.flags


@pytest.mark.parametrize(
    ("line", "expected"),
    claims({"yes": "docker ps; systemctl status a; ss -p; crontab -l; reach log; lsof -i"})
    + claims({"no": "docker --version; journalctl -k; ss -l; dpkg -l; apt show a; kubectl get a"}),
)
def test_only_what_no_sandbox_can_answer_needs_unconfined(line, expected, parts):
    assert parts(line)[0].needs_unconfined == (expected == "yes")


@pytest.mark.parametrize("field", ["-F f=@full/file", "-F 'f=<full/file;type=a/b'"])
def test_a_file_in_a_form_is_read(field, parts):
    (curl,) = parts(f"curl {field} https://example.test")
    assert [Path(each.target).name for each in curl.effects if each.kind is Kind.READ] == ["file"]


@pytest.mark.parametrize(
    ("line", "lost"),
    [
        ("rsync -a --delete empty/ full/", "full"),
        ("rsync -a --delete example.test:empty full/", "empty"),
        ("mv full /dev/null", "full"),
    ],
)
def test_losing_a_tree_is_a_recursive_delete_of_it(line, lost, parts):
    deletes = [each for each in parts(line)[0].effects if each.kind is Kind.DELETE]
    assert [Path(e.target).name for e in deletes if e.recursive and not e.partial] == [lost]


def test_du_reads_the_target_of_a_link_only_when_it_follows_it(parts, tmp_path):
    (tmp_path / "work/door").symlink_to("../bin")
    lines = ("du -s door", "du -s door/", "du -sL door")
    assert [Path(parts(line)[0].effects[0].target).name for line in lines] == ["work", "bin", "bin"]


def test_an_entry_grants_only_the_data_that_this_machine_has(tmp_path):
    home = tmp_path.resolve()
    (home / "tool.yaml").write_text("cat: {does: [read ~/data/**, read ~/absent/**]}")
    (home / "data").mkdir()
    (cat,) = analyze("cat", Scene("/w", str(home), {}, "/w"), Programs([home])).parts
    assert [(each.target, each.recursive) for each in cat.effects] == [(f"{home}/data", True)]


def test_instead_outside_a_case_is_a_mistake():
    with pytest.raises(ValueError, match="instead"):
        Usage({"instead": "yes"})


def test_what_only_an_operand_shows_is_needed_too(parts):
    assert parts("rsync -a full/ example.test:copy")[0].credentials
    assert not parts("rsync -a full/ copy")[0].credentials
    assert parts("hostname box")[0].needs_unconfined
    assert not parts("hostname")[0].needs_unconfined


def touched(part: Part, kind: Kind, root: Path) -> set[str]:
    return {os.path.relpath(e.target, root / "work") for e in part.effects if e.kind is kind}


def test_a_copy_with_its_parents_arrives_under_its_whole_path(parts, tmp_path):
    (cp,) = parts("cp --parents full/file empty")
    assert touched(cp, Kind.WRITE, tmp_path) == {"empty/full/file"}


def test_a_move_with_a_backup_loses_only_an_older_backup(parts, tmp_path):
    assert kinds(parts("mv -b new full/file")) == {"write"}
    (tmp_path / "work/full/file~").touch()
    assert touched(parts("mv -b new full/file")[0], Kind.DELETE, tmp_path) == {"full/file~"}


def test_an_edit_that_follows_links_writes_the_file_behind_them(parts, tmp_path):
    (tmp_path / "work/door").symlink_to("../bin/stub")
    (sed,) = parts("sed -i --follow-symlinks d door")
    assert touched(sed, Kind.WRITE, tmp_path) == {"../bin/stub"}


PATCHES = {
    "edits": "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n",
    "creates": "--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+a\n",
    "removes": "--- a/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n",
}
APPLYING = {
    "write": "git apply edits creates; patch -p1 < edits; patch -i creates; git apply -R edits",
    "write delete": """git apply edits removes; patch -p1 < removes; patch x removes;
        git apply -R creates; cat edits | patch; git diff > edits && git apply edits""",
    "": "git apply --check removes; patch --dry-run -i removes",
}


@pytest.mark.parametrize(("line", "expected"), claims(APPLYING))
def test_a_patch_is_a_delete_if_it_may_remove_a_file(line, expected, parts, tmp_path):
    for name, text in PATCHES.items():
        (tmp_path / "work" / name).write_text(text)
    assert kinds(parts(line)) == set(expected.split())


@pytest.mark.parametrize("finder", ["which make", "command -v make", "realpath ../bin/make"])
def test_a_file_that_a_substitution_locates_is_named(finder, parts, tmp_path):
    reader = parts(f"file $({finder})")[-1]
    assert [each.target for each in reader.effects] == [f"{tmp_path.resolve()}/bin/make"]


SUBSTITUTIONS = {
    "": """git diff $(git merge-base a b); git log "$(git describe --tags)"..HEAD;
        git rev-list -3 HEAD | head -1 | xargs git show""",
    "code": """git diff $(git log --format=%s); git diff $(git merge-base a b)*;
        git diff "$(git merge-base a b)"--output=x; git diff $(git rev-parse -- --output=x);
        git diff $(git rev-parse "a --output=x"); file $(command -v cd)""",
}


@pytest.mark.parametrize(("line", "expected"), claims(SUBSTITUTIONS))
def test_only_output_that_cannot_be_a_flag_passes_for_an_operand(line, expected, parts):
    assert kinds(parts(line)) == set(expected.split())


@pytest.mark.parametrize("lister", ["git ls-files", "git grep -l a", "rg -l a", "grep -rl a"])
def test_names_from_here_are_trusted_unless_one_looks_like_a_flag(lister, parts, tmp_path):
    line = f"{lister} | xargs sed -i s/a/b/"
    assert kinds(parts(line)) == {"write"}
    (tmp_path / "work/-fscript").touch()
    assert "code" in kinds(parts(line))


@pytest.mark.parametrize(
    ("line", "expected"),
    claims({"yes": "grep -R x full; find -L full; du -L full; tar chf a full; cp -rL full new"})
    + claims({"no": "grep -r x full; find full; du full; tar cf a full; zip -ry a full"}),
)
def test_a_walk_that_follows_links_reads_where_they_lead(line, expected, parts, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/back").symlink_to("../work/full")
    (tmp_path / "work/full/door").symlink_to("../../data")
    assert ("../data" in touched(parts(line)[0], Kind.READ, tmp_path)) == (expected == "yes")


@pytest.mark.parametrize(
    ("line", "expected"),
    claims({"yes": "ps auxe; ps -o pid,exe; readlink /proc/1/cwd; tr -d x < /proc/1/environ"})
    + claims({"no": "ps aux; ps -eo user,comm; ps axo user; cat /proc/1/status"}),
)
def test_looking_inside_another_process_needs_unconfined(line, expected, parts):
    assert parts(line)[0].needs_unconfined == (expected == "yes")


UPSTREAMS = {
    "yes": """git switch theirs; git checkout packed; git checkout -b x origin/both; git push -u a;
        git branch x origin/packed; git worktree add -b x new origin/both; git branch -m a b;
        git branch -d both""",
    "no": """git switch both; git switch -c x; git checkout origin/both; git branch x both;
        git switch -c x --no-track origin/both; git branch --contains origin/both;
        git branch -d x""",
}


@pytest.mark.parametrize(("line", "expected"), claims(UPSTREAMS))
def test_changing_a_branchs_upstream_writes_gits_config(line, expected, parts, tmp_path):
    git = tmp_path / "work/.git"
    for ref in ("heads/both", "remotes/origin/both", "remotes/origin/theirs"):
        (git / "refs" / ref).parent.mkdir(parents=True, exist_ok=True)
        (git / "refs" / ref).touch()
    (git / "packed-refs").write_text("0123 refs/remotes/origin/packed\n")
    (git / "config").write_text('[remote "origin"]\n[branch "both"]\n')
    assert (".git/config" in touched(parts(line)[0], Kind.WRITE, tmp_path)) == (expected == "yes")


def test_cloning_a_directory_needs_no_network(parts):
    assert kinds(parts("git clone full new")) == {"write"}
    assert kinds(parts("git clone https://example.test/a new")) == {"write", "net"}


def test_flags_from_the_callers_environment_make_a_program_code():
    analysis = analyze("tar tf a", Scene("/w", "/h", {"TAR_OPTIONS": "-v"}, "/w"))
    assert (kinds(analysis.parts), analysis.variables) == ({"code"}, ("TAR_OPTIONS",))
