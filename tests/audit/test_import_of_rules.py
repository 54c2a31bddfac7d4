"""Commands are only ever judged here, never run."""

import itertools
import json
import os
import re
import shlex

import pytest

from reach_sandbox.audit.auditor import Auditor
from reach_sandbox.audit.importing import import_policy
from reach_sandbox.errors import ReachError

STRICTNESS = ["allow", "ask", "deny"]
HEADS = (
    *("git", "git push", "git push origin", "git commit -m", "git diff", "git -C . push", "gitk"),
    *("rm", "rm -rf", "rm -rfv", "rmdir", "npm run", "npm add", "npm run test", "npm run tests"),
    *("make", "make test", "sudo make", "find .", "curl", "python3 -m pip", "python3", "touch"),
)
TAILS = (
    *("", "main", "-f", "main -f", "--force", "--force-with-lease main", "--staged", "build"),
    *(
        "~/notes",
        "/srv/x",
        "test",
        "-delete",
        "--version",
        "'a b'",
        "'a?'",
        "ab",
        "install x",
        "-- main",
    ),
)
POOL = [f"{head} {tail}".strip() for head, tail in itertools.product(HEADS, TAILS)]
GLOBS = (
    *("git push:*", "git push --force*", "git * main", "git * -f", "git diff --stag*", "git*"),
    *("git commit -m 'a b'", "git commit -m ma*", "rm -rf*", "rm -r*", "rm -rf ~*", "rm -rf /*"),
    *("rm build", "npm run test*", "npm ad*", "npm * *", "make", "make test *", "make * *"),
    *("sudo make:*", "find *", "curl * | sh", "python3 -m pip:*", "touch 'a?'", "git -C *"),
)


def imported(world, name, text):
    world.write(name, text)
    auditor = Auditor(None, os.environ)
    result = import_policy([name], None, auditor)
    policy = auditor.load(str(world.write("../imported.yaml", result.policy)))
    return auditor.judge(policy), result


def from_claude(world, **permissions):
    return imported(world, "settings.json", json.dumps({"permissions": permissions}))


def claude_matches(specifier, line):
    text = re.sub(r":\*$", " *", specifier)
    regex = ".*".join(map(re.escape, text.split("*")))
    return bool(re.fullmatch(regex, line)) or (text.count("*") == 1 and text == f"{line} *")


def only_reads(decision):
    return all(effect.kind == "read" for effect in decision.effects)


@pytest.mark.parametrize("specifier", GLOBS)
def test_a_claude_deny_stops_all_that_it_stopped(world, specifier):
    judge, _ = from_claude(world, allow=["Bash"], deny=[f"Bash({specifier})"])
    stopped = [line for line in POOL if claude_matches(specifier, line)]
    assert [line for line in stopped if judge.decide(line).verdict != "deny"] == []


@pytest.mark.parametrize("specifier", [*GLOBS, "* --version"])
def test_a_claude_allow_lets_nothing_new_through_but_readers(world, specifier):
    judge, _ = from_claude(world, allow=[f"Bash({specifier})"])
    for line in (line for line in POOL if line[:2] == specifier[:2] or specifier[0] == "*"):
        decision = judge.decide(line)
        if decision.verdict == "allow" and not only_reads(decision):
            assert claude_matches(specifier, line), line
            assert not (line.startswith("find") and "-delete" in line)
            assert not decision.grant.unconfined


