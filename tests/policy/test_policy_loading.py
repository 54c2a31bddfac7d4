import subprocess
import sys

import pytest

from reach_sandbox.errors import ReachError
from reach_sandbox.policy.load import LARGEST_FILE
from reach_sandbox.policy.model import Limits


def meaning(policy):
    return [(rule.verdict, rule.pattern, rule.subjects) for rule in policy.rules]


def test_the_source_is_the_argument_then_the_variable_then_the_users_file_then_default(world):
    assert world.load(None).name == "default"
    own = world.write(world.home / ".config/reach/policy.csv", "p, *, make, test, allow")
    assert world.load(None).name == str(own)
    world.environ["REACH_POLICY"] = "readonly"
    assert world.load(None).name == "readonly"
    assert world.load("confined").name == "confined"


def test_no_policy_is_ever_found_in_the_current_directory(world, monkeypatch):
    for name in ("default", "default.yaml", "policy.yaml", "reach/policy.yaml"):
        world.write(world.workspace / name, "rules: [{allow: '* *'}]")
    shipped = world.load("default").digest
    monkeypatch.chdir(world.workspace)
    world.environ["XDG_CONFIG_HOME"] = "."
    assert world.load(None).digest == world.load("default").digest == shipped


def test_two_policies_in_the_config_directory_are_an_error_rather_than_one_ignored(world):
    world.write(world.home / ".config/reach/policy.yaml", "extends: default")
    world.write(world.home / ".config/reach/policy.csv", "p, *, git, push, deny")
    with pytest.raises(ReachError, match="would be ignored"):
        world.load(None)


def test_a_broken_link_to_the_users_policy_does_not_fall_back_to_default(world):
    (world.home / ".config/reach").mkdir(parents=True)
    (world.home / ".config/reach/policy.yaml").symlink_to("gone.yaml")
    with pytest.raises(ReachError, match="cannot read"):
        world.load(None)


def test_the_system_policy_adds_its_denials_and_nothing_else(world):
    world.write(
        world.system_policy,
        """
        roles: {interns: [ada]}
        limits: {timeout: 1}
        rules:
          - {deny: git push, for: interns}
          - allow: make *
        """,
    )
    judge = world.with_rules("{allow: git push, grant: {net: any}}")
    assert judge.decide("git push").verdict == "deny"
    assert judge.decide("make all").verdict == "ask"
    assert judge.policy.limits == Limits()


def test_extending_adds_rules_and_replaces_only_the_settings_given(world):
    world.write(
        "team/base.yaml",
        """
        extends: default
        isolation: basic
        limits: {timeout: 10m, memory: 2G}
        rules: [{deny: git push}]
        """,
    )
    top = "extends: base.yaml\notherwise: deny\nlimits: {timeout: 5s, procs: 9}"
    policy = world.load(world.write("team/top.yaml", top))
    assert policy.limits == Limits(timeout=5, memory=2 << 30, procs=9)
    assert (policy.otherwise, policy.isolation) == ("deny", "basic")
    assert str(policy.rules[-1]) == f"{world.root}/team/base.yaml:5: deny: git push"
    assert {f"{world.root}/team/base.yaml", f"{world.home}/.config/reach"} <= set(policy.files)


def test_the_digest_follows_every_file_that_was_read(world):
    top = world.write("top.yaml", "extends: base.yaml")
    digests = set()
    for text in ("extends: default", "extends: confined", "extends: default"):
        world.write("base.yaml", text)
        digests.add(world.load(top).digest)
    assert len(digests) == 2


