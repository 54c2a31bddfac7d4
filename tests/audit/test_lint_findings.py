"""Each mistake gets its code, on its line, with an example that the judge bears out."""

import os
import re
from pathlib import Path

import pytest

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.lint import CODES, lint_policy
from reach_sandbox.errors import ReachError
from world import json_lines

DOCS = Path(__file__).parents[2] / "docs"
OUT = "grant: {unconfined: true}"


def rules(*entries, more=""):
    """The first entry is on line 3."""
    return "extends: default\nrules:\n" + "".join(f"  - {one}\n" for one in entries) + more


@pytest.fixture
def lint(world):
    def of(text, name="policy.yaml", **options):
        return lint_policy(Auditor(None, os.environ), str(world.write(name, text)), **options)

    return of


def places(report):
    return [(one.origin.line, one.code) for one in report.findings]


@pytest.mark.parametrize("name", ["default", "confined", "readonly"])
def test_a_shipped_policy_is_clean(world, name):
    assert lint_policy(Auditor(None, os.environ), name).findings == ()


@pytest.mark.parametrize(
    ("entries", "code", "example", "verdict"),
    [
        ([f"{{allow: python3 *, {OUT}}}"], "unconfined-code", "python3 anything", "allow"),
        ([f"{{allow: sudo bash *, {OUT}}}"], "unconfined-code", "sudo bash anything", "allow"),
        ([f"{{allow: {{code: any}}, {OUT}}}"], "unconfined-code", "python3 script.py", "allow"),
        (
            [f"{{allow: docker run *, {OUT}}}"],
            *("unconfined-code", "docker run --privileged anything", "allow"),
        ),
        ([f"{{allow: make up, {OUT}}}"], "unconfined-workspace-code", "make up", "allow"),
        ([f"{{allow: cp *, {OUT}}}"], "writable-startup-file", "cp anything ~/.bashrc", "allow"),
        (
            [f"{{allow: find *, {OUT}}}"],
            *("writable-startup-file", "find . -fprint ~/.bashrc", "allow"),
        ),
        (
            ["allow: {write: /etc/cron.d}"],
            *("writable-startup-file", "echo anything >> /etc/cron.d/anything", "allow"),
        ),
        (
            ["allow: {write: /usr/local/bin}"],
            *("writable-path", "echo anything >> /usr/local/bin/anything", "allow"),
        ),
        (
            ["{allow: curl *, grant: {net: any, secret: TOKEN}}"],
            *("secret-with-open-network", "curl https://example/", "allow"),
        ),
        (
            ["allow: {net: any}", "{allow: curl *, grant: {secret: TOKEN}}"],
            *("secret-with-open-network", "curl https://anyone.example/", "allow"),
        ),
        (
            ["{allow: node *, grant: {socket: /run/docker.sock}}"],
            *("control-socket", "node anything", "allow"),
        ),
        (["allow: make test"] * 2, "duplicate-rule", "make test", "allow"),
        (["deny: git push --force", "deny: git push -f"], "duplicate-rule", "git push -f", "deny"),
        (["allow: make *", "allow: make test"], "shadowed-rule", "make test", "allow"),
        (["deny: {read: a}", "deny: {read: a/b}"], "shadowed-rule", "cat a/b", "deny"),
        (["deny: make up", "allow: make up *"], "unreachable-rule", "make up", "deny"),
        (["deny: make", "ask: make up"], "unreachable-rule", "make up", "deny"),
        (["allow: {read: ~/.ssh/id}"], "unreachable-rule", "cat ~/.ssh/id", "deny"),
        (["{deny: {read: a/b}, except: {read: a}}"], "unreachable-rule", "cat a/b", "allow"),
        (["deny: gti log"], "unknown-program", "git log", "allow"),
        (["deny: git comit"], "unknown-subcommand", "git commit", "allow"),
        (["deny: git reset --hrad"], "unknown-flag", "git reset --hard", "ask"),
        (["allow: git push *"], "missing-grant", "git push example", "ask"),
    ],
)
def test_a_mistake_is_found_on_its_line_with_an_example(lint, entries, code, example, verdict):
    report = lint(rules(*entries))
    found = [(one.origin.line, one.code, one.example, one.after) for one in report.findings]
    assert found == [(2 + len(entries), code, example, verdict)]
    assert report.findings[0].suggestion


@pytest.mark.parametrize(
    "entries",
    [
        ["allow: python3 *", "allow: {delete: build/**}", 'allow: {write: "**"}'],
        [f"{{allow: systemctl restart app.service, {OUT}}}"],
        [f"{{allow: python3 /opt/tool.py *, {OUT}}}"],
        [f"{{allow: python3 *, {OUT}}}", "ask: python3"],
        ["{allow: {write: /usr/local}, except: {write: /usr/local/bin}}"],
        ['{allow: curl *, grant: {net: "*.example.com", secret: TOKEN}}'],
        ["{allow: make *, for: root}", "allow: make test"],
        ["allow: make *", "{allow: make up, grant: {net: example.com}}"],
        ["{allow: make *, except: make up}", "allow: make up"],
        ["deny: git push --force", "{allow: git push *, grant: {net: example.com}}"],
        ["{deny: git push, except: git push}"],
        ["deny: [rm -rf, head -5, git commit -m -wip, git -C sub clean, pnpm publish]"],
    ],
)
def test_a_sound_policy_is_clean(lint, entries):
    assert lint(rules(*entries)).findings == ()


def test_a_name_that_is_like_no_other_is_only_noted_and_only_once(lint):
    report = lint(rules("allow: frobnicate a", "allow: frobnicate b"), strict=True)
    assert places(report) == [(3, "unknown-program")]
    assert report.passed


