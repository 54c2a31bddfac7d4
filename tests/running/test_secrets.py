"""Secrets reach the job, and nothing that reach prints or stores."""

import random
from itertools import pairwise

import pytest

from reach_sandbox import Reach
from reach_worker.redaction import Redactor

SECRET = "decoy-0123456789"


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)


def stored(world):
    return b"".join(path.read_bytes() for path in world.state.rglob("*") if path.is_file())


def test_a_yes_gives_a_secret_only_with_its_flag(world):
    line = ("-c", 'echo "${#TOKEN}"')
    refused = world.reach("run", "--yes", *line)
    assert refused.returncode == 126 and b"--secret TOKEN" in refused.stderr
    assert world.reach("run", "--secret", "TOKEN", *line).returncode == 126
    assert world.reach("run", "--yes", "--secret", "TOKEN", *line).stdout == b"16\n"
    assert b"UNSET is not set" in world.reach("run", "-y", "--secret", "UNSET", "true").stderr


@pytest.mark.parametrize("mode", [(), ("--json",), ("--key", "k")])
def test_it_is_taken_out_of_output_even_when_it_comes_in_pieces(world, mode):
    world.write(
        "task.sh",
        'printf "a ${TOKEN%??????}"; sleep 0.05; echo "${TOKEN#??????????} b"; echo $TOKEN >&2\n'
        'head -c 1500000 /dev/zero; ls -d . "$TOKEN"; printf decoy',
    )
    done = world.reach("run", *mode, "--yes", "--secret", "TOKEN", "sh", "task.sh", SECRET)
    assert b"a [secret] b" in done.stdout and b"decoy" in done.stdout
    assert SECRET.encode() not in done.stdout + done.stderr + stored(world)


def test_it_is_taken_out_of_refusals_and_of_check(world):
    for command in (("run",), ("check",), ("check", "--json"), ("run", "--json")):
        done = world.reach(*command, "-c", 'rm "$TOKEN"')
        assert b"[secret]" in done.stdout + done.stderr
        assert SECRET.encode() not in done.stdout + done.stderr + stored(world)


def test_a_passed_variable_that_looks_secret_is_treated_as_one(world):
    with Reach() as reach:
        result = reach.run("printenv API_KEY PLAIN", env={"API_KEY": SECRET, "PLAIN": "visible!"})
    assert result.stdout == "[secret]\nvisible!\n"


def test_a_secret_file_is_private_and_goes_with_its_job(world):
    world.write("task.sh", 'echo "[$TOKEN]"; stat -c %a "$TOKEN_FILE"; wc -c < "$TOKEN_FILE"')
    with Reach("confined", workers=1) as reach:
        result = reach.run("sh task.sh", secret_file="TOKEN", yes=True)
        assert result.stdout.split() == ["[]", "600", "16"]
        assert SECRET not in reach.run("sh -c 'cat $TMPDIR/.??*; python3 -V'").stdout
    assert SECRET.encode() not in stored(world)


def test_chunks_never_change_what_is_taken_out():
    generator = random.Random(4)
    for _ in range(2000):
        secrets = [bytes(generator.choices(b"ab", k=generator.randint(1, 5))) for _ in range(2)]
        data = bytes(generator.choices(b"abc", k=30))
        whole, pieces = Redactor(secrets), Redactor(secrets)
        cuts = sorted({0, 30, *generator.choices(range(30), k=9)})
        chunks = [data[start:end] for start, end in pairwise(cuts)]
        assert b"".join(map(pieces.feed, [*chunks, b""])) == whole.feed(data) + whole.feed(b"")


def test_credentials_go_only_to_the_program_that_logs_in_and_only_when_given(world):
    world.write("../.netrc", "decoy login\n")
    world.write("../.pgpass", "decoy password\n")
    tool = world.write("../tools/login", "#!/bin/sh\ncat ~/.netrc ~/.pgpass 2> /dev/null; exit 1\n")
    tool.chmod(0o755)
    entry = "login: {needs: network credentials, credentials: ~/.netrc}"
    programs = world.write("../programs/login.yaml", entry).parent
    policy = world.write("../policy.yaml", f"extends: default\nprograms: [{programs}]\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{tool.parent}:/usr/bin:/bin")
        with Reach(policy) as reach:
            without = reach.run("login", yes=True)
            assert without.stdout == "" and "--credentials" in without.hint
            assert reach.run("login", yes=True, credentials=True).stdout == "decoy login\n"
            policy.write_text(f"{policy.read_text()}rules:\n{reach.check('login').hint}")
        with Reach(policy) as reach:
            assert reach.run("login | tail -n 1").stdout == "decoy login\n"
            assert reach.check("login; grep -r decoy ~").verdict == "ask"


@pytest.mark.parametrize(
    ("beside", "verdict"),
    [("tail -n 1", "allow"), ("echo $TOKEN | base64", "ask"), ("env | rev", "ask")],
)
def test_a_reader_beside_the_command_that_earned_a_secret_cannot_print_it(world, beside, verdict):
    rule = "  - {allow: make deploy, grant: {secret: [TOKEN]}}"
    reach = Reach(world.write("../policy.yaml", f"extends: default\nrules:\n{rule}"))
    assert reach.check(f"make deploy | {beside}").verdict == verdict


@pytest.mark.parametrize("secret", ["decoy*0123456789", "decoy'0123456789", 'decoy"[0123456789'])
@pytest.mark.parametrize("command", ["run", "check"])
def test_quoting_it_for_a_rule_does_not_reveal_it(world, secret, command):
    for words in (("rm", f"../{secret}"), ("make", secret)):
        done = world.reach(command, "--env", f"API_KEY={secret}", "--", *words)
        assert b"[secret]" in done.stdout + done.stderr
        assert b"0123456789" not in done.stdout + done.stderr + stored(world)


def test_a_question_holds_it_nowhere(world):
    world.write(f"../shelf/{SECRET}/file", "")
    questions = []
    with Reach(approver=questions.append) as reach:
        reach.run('rm -r "../shelf/$API_KEY"; touch "../$API_KEY"', env={"API_KEY": SECRET})
    assert questions[0].env == ("API_KEY=[secret]",) and SECRET not in repr(questions)


def test_a_preview_does_not_show_one_of_several_lines(world):
    key = {"API_KEY": f"{SECRET}\n{SECRET[::-1]}"}
    with Reach() as reach, reach.preview("printenv API_KEY > copy", env=key) as preview:
        assert "+[secret]\n" in preview.diff and SECRET not in preview.diff


def test_cutting_a_long_nested_command_short_leaves_no_half_of_it(world):
    policy = world.write("../policy.yaml", "extends: confined\nrules: [deny: touch]")
    world.write("task.sh", 'for n in 483 496; do touch "$(printf %${n}s)$API_KEY"; done')
    with Reach(policy) as reach:
        result = reach.run("sh task.sh", env={"API_KEY": SECRET})
    assert "stopped `touch" in result.hint and "touch ..." in result.started
    assert SECRET[:8] not in f"{result.hint} {result.started}"
