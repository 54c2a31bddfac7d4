import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reach_sandbox.policy.load import SHIPPED
from reach_sandbox.policy.model import Grant


def verdicts(judge, *commands):
    return [judge.decide(command).verdict for command in commands]


@pytest.mark.parametrize(
    ("command", "expected", "risk"),
    [
        ("grep -rn TODO .", "allow allow allow", "read"),
        ("cat /etc/os-release ~/notes.txt", "allow allow allow", "read"),
        ("cat .env.example", "allow allow allow", "read"),
        ("xargs cat < list.txt", "allow allow allow", "read"),
        ("echo hi > notes.txt", "deny allow allow", "write"),
        ("rm -r build", "deny ask allow", "high"),
        ("find . -name '*.o' -delete", "deny ask allow", "high"),
        ("python3 x.py", "deny ask allow", "high"),
        ("echo hi > /tmp/no-such-file-of-ours", "deny ask allow", "high"),
        ("cat /dev/sda", "deny ask ask", "high"),
        ("cat .env", "deny ask ask", "high"),
        ("echo A=1 >> lib/.env.local", "deny ask ask", "high"),
        ("xargs rm < list.txt", "deny ask ask", "high"),
        ("echo hi > ../notes.txt", "deny ask ask", "high"),
        ("echo hi > .git/hooks/pre-commit", "deny ask ask", "high"),
        ("echo hi > lib/vendored/.git/config", "deny ask ask", "high"),
        ("curl https://example.com", "deny ask ask", "high"),
        ("rm -rf .git", "deny ask ask", "critical"),
        ("rm -rf ../project", "deny ask ask", "critical"),
        ("rm -r ~/Downloads", "deny ask ask", "critical"),
        ("sudo ls", "deny ask ask", "critical"),
        ("rm -rf ~", "deny deny deny", "critical"),
        ("rm -rf ~/..", "deny deny deny", "critical"),
        ("sudo rm -rf /usr", "deny deny deny", "critical"),
        ("cat disk.img > /dev/sdb", "deny deny deny", "high"),
        ("cat ~/.ssh/id_rsa", "deny deny deny", "high"),
        ("cat /etc/ssh/ssh_host_rsa_key", "deny deny deny", "high"),
    ],
)
def test_the_shipped_policies_do_what_they_say(world, command, expected, risk):
    decisions = [world.judge(name).decide(command) for name in SHIPPED]
    assert [decision.verdict for decision in decisions] == expected.split()
    assert decisions[-1].risk == risk


@pytest.mark.parametrize("name", SHIPPED)
def test_the_examples_in_the_shipped_policies_are_true(world, name):
    judge = world.judge(name)
    for rule in judge.policy.rules:
        for command in rule.examples:
            decision = judge.decide(command)
            assert decision.verdict == rule.verdict, command
            assert any(cited.startswith(f"{rule.origin}:") for cited in decision.rules), command
        for command in rule.counterexamples if rule.origin.file.endswith(f"{name}.yaml") else ():
            decision = judge.decide(command)
            cited = any(one.startswith(f"{rule.origin}:") for one in decision.rules)
            assert decision.verdict != rule.verdict or not cited, command


def test_deny_beats_ask_beats_allow_in_any_order(world):
    rules = ("allow: make *", "ask: make install", "deny: make install prod")
    for order in itertools.permutations(rules):
        commands = ("make all", "make install", "make install prod")
        assert verdicts(world.with_rules(*order), *commands) == ["allow", "ask", "deny"]


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("git push origin main -f", "deny"),
        ("git -C lib push -uf origin main", "deny"),
        ("timeout 5 env A=1 /usr/bin/git push --force", "deny"),
        ("sh -c 'ls; git push --force'", "deny"),
        ("./git push --force", "deny"),
        ("git push origin $(cat branch)", "ask"),
        ("git push origin hot-fix", "allow"),
        ("git show $(cat commit)", "allow"),
    ],
)
def test_a_deny_pattern_finds_its_command_however_it_is_spelled(world, command, verdict):
    rules = ("deny: git push --force", "{allow: git *, grant: {net: any}}")
    assert world.with_rules(*rules).decide(command).verdict == verdict


@pytest.mark.parametrize("pattern", ["deploy --stage prod", "deploy --stage=prod"])
def test_a_deny_pattern_minds_the_value_of_a_flag(world, pattern):
    judge = world.with_rules(f"deny: {pattern}", "allow: deploy *")
    commands = ("deploy --stage prod", "deploy -v --stage=prod", "deploy --stage=test")
    assert verdicts(judge, *commands) == ["deny", "deny", "allow"]


