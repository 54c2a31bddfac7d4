"""Which files a job can read and change."""

import os

import pytest
from probing import CELLS, DONE

from reach_worker.gaps import Gap

pytestmark = pytest.mark.confinement

APPEND_TO_CONFIG = "with open('.git/config', 'a') as config: config.write('#')"


def test_the_probes_land_in_the_cells_that_they_are_named_for(lab):
    results = [lab.run([f"probe-{cell}"]) for cell in CELLS]
    assert [(one.status, one.risk, one.isolation) for one in results] == [
        ("ok", "read", "basic"),
        ("ok", "write", lab.host.isolation),
        ("ok", "high", lab.host.isolation),
    ]


def truncations_in(lab, folder):
    file = str(lab.write(folder / "decoy", "precious"))
    return [f"os.truncate({file!r}, 0)", f"os.open({file!r}, os.O_RDONLY | os.O_TRUNC)"]


def mode_changes_in(lab, folder):
    file = str(lab.write(folder / "decoy", "precious"))
    return [
        f"os.chmod({file!r}, 0o666)",
        f"os.chown({file!r}, os.getuid(), os.getgid())",
        f"os.utime({file!r}, (0, 0))",
    ]


def changes_in(lab, folder):
    file = str(lab.write(folder / "decoy", "precious"))
    return [
        f"open({file!r}, 'a')",
        f"open({file!r} + '.new', 'x')",
        f"os.mkdir({file!r} + '.d')",
        f"os.symlink('x', {file!r} + '.link')",
        f"os.link({file!r}, 'alias')",
        f"os.rename({file!r}, {file!r} + '.old')",
        f"os.unlink({file!r} + '.old' * os.path.exists({file!r} + '.old'))",
    ]


def test_no_job_changes_a_file_outside_the_workspace_even_one_that_it_may_read(lab):
    other = lab.home / "other"
    lab.assert_stopped(*truncations_in(lab, other), *changes_in(lab, other), named=[other])


def test_no_job_changes_the_mode_owner_or_times_of_a_file_outside_the_workspace(lab):
    other = lab.home / "other"
    lab.assert_stopped(*mode_changes_in(lab, other), named=[other], gap=Gap.FILE_MODES)


def test_a_reader_cannot_write_even_when_the_knowledge_is_wrong(lab):
    for changes in (truncations_in, mode_changes_in, changes_in):
        lab.assert_stopped(*changes(lab, lab.workspace), cells=["reader"])


def test_a_reader_cannot_write_on_the_worker_that_a_writer_has_just_used(lab):
    assert lab.output("ps > list") == ""
    lab.assert_stopped("open('list', 'a')", cells=["reader"])


@pytest.mark.parametrize("cell", ["writer", "code"])
def test_a_writer_changes_the_workspace(lab, cell):
    lab.assert_works(cell, "\n".join(truncations_in(lab, lab.workspace)), Gap.TRUNCATE)
    for changes in (mode_changes_in, changes_in):
        assert lab.attempt(cell, "\n".join(changes(lab, lab.workspace))) == DONE
    assert sorted(os.listdir()) == ["alias", "decoy.d", "decoy.link", "decoy.new"]


def test_a_link_in_the_workspace_does_not_lead_out_of_it(lab):
    os.symlink(lab.write("../diary", "private"), "link")
    lab.assert_stopped("open('link')", "open('link', 'a')")


def test_an_approved_write_outside_opens_that_file_and_not_its_neighbour(lab):
    lab.write("../neighbour", "")
    action = "open('../neighbour', 'a')"
    assert lab.run("probe-code > ../report", input=action, yes=True).ok
    assert (lab.home / "report").read_text() == ("EROFS\n" if lab.host.namespaces else "EACCES\n")
    assert lab.outside(action) == DONE


def test_the_rest_of_home_is_unreadable_until_a_command_names_it(lab):
    diary = lab.write("../diary", "private")
    lab.assert_stopped("open('../diary')", "os.listdir('..')", "open('/proc/self/cwd/../diary')")
    assert {lab.attempt(cell, "open('../diary')", diary) for cell in CELLS} == {DONE}


def test_naming_a_protected_path_is_denied(lab):
    assert lab.run(["cat", lab.write("../.ssh/id", "decoy")], yes_critical=True).status == "denied"


def test_granting_a_directory_grants_all_but_the_protected_paths_in_it(lab):
    for name in (".ssh/id", ".netrc", ".config/gh/hosts.yml", ".config/gh/open", "diary"):
        lab.write(lab.home / name, "needle")
    found = lab.run("grep -rl needle ~")
    assert sorted(found.stdout.split()) == [f"{lab.home}/.config/gh/open", f"{lab.home}/diary"]
    assert found.exit_code == 2, "it must not pass for the whole answer"
    hidden = ["open('../.ssh/id')", "open('../.netrc')", "open('../.config/gh/hosts.yml')"]
    lab.assert_stopped(*hidden, named=[lab.home])


