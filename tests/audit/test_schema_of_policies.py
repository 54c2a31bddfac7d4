"""The schema for editors says what the loader does."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from reach_sandbox.errors import ReachError
from reach_sandbox.policy import yaml_form

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "policies/policy.schema.json").read_text())
VALIDATOR = Draft7Validator(SCHEMA)


def test_reach_prints_a_valid_schema(world):
    printed = json.loads(world.reach("policy", "schema").stdout)
    Draft7Validator.check_schema(printed)
    assert printed == SCHEMA


@pytest.mark.parametrize(
    ("policy", "part"),
    [
        ("zzz: 1", SCHEMA),
        ("limits: {zzz: 1}", SCHEMA["properties"]["limits"]),
        ("rules: [{zzz: 1}]", SCHEMA["definitions"]["rule"]),
        ("rules: [{deny: {zzz: 1}}]", SCHEMA["definitions"]["effect"]),
        ("rules: [{allow: x, grant: {zzz: 1}}]", SCHEMA["definitions"]["grant"]),
        ("otherwise: zzz", SCHEMA["properties"]["otherwise"]),
        ("isolation: zzz", SCHEMA["properties"]["isolation"]),
    ],
)
def test_it_describes_exactly_the_words_that_the_loader_offers(policy, part):
    with pytest.raises(ReachError) as refusal:
        yaml_form.read(policy, "policy.yaml")
    offered = refusal.value.hint.removeprefix("use one of: ").split(", ")
    assert set(offered) == set(part.get("properties") or part["enum"])
    assert all(key["description"] for key in part.get("properties", {}).values())


def test_shipped_and_documented_policies_are_valid():
    shipped = [path.read_text() for path in ROOT.glob("policies/*.yaml")]
    documented = [
        block
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
        for block in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S)
        if re.search(r"^(extends|rules):", block, re.M)
    ]
    assert shipped and documented
    for text in shipped + documented:
        VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("valid", "policy"),
    [
        (True, "rules:"),
        (True, "rules: {allow: true, for: 1000}"),
        (True, "rules: [{deny: [x, {write: [a, b], new: yes}], except: y, why: ''}]"),
        (True, "limits: {timeout: 1h 30m, grace: 0, cpu: 1.5, memory: 1.5GiB, procs: 64}"),
        (False, "rule: [{deny: x}]"),
        (False, "extends:"),
        (False, "otherwise: allow"),
        (False, "rules: [make test]"),
        (False, "rules: [{denny: x}]"),
        (False, "rules: [{deny: }]"),
        (False, "rules: [{why: x}]"),
        (False, "rules: [{allow: x, deny: y}]"),
        (False, "rules: [{deny: x, grant: {net: any}}]"),
        (False, "rules: [{deny: {remove: x}}]"),
        (False, "rules: [{deny: {recursive: true}}]"),
        (False, "rules: [{deny: {read: x, new: true}}]"),
        (False, "rules: [{allow: x, grant: {net: true}}]"),
        (False, "rules: [{allow: x, grant: {unconfined: ture}}]"),
        (False, "roles: [ops]"),
        (False, "limits: {timeout: 10 minutes}"),
        (False, "limits: {memory: 2Q}"),
        (False, "limits: {procs: 0}"),
    ],
)
def test_schema_and_loader_agree(valid, policy):
    assert VALIDATOR.is_valid(yaml.safe_load(policy)) is valid
    if valid:
        yaml_form.read(policy, "policy.yaml")
    else:
        with pytest.raises(ReachError):
            yaml_form.read(policy, "policy.yaml")
