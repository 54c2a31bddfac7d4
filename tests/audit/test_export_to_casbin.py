import os
from fnmatch import fnmatchcase
from urllib.parse import unquote

import casbin
import pytest

from reach_sandbox.audit.export import export_policy
from reach_sandbox.errors import ReachError
from reach_sandbox.policy import load_policy
from reach_sandbox.policy.rulebook import Rulebook

POLICY = """
extends: default
roles: {interns: [ada]}
rules:
  - {deny: git push --force, for: [interns, bob]}
  - deny: {delete: ["a,b", "c)d", "e[f", "100%2C", "#g", "caf\u00e9"]}
  - deny: "[g]cc *"
  - {allow: curl *, grant: {net: [api.example.com]}}
"""


@pytest.fixture
def policy(world):
    return load_policy(world.write("policy.yaml", POLICY), os.environ)


def test_stock_casbin_reads_every_row_and_picks_the_same_rules(world, policy):
    assert world.reach("policy", "export", "policy.yaml", "-o", "out").returncode == 0
    enforcer = casbin.Enforcer("out/model.conf", "out/policy.csv")
    loaded = [["p", *map(unquote, row)] for row in enforcer.get_policy()]
    assert [*loaded, ["g", "ada", "interns"]] == export_policy(policy).rows
    assert {int(row[-1]) for row in loaded} == set(range(len(policy.rules)))

    found = []
    enforcer.add_function("names", lambda name, glob: not name or fnmatchcase(name, unquote(glob)))
    enforcer.add_function("collect", lambda index: bool(found.append(policy.rules[int(index)])))
    for subject in ("ada", "bob", "eve"):
        for question in (("run", "git"), ("run", "gcc"), ("run", "mkfs.ext4"), ("delete", "")):
            found.clear()
            assert not enforcer.enforce(subject, *question)
            assert found == Rulebook(policy, subject).binding(*question)


def test_exported_rows_are_refused_as_a_policy(world, policy):
    text = export_policy(policy).files()["policy.csv"]
    with pytest.raises(ReachError, match="exported for casbin"):
        load_policy(world.write("back.csv", text), os.environ)
    rows = "\n".join(line for line in text.splitlines() if not line.startswith("#"))
    with pytest.raises(ReachError, match="unknown verdict"):
        load_policy(world.write("back.csv", rows), os.environ)


def test_an_export_never_replaces_a_policy(world):
    own = world.write("policy.csv", "p, *, git, push, deny\n")
    assert b"already exists" in world.reach("policy", "export", "-o", ".").stderr
    assert own.read_text() == "p, *, git, push, deny\n"
    assert not (world.workspace / "model.conf").exists()
