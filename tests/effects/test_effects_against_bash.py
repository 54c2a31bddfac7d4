"""Generated lines run in real bash, over stubs that only record their arguments.

Set SEEDS for a longer run.
"""

import os
import random
import re
import shlex
import shutil
import subprocess

import pytest

from reach_sandbox.effects import analyze
from reach_sandbox.effects.model import Kind, Scene

BASH = shutil.which("bash")
UNREAD = (
    "runs a shell script",
    "a shell gets a script that is not known",
    "runs a program that is not known",
)
"""The analysis says that it could not read such a line, so it claims nothing about it."""
WRAPPERS = ("bash", "env", "timeout", "nice", "xargs", "find", "cat")
STUB = """#!/bin/sh
record=
for word in "${0##*/}" "$@"; do record="$record$word\037"; done
printf '%s\036' "$record" >> "$RECORD"
[ "${0##*/}" = pass ]
"""
WITHOUT_BLANKS = r"""
    a -x = : , / . 'q' "d" '' "" \$ \* $'\x41\t' ~ ~/h k=~ { } {a,b} {,c} {1..3} {03..1}
    {a,{b,c}d} * *.txt ?.txt [ab].txt [!a].* d/* */ '*' $A "$A" ${A} $B "$B" $E "$E" $U "$U"
    ${U:-z} ${A:-z} ${E:+z} "${A:+$B}" ${E-z} ${B%.*} ${B##*.} "${A#?}" $G "$G" $PWD $v "$v"
    "$1" "$@" "${r[@]}" $((1+2)) $(pwd)
"""
FRAGMENTS = [*WITHOUT_BLANKS.split(), "' '", '"a $A"', "\\ ", "\\\n", "$(echo a b)", '"`echo c`"']
REDIRECTS = [">", ">>", "2>", "&>", ">|", "3<>"]
# `@` is a line, `%` a word, `^` a simple command, and `Q` a line in quotes.
SHAPES = [
    "@; @", "@ && @", "@ || @", "{ @; } | { @; }", "( @ ); @", "! { @; }", "@\n@",
    "v=%; @", "v=% pass; @", "export v=%; @", "unset A; @", "r=(% %); @", "r+=(%); @",
    "cd d; @", "cd missing; @", "(cd d && @); @", "pushd d; @; popd; @",
    "if @; then v=%; else @; fi; @", "case % in a) @;; *) @;; esac",
    "for v in % %; do @; done; @", "for w in a b; do v=%; fail || break; v=%; done; @",
    "for ((i = 0; i < 2; i++)); do @; done", "while @; do v=%; break; done; @",
    "until ^; do @; break; done", "echo a | while read -r v; do @; done",
    "[ -n % ] && @", "[[ % == a* || -d d ]] || @", "{ @; } >.out0 <a.txt", "{ @; } & wait",
    'pass "$( @ )"', "cat <( @ )", "{ pass <<END\n$( @ )\nEND\n}", "pass <<< %",
    "F() { @; }; F % %; @", "F() { local v=%; fail || return; v=%; }; F; @",
    "eval Q; @", "bash -c Q _ %", "echo Q | bash", "bash <<< Q",
    "env v=% timeout 9 nice ^", "echo a b | xargs ^", "find d -type f -exec pass {} \\;",
]  # fmt: skip


class Lines:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def word(self):
        return "".join(self.rng.choices(FRAGMENTS, k=self.rng.randint(1, 3)))

    def simple(self):
        words = [self.word() for _ in range(self.rng.randint(1, 3))]
        if self.rng.random() < 0.2:
            # A hidden name, so that no glob later in the line matches it.
            words.insert(self.rng.randint(0, len(words)), self.redirect())
        return " ".join([self.rng.choice(["pass", "fail"]), *words])

    def redirect(self):
        return f"{self.rng.choice(REDIRECTS)}.out{self.rng.randint(1, 9)}"

    def line(self, depth=2):
        if depth == 0:
            return self.simple()
        fillers = {
            "@": lambda: self.line(depth - 1),
            "%": self.word,
            "^": self.simple,
            "Q": lambda: shlex.quote(self.line(depth - 1)),
            "F": lambda: f"f{depth}",  # so that no function calls itself
        }
        return re.sub("[@%^QF]", lambda mark: fillers[mark[0]](), self.rng.choice(SHAPES))


def matches(expected, words):
    pattern = "".join("(?:.*\x1f)?" if arg is None else re.escape(arg) + "\x1f" for arg in expected)
    return re.fullmatch(pattern, words, re.DOTALL)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "3"))))
def test_bash_runs_and_writes_nothing_that_the_analysis_missed(seed, tmp_path):
    root = tmp_path.resolve()
    work, stubs = root / "work", root / "stubs"
    (work / "d").mkdir(parents=True)
    stubs.mkdir()
    for name in ("a.txt", "b.txt", "c d.md", "d/e.txt"):
        (work / name).touch()
    for name in ("pass", "fail"):
        (stubs / name).write_text(STUB)
        (stubs / name).chmod(0o755)
    for name in WRAPPERS:
        (stubs / name).symlink_to(shutil.which(name))
    environ = {"PATH": str(stubs), "HOME": str(root), "LC_ALL": "C"}
    environ |= {"A": "one two", "B": " x.y.z", "E": "", "G": "*.txt"}
    scene = Scene(str(work), str(root), environ, str(work))
    lines = Lines(seed)
    exact = total = 0
    for number in range(100):
        line = lines.line()
        parts = analyze(line, scene).parts
        if any(effect.target in UNREAD for part in parts for effect in part.effects):
            continue
        record = root / f"record{number}"  # a stub in the background may outlast its line
        record.touch()
        environ["RECORD"] = str(record)
        subprocess.run([BASH, "-c", line], cwd=work, env=environ, input=b"", capture_output=True)
        for ran in record.read_text().split("\x1e")[:-1]:
            fitting = [p for p in parts if p.program and matches((p.program, *p.args), ran)]
            assert fitting, (line, ran)
            total += 1
            exact += any(None not in part.args for part in fitting)
        written = {e.target for part in parts for e in part.effects if e.kind is Kind.WRITE}
        for path in work.rglob(".out*"):
            assert written & {str(path), None}, line
            path.unlink()
    assert exact > 0.5 * total > 50