def test_a_cycle_of_extends_is_an_error(world):
    world.write("b.yaml", "\nextends: a.yaml")
    with pytest.raises(ReachError, match=r"b\.yaml:2: .*a\.yaml -> b\.yaml -> a\.yaml"):
        world.load(world.write("a.yaml", "extends: b.yaml"))


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("extends: default\nrule: []", 2, "did you mean rules?"),
        ("rules:\n- deny: a\nrules:\n- allow: b", 3, "duplicate key"),
        ("rules:\n- deny: a\n  deny: b", 3, "duplicate key"),
        ("rules:\n- deny: a\n  allow: b", 2, "exactly one"),
        ("rules:\n- denny: a", 2, "did you mean deny?"),
        ("rules:\n- deny:a", 2, "key: value"),
        ("rules:\n- deny:", 2, "no value"),
        ("rules:\n- deny: a\n  for: []", 3, "no value"),
        ("rules:\n- deny: curl * | sh", 2, "one simple command"),
        ("rules:\n- deny: Bash(rm:*)", 2, "one simple command"),
        ("rules:\n- deny: rm, mv", 2, "not a program"),
        ("rules:\n- deny: rm 'a", 2, "quot"),
        ("rules:\n- deny: |\n    rm\n    mv", 2, "line break"),
        ("rules:\n- deny: git push \u2013force", 2, "typographic"),
        ("rules:\n- allow: CI=1 make", 2, "env: [CI]"),
        ("rules:\n- deny: {remove: x}", 2, "unknown key"),
        ("rules:\n- deny: {delete: $HOME/x}", 2, "~/"),
        ("rules:\n- deny: {delete: worksapce}", 2, "did you mean workspace?"),
        ("rules:\n- deny: {delete: *.db}", 2, "quotes"),
        ("rules:\n- deny: {net: 'https://a.example'}", 2, "not a host"),
        ("rules:\n- deny: {net: any, new: true}", 2, "does not apply"),
        ("rules:\n- {deny: a, grant: {net: any}}", 2, "cannot grant"),
        ("rules:\n- {allow: a, grant: {write: /srv/*}}", 2, "glob"),
        ("limits:\n  memory: lots", 2, "not a size"),
        ("limits:\n  timeout: 0", 2, "more than zero"),
        ("limits:\n  procs: -1", 2, "not a count"),
        ("otherwise: allow", 1, "ask, deny"),
        ("\nextends: defualt", 2, "readonly, default, confined"),
        ("programs: nowhere", 1, "not a directory"),
        ("roles:\n  a: [b]\n  b: [a]", (2, 3), "contain each other"),
        ("roles:\n  a: [x]\n  a: [y]", 3, "duplicate role"),
        ("extends: default\n---\nrules: [{deny: a}]", 2, "single document"),
        ("a: &a [x, x]\nb: [*a, *a]", 1, "aliases"),
        ("rules: " + "[" * 100, 1, "too deeply"),
        ("extends: default\n\x07", 2, "control character"),
        (b"extends: default\n# caf\xe9", 2, "UTF-8"),
        (b"#" * (LARGEST_FILE + 1), 1, "larger than"),
        ("# nothing\n", 1, "empty"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_mistake_in_yaml_is_told_with_its_line_and_a_way_out(world, text, line, says):
    file = world.write("policy.yaml", text)
    with pytest.raises(ReachError) as caught:
        world.load(file)
    lines = line if isinstance(line, tuple) else (line,)
    assert caught.value.message.startswith(tuple(f"{file}:{one}: " for one in lines))
    assert says in str(caught.value)
    assert caught.value.hint


@pytest.mark.parametrize(
    "row",
    [
        "p, *, git, push, dney",
        "p, *, git, deny",
        "p, *, , push, deny",
        "p, *, git, push, deny, extra",
        "q, *, git, push, deny",
        "p, '*', git, push, deny",
        'p, *, git, "push, deny',
        "p, *, rm, '-rf /', deny",
        "g, ada",
    ],
)
def test_a_row_that_cannot_be_read_is_never_skipped(world, row):
    file = world.write("policy.csv", f"p, *, make, test, allow\n{row}\np, *, ls, *, allow\n")
    with pytest.raises(ReachError, match=f"^{file}:2: "):
        world.load(file)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffp, *, git, push --force, deny\r\n",
        '"p","*","git","push --force","deny"',
        "P,*,git,push --force,Deny",
        "p;*;git;push --force;deny",
        "p\t*\tgit\tpush --force\tdeny",
        'p, *, git, push --force, deny  # rewrites history, "badly"',
        "\n,,,,\n# rules\np, *, git, push --force, deny,,\r\r",
        "ptype,v0,v1,v2,v3,v4,v5\np, *, git, push --force, deny",
        "Type, Subject, Program, Arguments, Effect\np, *, git, push --force, deny",
    ],
)
def test_csv_as_people_save_it_means_the_same(world, text):
    clean = world.load(world.write("clean.csv", "p, *, git, push --force, deny\n"))
    assert meaning(world.load(world.write("saved.csv", text.encode()))) == meaning(clean)


def test_yaml_as_people_save_it_means_the_same_as_csv(world):
    text = '\ufeffExtends: "default"\r\n\r\nrules:\r\n  - Deny: "git push --force"  # no\r\n'
    rows = world.load(world.write("policy.csv", "p, *, git, push --force, deny\n"))
    assert meaning(world.load(world.write("policy.yaml", text.encode()))) == meaning(rows)


def test_the_types_can_be_imported_without_the_machinery():
    code = "import sys, reach_sandbox.policy.model; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"casbin", "reach_sandbox.policy.load", "reach_sandbox.policy.judge"} & {*loaded}