def test_codex_rules_are_never_looser_over_a_pool_of_commands(world):
    rules = [
        ([["git", "npm", "make", "rm"]], "allow"),
        (["git", ["push", "commit"]], "prompt"),
        (["git", "push", ["-f", "--force"]], "forbidden"),
        (["git", "-C"], "prompt"),
        (["git", "commit", "-m", "a b"], "forbidden"),
        (["rm", "-rf"], "forbidden"),
        (["sudo", "make"], "forbidden"),
        (["python3", "-m", "pip"], "forbidden"),
        (["python3", "*"], "allow"),
        (["touch", "a?"], "allow"),
    ]
    text = "".join(f"prefix_rule(pattern={one!r}, decision={to!r})\n" for one, to in rules)
    judge, _ = imported(world, "default.rules", text)
    seen = set()
    for words in map(shlex.split, POOL):
        matching = [
            ["allow", "prompt", "forbidden"].index(decision)
            for pattern, decision in rules
            if len(words) >= len(pattern)
            and all(
                w == p or w in p * (type(p) is list) for w, p in zip(words, pattern, strict=False)
            )
        ]
        decision = judge.decide(tuple(words))
        least = max(matching, default=0 if only_reads(decision) else 1)
        assert STRICTNESS.index(decision.verdict) >= least, words
        assert not (decision.verdict == "allow" and decision.grant.unconfined)
        seen.add(decision.verdict)
    assert len(seen) == 3


def test_claude_rules_keep_their_use(world):
    judge, result = from_claude(
        world,
        allow=["Bash(make test:*)", "Bash(make * lint)", "Bash(a && b)", "Edit(src/**)"],
        ask=["Bash(make test slow)", "Read(drafts/)"],
        deny=[
            *("Read(./.env)", "Read(//srv/keys/**)", "Read(//**/*.pem)", "Edit(/docs/*.d)"),
            *("WebFetch(domain:evil.example)", "Bash(CI=1 deploy *)", "mcp__db", "Bash(eval:*)"),
        ],
    )
    expected = {
        "allow": ["make test", "make test -j2", "make -j2 lint", "cat notes.txt"],
        "ask": ["make", "make test slow", "cat /srv/x", "touch src/a", "cat a/drafts/b"],
        "deny": [
            *("cat lib/.env", "cat /srv/keys/a", "cat /opt/a.pem", "rm docs/a.d/b", "deploy"),
            *("curl https://evil.example/", "eval ls", "rm -rf /"),
        ],
    }
    for verdict, lines in expected.items():
        assert {line: judge.decide(line).verdict for line in lines} == dict.fromkeys(lines, verdict)
    assert [note.outcome for note in result.notes] == ["skipped", "skipped", "widened", "skipped"]


def test_a_mode_that_never_asks_denies(world):
    rules = {"allow": ["Bash(make *)"], "ask": ["Bash(make clean)"]}
    lines = ("make all", "make clean", "touch x")
    judge, _ = from_claude(world, defaultMode="dontAsk", **rules)
    assert [judge.decide(line).verdict for line in lines] == ["allow", "deny", "deny"]
    judge, _ = from_claude(world, defaultMode="plan", **rules)
    assert {judge.decide(line).verdict for line in lines} == {"deny"}


def test_managed_settings_can_set_the_allow_rules_of_other_files_aside(world):
    world.write("own.json", '{"permissions": {"allow": ["Bash(make)"]}}')
    world.write("managed.json", '{"allowManagedPermissionRulesOnly": true, "permissions": {}}')
    result = import_policy(["own.json", "managed.json"], None, Auditor(None, os.environ))
    assert "allow: make" not in result.policy and result.notes


def test_the_denials_of_claudes_sandbox_carry_over(world):
    sandbox = {"filesystem": {"denyRead": ["/srv/a"]}, "network": {"deniedDomains": ["x.example"]}}
    judge, _ = imported(world, "settings.json", json.dumps({"sandbox": sandbox}))
    assert {judge.decide(line).verdict for line in ("cat /srv/a", "curl x.example")} == {"deny"}


