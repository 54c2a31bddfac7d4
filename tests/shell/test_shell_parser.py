import random
import subprocess
import time

import pytest
from msgspec import Struct

from reach_sandbox.errors import ReachError
from reach_sandbox.shell import MAX_LENGTH, MAX_NESTING, parse
from reach_sandbox.shell.tree import Simple


def commands(node):
    """The words of every simple command in a tree, outermost first."""
    found = [node.words] if isinstance(node, Simple) and node.words else []
    if isinstance(node, Struct):
        node = [getattr(node, field) for field in node.__struct_fields__]
    if isinstance(node, list | tuple):
        found += [words for child in node for words in commands(child)]
    return found


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"""a 'b c' "d e" f\ g h''i "" """, ["a", "b c", "d e", "f g", "hi", ""]),
        (r'a "x\ny" "\$z\"" \#', ["a", "x\\ny", '$z"', "#"]),
        (r"a $'\x72m\t\'\101' $'cut\0off'", ["a", "rm\t'A", "cut"]),
        ("a b\\\nc \\\n d # e", ["a", "bc", "d"]),
        ("a b#c {} [ $", ["a", "b#c", "{}", "[", "$"]),
        ("git push >/dev/null --force 2>&1", ["git", "push", "--force"]),
        ("x=1 >f y=2 a z=3", ["a", "z=3"]),
        ("a if then } done", ["a", "if", "then", "}", "done"]),
    ],
)
def test_quotes_and_redirects_leave_the_words_that_bash_would(line, words):
    script = parse(line)
    assert (script.problem, commands(script.body)) == (None, [words])


@pytest.mark.parametrize(
    "line",
    [
        "ls | grep x | wc -l\nrm y 2>&1",
        "a && ! time -p rm y || b &",
        "(a; { rm y; }) |& b",
        "if a; then b; elif c; then d; else rm y; fi",
        "until a; do rm y; done < f",
        "for x in $(rm y); do a; done",
        "for ((i = 0; i < 3; i++)); do rm y; done",
        "case $x in a | b) c ;; (*) rm y ;& esac",
        "a $(case x in x) rm y ;; esac)",
        "[[ -n $(rm y) && a < b ]]",
        "a ${x#$(rm y)}",
        'a "${x:-"`rm y`"}"',
        "a `b \\`rm y\\``",
        "a $((1 + $(rm y)))",
        "a <(rm y)",
        "a <<E\n$(rm y)\nE",
        "a <<-E <<'F'\n\tb\n\tE\n$(\nF\nrm y",
        "a <<E\nE\\\n\nrm y",
        "a $(b <<E\n)\nE\n); rm y",
        "f() { rm y; }",
        "function f { rm y; }",
    ],
)
def test_a_command_is_found_wherever_it_stands(line):
    script = parse(line)
    assert script.problem is None
    assert ["rm", "y"] in commands(script.body)


@pytest.mark.parametrize(
    "line",
    [
        "fi; rm y",
        "a ) rm y",
        "a | | rm y",
        "if a; then rm y",
        "rm y; a 'open",
        "x=([1]=$(rm y))",
        "coproc rm y",
        "select x in a; do rm y; done",
        "a $[1]; rm y",
        "a ${ b; }; rm y",
        "((a); rm y)",
    ],
)
def test_what_is_not_understood_is_a_problem_and_hides_no_command(line):
    script = parse(line)
    assert script.problem
    assert ["rm", "y"] in commands(script.body)


def test_a_quoted_here_document_is_only_text():
    assert commands(parse("cat <<'E'\n$(rm y)\nrm y\nE").body) == [["cat"]]


@pytest.mark.parametrize("opener", ["( ", "$(", "{ ", "${x:-", '"$(', "if ", "f() ", "coproc "])
def test_deep_nesting_is_refused(opener):
    with pytest.raises(ReachError, match=str(MAX_NESTING)):
        parse(opener * 5000)


def test_a_line_too_long_for_bash_is_refused():
    with pytest.raises(ReachError, match="longer"):
        parse("é" * (MAX_LENGTH // 2 + 1))


@pytest.mark.parametrize(
    "unit", ["a ", "a;", "'", "\\\n", ") ", "<<E ", "[[ ", "a=", "`", "1", "! "]
)
def test_the_longest_line_is_read_quickly_whatever_it_repeats(unit):
    start = time.process_time()
    parse(unit * (MAX_LENGTH // len(unit)))
    assert time.process_time() - start < 2


def test_token_soup_that_we_accept_is_valid_bash():
    marks = "a b ; & | && || ( ) { } ! > < <<< ' \" $( ${a} # = \\ ;; $"
    tokens = [*marks.split(), "\n", " "]
    tokens += ["if a; then", "else", "fi", "for x in", "do", "done", "case a in", "esac", "f()"]
    rng = random.Random(1)
    lines = (" ".join(rng.choices(tokens, k=rng.randint(2, 7))) for _ in range(4000))
    accepted = [line for line in lines if parse(line).problem is None][:300]
    assert len(accepted) == 300
    for line in accepted:
        checked = subprocess.run(["bash", "-n", "-c", "--", line], capture_output=True)
        assert checked.returncode == 0, line