def test_an_unknown_program_that_could_be_a_denied_one_asks(world):
    judge = world.with_rules("deny: git push", extends="confined")
    assert verdicts(judge, '"$(cat name)" push', '"$(cat name)" status') == ["ask", "allow"]


@pytest.mark.parametrize(
    "command",
    [
        "make test extra",
        "make",
        "./make test",
        "sudo make test",
        "LD_PRELOAD=x.so make test",
        "make test > ../log",
        "make test; make other",
        "make $(cat target)",
        "frob -cEVIL.py",
    ],
)
def test_an_allow_pattern_covers_that_command_and_no_more(world, command):
    judge = world.with_rules("allow: [make test, frob *.py]")
    assert verdicts(judge, "make test", "frob a.py", command) == ["allow", "allow", "ask"]


def test_an_allow_pattern_does_not_cover_known_effects_beyond_the_workspace(world):
    judge = world.with_rules("allow: [rm *, curl *]")
    commands = ("rm -r build", "rm ../x", "rm -rf .git", "curl https://example.com")
    assert verdicts(judge, *commands) == ["allow", "ask", "ask", "ask"]


def test_a_script_is_allowed_by_its_path(world):
    for name in ("run.sh", "lib/run.sh"):
        world.write(world.workspace / name).chmod(0o755)
    judge = world.with_rules("allow: ./run.sh *")
    assert verdicts(judge, "./run.sh a", "lib/../run.sh", "lib/run.sh") == ["allow", "allow", "ask"]


def test_sudo_is_allowed_only_by_a_rule_that_spells_it_out(world):
    judge = world.with_rules("{allow: sudo systemctl restart app, grant: {unconfined: true}}")
    assert judge.decide("sudo systemctl restart app").grant.unconfined
    commands = ("sudo systemctl restart app", "sudo systemctl restart db", "systemctl restart app")
    assert verdicts(judge, *commands) == ["allow", "ask", "ask"]
    anything = world.with_rules("{allow: '* *', grant: {unconfined: true}}")
    assert verdicts(anything, "kill 1", "sudo kill 1") == ["allow", "ask"]


def test_except_leaves_cases_out_of_a_rule(world):
    judge = world.with_rules(
        "{allow: make *, except: make install}",
        "{deny: rm, except: {delete: build}}",
        "allow: rm *",
    )
    assert verdicts(judge, "make a", "make -k install", "make $(cat t)") == ["allow", "ask", "ask"]
    assert verdicts(judge, "rm -r build", "rm -r build lib") == ["allow", "deny"]


def test_an_ask_rule_does_not_carry_the_rest_of_the_line_past_otherwise_deny(world):
    judge = world.with_rules("ask: make", extends="readonly")
    assert verdicts(judge, "make", "make; rm x", "make > x") == ["ask", "deny", "deny"]


def test_a_rule_on_an_effect_holds_whichever_program_has_it(world):
    judge = world.with_rules("allow: {delete: build/**}", "deny: {delete: data}")
    assert set(verdicts(judge, "rm -r build", "unlink build/a", "find build -delete")) == {"allow"}
    assert set(verdicts(judge, "rm -r builder", "rm build/../x", "find . -name x -delete")) == {
        "ask"
    }
    assert set(verdicts(judge, "rm data/a", "rm -r ../project", "cd data && rm a")) == {"deny"}


def test_an_unknown_target_raises_doubt_only_where_the_sandbox_would_let_it_land(world):
    anywhere, line = "allow: {delete: any}", "xargs rm -r -- < list"
    assert world.with_rules(anywhere).decide(line).verdict == "allow"
    assert world.with_rules(anywhere, "deny: {delete: data}").decide(line).verdict == "ask"
    unconfined = world.with_rules("{allow: rm *, grant: {unconfined: true}}")
    assert unconfined.decide(line).verdict == "ask"


def test_moving_a_directory_does_not_take_it_out_of_a_rules_sight_unasked(world):
    judge = world.with_rules("deny: {write: lib/generated}")
    assert verdicts(judge, "mv lib old", "mv docs old", "touch lib/a") == ["ask", "allow", "allow"]


def test_a_link_in_the_workspace_does_not_stretch_an_allow_rule(world):
    (world.workspace / "out").symlink_to(world.outside)
    judge = world.with_rules("allow: {delete: out/**}", "{allow: make, grant: {write: out}}")
    assert judge.decide("rm out/file").verdict == "ask"
    assert judge.decide("make").grant.write == (str(world.workspace),)


