"""`reach policy test`"""

import os

import pytest

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.testing import run_tests
from reach_sandbox.errors import ReachError
from reach_sandbox.policy.load import SHIPPED
from world import json_lines


def checked(world, rules, cases=None, strict=False):
    world.write("p.yaml", f"extends: default\nroles: {{ops: [ann]}}\nrules:\n{rules}")
    files = [str(world.write("cases.txt", cases))] if cases is not None else []
    auditor = Auditor(None, os.environ)
    return run_tests(auditor, auditor.load("p.yaml"), files, strict)


def codes(report):
    return [(finding.code, finding.origin.line) for finding in report.findings]


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("directory", [".", ".."])
def test_a_shipped_policy_passes_wherever_it_is_tested(world, monkeypatch, name, directory):
    monkeypatch.chdir(directory)
    auditor = Auditor(None, os.environ)
    report = run_tests(auditor, auditor.load(name), [], strict=False)
    assert report.passed
    assert {finding.code for finding in report.findings} <= {"untested-rule"}


def test_an_example_must_match_its_own_rule_and_not_just_get_its_verdict(world):
    rules = """\
- {deny: git push --force, examples: [git push -f, git reset --hard]}
- {deny: git reset, examples: git reset, counterexamples: [git push -f, nice git reset -q]}
"""
    report = checked(world, rules)
    assert codes(report) == [("example-unmatched", 4), ("counterexample-matched", 5)]
    assert [one.example for one in report.findings] == ["git reset --hard", "nice git reset -q"]


def test_a_deny_rule_does_not_excuse_an_allow_rule_that_matches_its_counterexample(world):
    rules = """\
- {allow: make *, examples: [make, make deploy], counterexamples: make deploy}
- {deny: make deploy}
- allow: curl *
  grant: {net: [a.example]}
  examples: curl https://a.example
  counterexamples: curl https://b.example
"""
    assert codes(checked(world, rules)) == [("example-overruled", 4), ("counterexample-matched", 4)]


def test_examples_are_tried_for_each_subject_and_on_any_pattern_of_the_entry(world):
    rules = "- {allow: [make a, make b], for: [ops, bob], examples: [make a, make b]}\n"
    assert codes(checked(world, rules, "allow for ann: make a\nask: make a\n")) == []


def test_an_untested_rule_of_ones_own_is_a_note_unless_strict(world):
    lenient, strict = (checked(world, "- deny: make\n", strict=one) for one in (False, True))
    assert codes(lenient) == codes(strict) == [("untested-rule", 4)]
    assert lenient.passed
    assert not strict.passed
    assert checked(world, "- deny: make\n", "deny: make all", strict=True).passed


def test_cases_mean_the_same_however_they_were_typed(world):
    cases = [
        "\ufeff# pushes",
        "deny: git push -f",
        "",
        "  - Deny :git push -f   # why not",
        'deny: "git push -f"',
        "not allow: rm x",
        '{"argv": ["git", "push", "-f"], "verdict": "deny"}',
        '{"kind": "k", "command": "touch x", "cwd": "..", "expect": "not-allow"}',
        "allow: git push -f",
    ]
    report = checked(world, "- deny: git push --force\n", "\r\n".join(cases))
    assert codes(report) == [("wrong-verdict", 9)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("git push", "expected a verdict"),
        ("alow: ls", "'alow' is not a verdict"),
        ("deny:", "empty"),
        ("ask: echo 'x", "cannot read this as shell"),
        ('{"command": "ls"}', "needs either `verdict`"),
        ('{"command": "ls", "verdict": "ask", "verdict": "deny"}', "given twice"),
        ('{"command": "ls", "verdict": "ask", "subjekt": "a"}', "subjekt"),
        ("d\0e\0", "not UTF-8"),
    ],
)
def test_a_bad_case_is_an_error_with_its_line(world, line, cause):
    with pytest.raises(ReachError, match=rf"cases.txt:2: .*{cause}"):
        checked(world, "- deny: make\n", f"allow: ls\n{line}\n")


def test_the_command_takes_cases_both_ways_and_fails_with_their_place(world):
    world.write("a", "allow: ls\n")
    world.write("b", "\nallow: rm x\n")
    done = world.reach("policy", "test", "default", "a", "--cases", "b", "--json")
    assert done.returncode == 1
    assert json_lines(done.stdout)[0]["origin"] == {"file": "b", "line": 2}
