"""A condition is true, false, or an error that says why. It never guesses, and runs no code."""

import pytest

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.conditions import Condition

SCOPE = {
    "params": {"env": "prod", "count": 10, "hosts": ["a", "b"]},
    "steps": {"disk-use": {"ok": True, "stdout": "91", "json": {"class": [1, None], "a-b": 2}}},
}


@pytest.mark.parametrize(
    "text",
    [
        "params.env == 'prod' and steps.disk-use.ok",
        "9 < number(steps.disk-use.stdout) <= 91",
        "'a' in params.hosts and 'c' not in params.hosts and 'ro' in params.env",
        "steps.disk-use.json.class[-1] == null and steps.disk-use.json['a-b'] == 2",
        "0.1 + 0.2 == 0.3 and -params.count // 3 % 3 == 2",
        "len(lines('a\\n\\nb')) == 2 and max([1, 3]) - min(1, 2) == abs(-2)",
        "startswith(lower(trim(' Ab ')), 'a') and endswith('#steps.a-b', '.a-b')",
        "size('2K') == 2048 and duration('1h') == 3600",
        "true or steps.absent.ok",
    ],
)
def test_a_condition_holds_and_its_negation_does_not(text):
    assert Condition.parse(text).holds(SCOPE)
    assert not Condition.parse(f"not ({text})").holds(SCOPE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("params.env", "expected true or false"),
        ("steps.disk-use.stdout == 9", "cannot compare text with a number"),
        ("'9' < '10'", "expected a number"),
        ("'a' * 9 == ''", "expected a number"),
        ("1 / 0 > 1", "division by zero"),
        ("params.hosts[2] == 'c'", "length is 2"),
        ("params.env.__class__ == 1", "has no value"),
        ("params.env = 'prod'", "is not a condition"),
        ("true # or not", "is not a condition"),
        ("${params.env} == 'a'", "without"),
        ("open('a')", "unknown function"),
        ("params.hosts.clear()", "cannot hold"),
        ("9 ** 9 > 1", "cannot hold"),
        ("not " * 40 + "true", "nests more than"),
        pytest.param("true or " * 300 + "true", "longer than", id="long"),
    ],
)
def test_a_doubtful_condition_is_an_error(text, cause):
    with pytest.raises(ReachError, match=cause):
        Condition.parse(text).holds(SCOPE)
