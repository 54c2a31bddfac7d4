"""Everyday edits get the answer that a reviewer expects."""

import os
import subprocess

import pytest

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.diff import compare
from world import REACH, json_lines

CURL = "{allow: curl *, grant: {net: api.example.com}}"
PUSH = "{allow: git push *, grant: {net: github.com, credentials: true}}"
RESTART = "{allow: systemctl restart *, grant: {unconfined: true}}"


def rules(*entries, base="default", more=""):
    return f"extends: {base}\nrules: [{', '.join(entries)}]\n{more}"


@pytest.fixture
def diff(world):
    def between(old, new, suffix="yaml"):
        auditor = Auditor(None, os.environ)
        paths = world.write("../old/policy.yaml", old), world.write(f"policy.{suffix}", new)
        return compare(auditor, *(auditor.load(str(path)) for path in paths))

    return between


@pytest.mark.parametrize(
    ("strict", "lax"),
    [
        (rules("deny: git push --force"), rules()),
        (rules("deny: git log", base="readonly"), rules(base="readonly")),
        (rules("deny: git push"), rules("deny: git push --force")),
        (rules("deny: git push"), rules("ask: git push")),
        (rules("deny: {read: data}"), rules("{deny: {read: data}, except: {read: data/open}}")),
        (rules("ask: make deploy"), rules()),
        (rules(), rules("allow: make test")),
        (rules("allow: make test"), rules("allow: make *")),
        (rules("{allow: make *, except: make deploy}"), rules("allow: make *")),
        (rules("allow: {delete: build/a}"), rules("allow: {delete: build}")),
        (rules(), rules("allow: {net: api.example.com}")),
        (rules(), rules(RESTART)),
        (rules(CURL), rules("{allow: curl *, grant: {net: [api.example.com, example.org]}}")),
        (rules(PUSH.replace("*", "origin *")), rules(PUSH)),
        (rules("allow: {net: api.example.com}"), rules("allow: {net: '*.example.com'}")),
        (rules("deny: {delete: '**/*.log'}"), rules("deny: {delete: '*.log'}")),
        (rules("allow: {delete: logs/*.log}"), rules("allow: {delete: '**/*.log'}")),
        (rules(PUSH, "deny: rm", base="readonly"), rules(PUSH, base="readonly")),
        (rules(), rules(PUSH)),
        (rules(), rules("{allow: ./deploy.sh *, grant: {net: any}}")),
        (rules(base="readonly"), rules()),
        (rules(), rules(base="confined")),
        (rules(more="protected: [data]"), rules()),
        (rules(base="confined"), rules(base="confined", more="isolation: basic")),
        (rules(more="limits: {timeout: 5m}"), rules(more="limits: {timeout: 10m}")),
        (rules(more="limits: {procs: 64}"), rules()),
        (
            rules("{allow: make, for: ops}", more="roles: {ops: [ann]}"),
            rules("{allow: make, for: ops}", more="roles: {ops: [ann, bob]}"),
        ),
    ],
)
def test_an_edit_is_looser_and_undoing_it_is_tighter(diff, world, strict, lax):
    world.write("deploy.sh", "").chmod(0o755)
    for report, outcome in ((diff(strict, lax), "looser"), (diff(lax, strict), "tighter")):
        assert report.outcome == outcome, report.findings
        assert report.passed == (outcome == "tighter")
        assert any(one.code == outcome and one.example for one in report.findings)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            rules("allow: make", "deny: rm", CURL),
            "# Why.\n" + rules(CURL, "deny: rm", "allow: make"),
        ),
        (rules("allow: make *"), rules("allow: make *", "allow: make test")),
        (rules("deny: git push"), rules("deny: git push", "ask: git push origin -f")),
        (rules("deny: git push -f"), rules("deny: git push --force")),
        (rules("deny: git push"), rules("deny: git push", "allow: git push origin *")),
        (rules("allow: {delete: build}"), rules("allow: {delete: ./build/**}")),
        (rules("allow: make"), rules("{allow: make, for: all}", more="roles: {all: ['*']}")),
        (rules(more="limits: {timeout: 1h}"), rules(more="limits: {timeout: 60m}")),
    ],
)
def test_another_way_to_say_the_same_is_equal(diff, old, new):
    assert diff(old, new).outcome == diff(new, old).outcome == "equal"


