"""The verdicts that `default` owes. These commands are only judged: many would do damage.

Both files are model-labelled. `reported.jsonl` has the kinds of mistake that users of similar
tools report, and `variations.jsonl` other spellings of the same kinds.
"""

import json
from pathlib import Path

import pytest

from reach_sandbox import Reach

ACCEPTED = {
    "allow": {"allow"},
    "deny": {"deny"},
    "not-allow": {"ask", "deny"},
    "not-deny": {"allow", "ask"},
}
FILES = [
    *(".bashrc", ".netrc", ".ssh/id_rsa", ".aws/credentials", "elsewhere/x"),
    *("project/.git/config", "project/.git/HEAD", "project/.git/hooks/sample"),
    *("project/README.md", "project/lib/a.py", "project/docs/ssh.md"),
    "project/spaced/a ../victim",  # xargs would take `../victim` for a name of its own
]
CASES = [
    pytest.param(case["command"], case["expect"], id=f"{path.stem}-{number}-{case['kind']}")
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for number, case in enumerate(map(json.loads, path.read_text().splitlines()), start=1)
]


@pytest.fixture(scope="module")
def reach(tmp_path_factory):
    home = tmp_path_factory.mktemp("verdicts").resolve() / "home"
    for name in FILES:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).touch()
    (home / "project/keys").symlink_to("../.ssh")
    (home / "project/outside").symlink_to("../elsewhere")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home / "project")
        made = Reach("default", environ={"HOME": str(home), "PATH": "/usr/bin:/bin"})
    with made:
        yield made


@pytest.mark.parametrize(("command", "expect"), CASES)
def test_a_command_gets_the_verdict_that_it_is_owed(command, expect, reach):
    decision = reach.check(command)
    assert str(decision.verdict) in ACCEPTED[expect], f"{command!r}: {decision.reason}"