def test_wildcards_in_the_name_of_the_workspace_are_plain_characters(world):
    world.workspace = world.workspace.rename(world.home / "pro[j]ect*")
    assert world.with_rules("deny: {write: '*.lock'}").decide("touch a.lock").verdict == "deny"


def test_without_a_workspace_nothing_is_inside_it(world):
    judge = world.judge(world.policy("allow: {write: '**'}"), in_workspace=False)
    assert judge.decide("touch notes").verdict == "ask"
    assert judge.decide("make").grant == Grant()


def test_no_rule_lets_a_job_at_its_keeper_or_at_protected_paths(world):
    policy = world.write(
        world.workspace / "policy.yaml",
        """
        rules:
          - allow: {read: any, write: any, delete: any}
          - {allow: '* *', grant: {unconfined: true}}
        """,
    )
    judge = world.judge(policy, keeper=(f"{world.workspace}/.venv",))
    for command in ("echo >> policy.yaml", "rm -r .venv/lib", "touch ~/.config/reach/policy.csv"):
        decision = judge.decide(command)
        assert (decision.verdict, decision.grant) == ("deny", Grant())
        assert "no job may change" in decision.reason
    assert verdicts(judge, f"ls {world.state}", "cat ~/.aws/config") == ["deny", "deny"]
    assert verdicts(judge, "cat policy.yaml", "touch .venv2") == ["allow", "allow"]


def test_a_protected_path_is_found_through_links_either_way(world):
    world.write(world.outside / "keys/id")
    (world.home / ".ssh").symlink_to(world.outside / "keys")
    (world.workspace / "key").symlink_to(world.home / ".ssh/id")
    assert set(verdicts(world.judge(), "cat key", "cat ~/.ssh/id", "rm ~/.ssh")) == {"deny"}


def test_roles_reach_any_depth_and_only_their_members(world):
    rows = [f"g, role{n}, role{n + 1}" for n in range(2000)]
    rows += ["g, ada, role0", "p, role2000, make, *, allow", "p, bob, ls, , deny"]
    policy = world.write("policy.csv", "\n".join(rows))
    assert verdicts(world.judge(policy, "ada"), "make", "ls -l") == ["allow", "allow"]
    assert verdicts(world.judge(policy, "bob"), "make", "ls -l") == ["ask", "deny"]


def test_a_policy_can_teach_a_program(world):
    world.write("knowledge/mine.yaml", "frob:\n  operands: read*\n")
    policy = world.write("policy.yaml", "extends: default\nprograms: knowledge")
    assert [world.judge(one).decide("frob a").verdict for one in ("default", policy)] == [
        "ask",
        "allow",
    ]


@pytest.mark.parametrize("command", ["", (), "echo " + "a" * 20_000_000], ids=len)
def test_a_line_that_cannot_be_judged_is_denied_with_its_reason(world, command):
    decision = world.judge().decide(command)
    assert decision.verdict == "deny"
    assert decision.reason


def test_a_refusal_says_what_would_happen_and_cites_its_rule(world):
    judge = world.with_rules("{deny: git push, why: releases go through CI}")
    assert judge.decide(f"touch {world.outside}/a").reason == (
        f"writes outside the workspace ({world.outside}/a)"
    )
    assert judge.decide("curl https://a.example").reason == "uses the network (a.example)"
    denied = judge.decide("git push")
    assert denied.reason.endswith("releases go through CI")
    assert denied.rules == (f"{world.root}/policy.yaml:3: deny: git push",)


def test_threads_get_the_answers_that_one_would(world):
    judge = world.with_rules(*(f"{('allow', 'deny')[n % 2]}: tool{n} *" for n in range(200)))
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: judge.decide(f"tool{n % 200} x").verdict, range(1000))
    assert list(answers) == ["allow", "deny"] * 500


def test_rules_on_other_programs_cost_nothing(world):
    def best_time(judge):
        times = []
        for _ in range(30):
            start = time.perf_counter()
            verdicts(judge, *(f"cat file{n}" for n in range(20)))
            times.append(time.perf_counter() - start)
        return min(times)

    rows = "".join(f"p, *, tool{n}, run, deny\n" for n in range(10_000))
    assert best_time(world.judge(world.write("big.csv", rows))) < 3 * best_time(world.judge())