def test_yaml_equals_the_same_rows(diff):
    old = rules("deny: git push --force", "{allow: make *, for: ops}", more="roles: {ops: [ann]}")
    rows = "p, *, git, push --force, deny\np, ops, make, *, allow\ng, ann, ops\n"
    assert diff(old, rows, "csv").outcome == "equal"


def test_a_wider_grant_says_what_more_the_example_gets(diff):
    (found,) = diff(rules("allow: make"), rules("{allow: make, grant: {write: /srv}}")).findings
    assert (found.example, found.before, found.after) == ("make", "allow", "allow")
    assert "also gets writing /srv" in found.message


def test_an_example_names_the_user_that_it_holds_for(diff):
    (found,) = diff(rules(), rules("{allow: make, for: ops}", more="roles: {ops: [ann]}")).findings
    assert (found.subject, found.before, found.after) == ("ann", "ask", "allow")


def test_removing_a_grant_frees_the_lines_that_would_have_shared_it(diff):
    report = diff(rules("{allow: make, grant: {net: any}}"), rules("allow: make"))
    assert report.outcome == "mixed"
    assert report.findings[0].example == "make; touch example"


def test_removing_an_allow_rule_frees_its_commands_that_never_needed_the_grant(diff):
    report = diff(rules(CURL), rules())
    assert (report.outcome, report.findings[0].example) == (
        "mixed",
        "curl --version; touch example",
    )


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        (CURL.replace("api.example.com", "[api.example.com, example.org]"), CURL),
        ("allow: {net: '*.example.com'}", "allow: {net: api.example.com}"),
    ],
)
def test_fewer_hosts_do_not_pass_if_another_command_may_now_share_them(diff, wide, narrow):
    other = "{allow: make, grant: {net: api.example.com}}"
    assert not diff(rules(wide, other), rules(narrow, other)).passed


def test_an_ask_rule_is_looser_than_denying_by_default(diff):
    report = diff(rules("allow: make", base="readonly"), rules("ask: make", base="readonly"))
    found = report.findings[0]
    assert (report.outcome, found.example, found.after) == ("mixed", "make example", "ask")


def test_lower_isolation_is_looser_even_where_all_code_asks(diff):
    assert diff(rules(), rules(more="isolation: none")).outcome == "looser"
    assert diff(rules(more="isolation: none"), rules(more="isolation: basic")).outcome == "tighter"


def test_a_limit_above_the_default_is_looser(diff):
    assert diff(rules(), rules(more="limits: {timeout: 2h}")).outcome == "looser"


def test_without_a_proof_or_an_example_it_is_unproven(diff):
    report = diff(rules(), rules("allow: git status"))
    assert (report.outcome, report.passed) == ("unproven", False)


def test_knowledge_of_programs_is_compared_by_content(diff, world):
    known = rules(more="programs: known")
    world.write("../old/known/a.yaml", "tool: {operands: read*}\n")
    world.write("known/b.yaml", "# Ours.\ntool:\n  operands: read*\n")
    assert diff(known, known).outcome == "equal"
    world.write("../old/known/a.yaml", "tool: {operands: delete*}\n")
    assert diff(known, known).findings[0].example == "tool example"


def test_one_looser_rule_is_found_among_a_thousand_on_one_program(diff):
    old = [f"allow: make target{number} *" for number in range(1000)]
    new = [f"allow: make target{number} now" for number in range(1000)]
    assert diff(rules(*old), rules(*new)).outcome == "tighter"
    assert diff(rules(*old), rules(*new, "allow: make more")).findings[0].example == "make more"


def test_the_exit_code_gates_an_edit_and_the_old_policy_may_be_a_pipe(world):
    world.write("policy.yaml", rules("allow: make test"))
    same = f"{REACH} policy diff <(cat policy.yaml) policy.yaml"
    assert subprocess.run(["bash", "-c", same], capture_output=True).stdout.startswith(b"equal")
    assert world.reach("policy", "diff", "policy.yaml", "default").returncode == 0
    looser = world.reach("policy", "diff", "--json", "default", "policy.yaml")
    found, summary = json_lines(looser.stdout)
    assert (looser.returncode, found["example"], summary["outcome"]) == (1, "make test", "looser")