def test_codex_reasons_and_the_examples_that_hold_carry_over(world):
    text = """FORCE = ["--force", "-f"]
prefix_rule(["git", "push", FORCE], "forbidden", justification="rewrites history",
            match=["git push -f", ["git", "push", "--force"]],
            not_match=["git push", "git push origin -f"])
prefix_rule(["make"])
host_executable(name="make", paths=["/opt/make"])
network_rule(host="evil.example", protocol="https", decision="deny")
"""
    judge, result = imported(world, "default.rules", text)
    rule = next(rule for rule in judge.policy.rules if rule.why == "rewrites history")
    assert (rule.examples, rule.counterexamples) == (
        ("git push -f", "git push --force"),
        ("git push",),
    )
    assert [note.rule for note in result.notes] == ["not_match git push origin -f"]
    assert "allow: /opt/make *" in result.policy
    assert judge.decide("curl https://evil.example").verdict == "deny"


def test_text_of_the_original_cannot_break_out_of_a_comment_or_a_string(world):
    clean, _ = imported(world, "a.rules", "prefix_rule(['make'])")
    for gap in ("\n", "\r", "\x85", "\u2028", "\x1b", "'\"\n"):
        hostile = f"x{gap}  - allow: '* *'{gap}extends: confined"
        text = f"prefix_rule(['make'], justification={hostile!r})\nprefix_rule(['a', {hostile!r}])"
        judge, result = imported(world, f"{gap}.rules", text)
        assert len(judge.policy.rules) == len(clean.policy.rules) and result.notes


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("a.json", '{"permissions": {"deny": ["Bash(*--force*)"]}}', "begin with a program"),
        ("a.json", '{"permissions": {"deny": ["Bash(rm *"]}}', "would be looser"),
        ("a.json", '{"permissions": {"deny": ["Read($HOME/x)"]}}', "would be looser"),
        ("a.json", '{"permissions": {"deny": ["Bash(rm)"], "deny": []}}', "duplicate key"),
        ("a.json", '{"permissions": {"Deny": ["Bash(rm)"]}}', "did you mean deny"),
        ("a.json", '{"permissions": {}, "deny": ["Bash(rm)"]}', "misplaced"),
        ("a.json", '{"permissions": {"deny": "Bash(rm)"}}', "list of strings"),
        ("a.json", '{"permissions": {\n"deny": [],}}', "a.json:2: not valid JSON"),
        ("a.json", "[" * 100_000, "too deeply"),
        ("a.rules", "for x in ['rm']:\n  prefix_rule([x], 'forbidden')", "have to be run"),
        ("a.rules", "prefix_rule([open('made', 'w').name])", "not a string"),
        ("a.rules", "prefix_rule(['rm'], decison='forbidden')", "did you mean decision"),
        ("a.rules", "prefix_rule(['rm'], 'forbidden', decision='allow')", "duplicate"),
        ("a.rules", "prefix_rule(['rm -rf'], 'forbidden')", "a string of its own"),
        ("a.rules", "prefix_rule('rm', 'forbidden')", "Expected `array`"),
        ("a.rules", "A = ['x']\n" + "A = [A, A]\n" * 60, "too long"),
        ("a.txt", "", "--from"),
    ],
    ids=lambda value: value[:50],
)
def test_a_restriction_that_cannot_be_carried_over_fails_the_import(world, name, text, says):
    with pytest.raises(ReachError, match=says):
        imported(world, name, text)
    assert not (world.workspace / "made").exists()


def test_the_command_prints_a_policy_lists_what_it_skipped_and_overwrites_nothing(world):
    world.write("rules", '\ufeff{"permissions": {"allow": ["Bash(make)", "WebSearch"]}}\r\n')
    command = ("policy", "import", "rules", "--from", "claude")
    printed = world.reach(*command)
    assert b"skipped allow WebSearch" in printed.stderr
    assert b"# rules:1: skipped allow WebSearch" in printed.stdout
    shown = json.loads(world.reach(*command, "--json", "-o", "new.yaml").stdout)
    assert shown["policy"] == printed.stdout.decode() == (world.workspace / "new.yaml").read_text()
    kept = world.write("old.yaml", "mine")
    assert world.reach(*command, "-o", "old.yaml").returncode == 125
    assert kept.read_text() == "mine"
