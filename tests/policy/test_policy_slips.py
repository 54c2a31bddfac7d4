"""Slips that would leave a deny rule out, or make it match nothing."""

import pytest

from reach_sandbox.errors import ReachError


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("p.yaml", "rules:\n- deny:\n    git push\n    rm -r", "several lines"),
        ("p.yaml", "rules:\n- deny:\n  - git push\n    - rm -r", "several lines"),
        ("p.yaml", "rules:\n- deny:\n    delete:\n      data\n      docs", "several lines"),
        ("p.yaml", "protected:\n  ~/a\n  ~/b", "several lines"),
        ("p.yaml", "rules:\n- deny: a\n  why: >\n    no\n    - deny: b", "looks like a rule"),
        ("p.yaml", "rules:\n- deny: git push, git reset", "looks like a list"),
        ("p.yaml", "rules:\n- deny:\n    delete: data, docs", "looks like a list"),
        ("p.yaml", "protected: ~/a, ~/b", "looks like a list"),
        ("p.yaml", "rules:\n- deny: 'git push # never'", "comment"),
        ("p.yaml", "rules:\n- ask: Git push", "case matters"),
        ("p.yaml", "rules:\n- deny: git push \u2212f", "typographic"),
        ("p.yaml", "rules:\n- deny: git push \u2011f", "typographic"),
        ("p.yaml", "rules:\n- deny: rm \u201ea", "typographic"),
        ("p.yaml", "rules:\n- deny: git\u00a0push", "invisible"),
        ("p.yaml", "rules:\n- deny: git pu\u200bsh", "invisible"),
        ("p.yaml", "rules:\n- allow: a\ndeny: b", "unknown key"),
        ("p.yaml", "rules:\n- deny: # git push", "no value"),
        ("p.yaml", "extends: default\n...\nrules: [{deny: a}]", "not valid YAML"),
        ("p.csv", "p, *, gh, run, action, deny\np, *, ls, *, allow", "cannot read the row"),
        ("p.csv", "p, *, git, commit -m #1, deny", "cannot read the row"),
        ("p.csv", 'p, *, rm, "#NAME?", deny', "comment"),
        ("p.csv", 'p, *, git, "push, reset", deny', "looks like a list"),
        ("p.csv", "p, *, RM, -rf, deny", "case matters"),
    ],
)
def test_a_slip_that_would_disarm_a_deny_is_an_error(world, name, text, says):
    with pytest.raises(ReachError, match=says):
        world.load(world.write(name, text.encode()))


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("cut -d, -f1", "cut -d, -f1 a"),
        ("echo '#1' 'a, b'", "echo '#1' 'a, b'"),
        ("echo a[,] b#c", "echo a, b#c"),
        ("[H]EAD", "HEAD x"),
        ("Rscript", "Rscript x"),
        ("git\n    push", "git push"),
    ],
)
def test_what_only_resembles_a_slip_can_still_be_denied(world, pattern, line):
    assert world.with_rules(f'deny: "{pattern}"').decide(line).verdict == "deny"


def test_a_comment_ends_at_any_line_break(world):
    file = world.write("p.csv", "# no pushes\u2028p, *, git, push, deny".encode())
    assert world.judge(file).decide("git push").verdict == "deny"
