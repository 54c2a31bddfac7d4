"""Parameters are checked, and a value stays one piece of text wherever it is filled in."""

import subprocess

import pytest

from reach_sandbox.errors import ReachError
from reach_sandbox.runbooks.params import Param, bind
from reach_sandbox.runbooks.templates import CommandTemplate

AWKWARD = "a[$(touch ran)]  * `touch ran`; '\" ${params.x} \\ é\nb"


def words(line, **scope):
    return CommandTemplate.of_line(line).fill(scope).command


@pytest.mark.parametrize(
    ("param", "given", "value"),
    [
        (Param(), "1.10", "1.10"),
        (Param(type="int"), "010", 10),
        (Param(type="float"), "1e3", 1000.0),
        (Param(type="bool"), "No", False),
        (Param(type="list"), "a, b", ["a", "b"]),
        (Param(type="list"), '["a,b", 2]', ["a,b", "2"]),
        (Param(type="list"), "[]", []),
        (Param(min=0), "", ""),
        (Param(default=""), "", ""),
    ],
)
def test_a_parameter_gets_its_type_and_keeps_it_when_bound_again(param, given, value):
    assert bind({"x": param}, {"x": given}) == {"x": value}
    assert bind({"x": param}, {"x": value}) == {"x": value}


@pytest.mark.parametrize(
    ("param", "given", "cause"),
    [
        (Param(), {}, "give x=VALUE"),
        (Param(), {"xx": "1"}, "did you mean x"),
        (Param(), {"x": ""}, "is empty"),
        (Param(type="list"), {"x": ""}, "is empty"),
        (Param(), {"x": "a\0"}, "NUL"),
        (Param(pattern=r"\d+"), {"x": "1\n"}, "does not match"),
        (Param(pattern=r"\d+"), {"x": "\u0663"}, "does not match"),
        (Param(type="int"), {"x": "1,000"}, "not a whole number"),
        (Param(type="float"), {"x": "nan"}, "not a number"),
        (Param(type="int", min=1), {"x": "0"}, "less than the minimum"),
        (Param(type="list", choices=("web", "db")), {"x": "db,wbe"}, "did you mean web"),
    ],
)
def test_a_bad_value_is_refused(param, given, cause):
    with pytest.raises(ReachError, match=cause):
        bind({"x": param}, given)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("""echo 'a b' "c 'd'" e\\ f ''""", ("echo", "a b", "c 'd'", "e f", "")),
        ("echo a \\\n  b\n", ("echo", "a", "b")),
        ("docker ps -f {{ .ID }},{{.Names}}", ("docker", "ps", "-f", "{{ .ID }},{{.Names}}")),
        ("find -exec ls {} \\;", ("find", "-exec", "ls", "{}", ";")),
        ("curl http://[::1]/?a=1", ("curl", "http://[::1]/?a=1")),
        ("echo $${HOME} '$HOME'", ("echo", "${HOME}", "$HOME")),
        ("echo ${params.x} '<${params.x}>'", ("echo", AWKWARD, f"<{AWKWARD}>")),
        ("echo ${params.all} ${params.all[-1]}", ("echo", "a b", "c", "c")),
    ],
)
def test_a_line_is_split_first_and_filled_in_once(line, expected):
    assert words(line, params={"x": AWKWARD, "all": ["a b", "c"]}) == expected


@pytest.mark.parametrize(
    "line",
    [
        *("ls | wc", "ls > a", "ls; ls", "ls *.log", "ls {a,b}", "ls ~", "ls $HOME", 'ls "$(ls)"'),
        *("cd src", "A=1 ls", "ls\nls", "ls 'a", "ls \u2013l", "ls ${params.x:-a}"),
        "sh -c 'ls ${params.x}'",
        "env bash -o pipefail -ec ${params.x}",
    ],
)
def test_what_needs_a_shell_is_refused_with_a_hint(line):
    with pytest.raises(ReachError) as caught:
        CommandTemplate.of_line(line)
    assert caught.value.hint


def test_a_value_cannot_pose_as_an_option():
    with pytest.raises(ReachError, match="read as an option"):
        words("ls ${item}", item="-R")
    assert words("ls --hide=${item} -- ${item}", item="-R") == ("ls", "--hide=-R", "--", "-R")


@pytest.mark.parametrize("path", ["build/${item}", "${item}/lib", "a/${item}/b"])
def test_empty_output_cannot_shorten_a_path(path):
    with pytest.raises(ReachError, match="would name another path"):
        words(f"ls {path}", item="")


@pytest.mark.parametrize(
    "script",
    [
        "echo @",
        'echo "@"',
        'echo "$(echo @)"',
        "cat <<END\n@\nEND",
        "cat <<< @",
        "echo ${unset:-@}",
        'for each in @; do echo "$each"; done',
        'sh -c \'printf "%s\\n" "$1"\' sh @',
    ],
)
def test_bash_receives_a_value_unchanged(script, tmp_path):
    template = CommandTemplate.of_script(script.replace("@", "${params.x}"))
    filled = template.fill({"params": {"x": AWKWARD}})
    argv = ["bash", "-c", filled.command]
    assert subprocess.check_output(argv, env=filled.env, cwd=tmp_path).decode() == AWKWARD + "\n"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "script",
    [
        *("echo '@'", "cat <<'END'\n@\nEND", "echo $((@))", "[[ @ -gt 1 ]]", "echo ${a:@}"),
        *("eval ls @", 'sh -c "ls @"', "bash <<END\nls @\nEND", "printf -v @ a", "read @"),
    ],
)
def test_a_value_is_refused_where_bash_would_run_it_or_miss_it(script):
    with pytest.raises(ReachError, match=r"params\.x\} stands in"):
        CommandTemplate.of_script(script.replace("@", "${params.x}"))