def test_a_misspelt_role_is_both_undefined_and_unused(lint):
    roles = "roles:\n  deployers: [leads]\n  leads: [ann]\n"
    assert not lint(rules("{deny: make up, for: deployers}", more=roles)).findings
    report = lint(rules("{deny: make up, for: deployer}", more=roles))
    assert places(report) == [(3, "undefined-role"), (5, "unused-role"), (6, "unused-role")]
    assert report.findings[0].suggestion == "did you mean deployers?"


def test_an_example_is_judged_for_a_member_of_the_role(lint):
    report = lint(rules(f"{{allow: bash *, {OUT}, for: ops}}", more="roles: {ops: [ann]}"))
    assert [(one.subject, one.after) for one in report.findings] == [("ann", "allow")]


def test_a_base_is_not_at_fault_for_what_extends_it(world, lint):
    world.write("base.yaml", rules("allow: make test", "allow: make up"))
    assert not lint("extends: base.yaml\nrules: [allow: make t*, deny: make up]").findings
    assert places(lint("extends: base.yaml\nrules: [allow: make up]")) == [(2, "duplicate-rule")]


def test_every_load_error_is_found_in_one_run(world, lint):
    world.write("base.csv", "p, *, rm, , denny\np, *, ls, , allow\nq, what\n")
    world.write("known/tool.yaml", "tool: {flagz: -v}\n")
    report = lint(
        "extends: [base.csv, absent.yaml]\notherwize: deny\nroles:\n  a: [b]\n  b: [a]\nrules:\n"
        "  - denny: x\n  - allow: a | b\n    grant: {nett: x}\nlimits: {cpu: soon}\nprograms: known"
    )
    found = [(Path(one.origin.file).name, one.origin.line, one.code) for one in report.findings]
    assert found == [
        *(("base.csv", line, "invalid-policy") for line in (1, 3)),
        ("tool.yaml", 1, "invalid-programs"),
        ("policy.yaml", 1, "unreadable-policy"),
        ("policy.yaml", 2, "invalid-policy"),
        ("policy.yaml", 5, "role-cycle"),
        *(("policy.yaml", line, "invalid-policy") for line in range(7, 11)),
    ]
    assert not report.passed
    assert all(one.suggestion for one in report.findings)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "invalid-policy"),
        ("rules: [", "invalid-policy"),
        ("- allow: ls", "invalid-policy"),
        ("rules: [allow: \udcff]", "invalid-policy"),
        ("rules: []\nrules: []", "invalid-policy"),
        ("extends: policy.yaml", "extends-cycle"),
        ("roles: {a: [b], b: [a]}", "role-cycle"),
    ],
)
def test_one_fault_is_one_finding(lint, text, code):
    assert [one.code for one in lint(text).findings] == [code]


@pytest.mark.parametrize("opened", ["policy.yaml", "../shared/base.yaml", "../shared", ".."])
def test_a_policy_that_anyone_can_write_or_replace_is_an_error(world, lint, opened):
    world.write("../shared/base.yaml", rules())
    (world.workspace / "link.yaml").symlink_to("../shared/base.yaml")
    assert not lint("extends: link.yaml").findings
    path = (world.workspace / opened).resolve()
    path.chmod(0o777)
    report = lint("extends: link.yaml")
    assert [one.suggestion for one in report.findings] == [f"chmod go-w {path}"]
    assert not report.passed


def test_a_sticky_directory_lets_nobody_replace_the_policy(world, lint):
    world.workspace.chmod(0o1777)
    assert not lint(rules()).findings


def test_dangers_are_still_found_when_there_is_no_time_for_examples(lint):
    report = lint(rules(*(f"{{allow: python3.{n} *, {OUT}}}" for n in range(300))))
    assert [one.code for one in report.findings] == ["unconfined-code"] * 300
    assert not report.findings[-1].example
    assert "too many to judge" in report.summary


def test_warnings_fail_only_when_strict_and_a_code_can_be_ignored(lint):
    text = rules("allow: make", "allow: make")
    assert lint(text).passed
    assert not lint(text, strict=True).passed
    assert lint(text, strict=True, ignored=["duplicate-rule"]).outcome == "clean"
    with pytest.raises(ReachError, match="did you mean duplicate-rule"):
        lint(text, ignored=["duplicate"])


def test_the_command_prints_findings_and_fails_on_an_error(world):
    world.write("policy.yaml", rules(f"{{allow: sh *, {OUT}}}"))
    done = world.reach("policy", "lint", "--json", "policy.yaml")
    finding, outcome = json_lines(done.stdout)
    assert (done.returncode, finding["code"], outcome["passed"]) == (1, "unconfined-code", False)


def test_the_import_of_sound_rules_is_clean(world, lint):
    world.write("settings.json", '{"permissions": {"allow": ["Bash(make test:*)"]}}')
    imported = world.reach("policy", "import", "settings.json").stdout.decode()
    assert "make test" in imported
    assert not lint(imported).findings


def test_the_manual_lists_every_code():
    listed = re.findall(r"^\| `([a-z][a-z-]+)` \|", (DOCS / "lint.md").read_text(), re.MULTILINE)
    on_loading = ["invalid-policy", "invalid-programs", "unreadable-policy", "extends-cycle"]
    assert sorted(listed) == sorted([*CODES, *on_loading, "role-cycle"])


def test_the_manuals_first_policy_is_clean(lint):
    example = re.findall(r"```yaml\n(.*?)```", (DOCS / "policy.md").read_text(), re.DOTALL)[0]
    assert not lint(example).findings