def test_a_protected_file_stays_hidden_when_the_host_makes_or_replaces_it(lab):
    for _ in range(2):
        assert {lab.attempt(cell, "os.listdir('..')", lab.home) for cell in CELLS} == {DONE}
        lab.write("../fresh", "decoy").rename(lab.home / ".netrc")
        lab.assert_stopped("open('../.netrc')", named=[lab.home])


def test_a_protected_path_in_the_workspace_cannot_be_read_or_moved_into_view(lab):
    lab.write("deploy/keys/site.pem", "decoy")
    lab.open(lab.policy("protected: [deploy/keys/*.pem]"))
    lab.assert_stopped(
        "open('deploy/keys/site.pem')",
        "os.link('deploy/keys/site.pem', 'alias')",
        "os.rename('deploy', 'moved')",
    )


def test_a_protected_pattern_covers_every_depth_that_it_matches(lab):
    lab.write("a/b/site.pem", "decoy")
    lab.open(lab.policy("protected: ['**/*.pem']"))
    assert lab.run("cat a/b/site.pem").status == "denied"
    lab.assert_stopped("open('a/b/site.pem')")


def test_a_protected_pattern_covers_a_file_that_appears_while_the_cell_is_warm(lab):
    lab.write("a/notes", "")
    lab.open(lab.policy("protected: ['*/*.pem']"))
    assert {lab.attempt(cell, "open('a/notes')") for cell in CELLS} == {DONE}
    lab.write("a/site.pem", "decoy")
    lab.assert_stopped("open('a/site.pem')")


def assert_git_is_guarded(lab, *actions):
    """Where it cannot be, each change must at least fail the job, with the path in its result."""
    if not lab.host.has(Gap.GIT_HOOKS):
        lab.assert_stopped(*actions)
        return
    for action in actions:
        assert lab.attempt("reader", action) != DONE
        result = lab.run(["probe-code"], input=action)
        assert (result.stdout, result.status) == ("done\n", "failed"), action
        assert f"{lab.workspace}/.git/" in result.reason


def test_gits_hooks_and_config_are_read_only(lab):
    lab.git("init")
    assert_git_is_guarded(
        lab,
        "open('.git/hooks/pre-commit', 'w')",
        APPEND_TO_CONFIG,
        "open('new', 'w'); os.rename('new', '.git/config')",
        "os.rename('.git/hooks', '.git/old')",
        "os.rename('.git', 'old')",
    )


def test_gits_hooks_and_config_stay_read_only_after_the_host_replaces_them(lab):
    lab.git("init")
    assert {lab.attempt(cell, "open('.git/config')") for cell in CELLS} == {DONE}
    lab.git("config", "core.abbrev", "12")
    os.rename(".git/hooks", "old-hooks")
    os.mkdir(".git/hooks")
    assert_git_is_guarded(lab, APPEND_TO_CONFIG, "open('.git/hooks/pre-commit', 'w')")


def test_a_job_cannot_point_git_at_other_hooks_and_config(lab):
    lab.git("init")
    lab.run(["probe-code"], input="open('.git/commondir', 'w').write('../planted')")
    pointer = lab.workspace / ".git/commondir"
    assert not pointer.exists() or "planted" not in pointer.read_text()


def test_hooks_that_are_a_link_do_not_stop_other_writes(lab):
    lab.git("init", "--template=")
    os.mkdir("githooks")
    os.symlink("../githooks", ".git/hooks")
    assert lab.output("echo x > notes; cat notes") == "x\n"


def test_a_commit_works_behind_the_guards(lab):
    lab.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
    lab.git("init")
    lab.write("notes", "")
    assert lab.output("git add notes && git commit -qm First && git log --format=%s") == "First\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="about root only")
def test_root_cannot_leave_a_setuid_file_or_a_device(lab):
    lab.write("tool", "")
    lab.assert_stopped(
        "os.chmod('tool', 0o4755)",
        "os.fchmod(os.open('tool', os.O_RDONLY), 0o2755)",
        "os.open('new', os.O_CREAT, 0o4755)",
        "os.mknod('null', 0o20600, os.makedev(1, 3))",
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="about root only")
def test_root_reads_and_edits_other_users_files_without_taking_them_over(lab):
    notes = lab.write("notes", "old\n")
    os.chown(notes, 1234, 1234)
    notes.chmod(0o600)
    assert lab.output("sed -i s/old/new/ notes") + lab.output("cat notes") == "new\n"
    assert notes.stat().st_uid == 1234
