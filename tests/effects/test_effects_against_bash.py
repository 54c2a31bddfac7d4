"""Generated lines run in real bash, over stubs that only record their arguments."""

import random
import re
import shutil
import subprocess

import pytest

from reach_sandbox.effects import analyze
from reach_sandbox.effects.model import Kind, Scene

BASH = shutil.which("bash")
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
"""
FRAGMENTS = [*WITHOUT_BLANKS.split(), "' '", '"a $A"', "\\ ", "\\\n"]


class Lines:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def word(self):
        return "".join(self.rng.choices(FRAGMENTS, k=self.rng.randint(1, 3)))

    def simple(self):
        words = [self.word() for _ in range(self.rng.randint(1, 3))]
        if self.rng.random() < 0.2:
            # A hidden name, so that no glob later in the line matches it.
            words.insert(self.rng.randint(0, len(words)), f">.out{self.rng.randint(1, 9)}")
        return " ".join([self.rng.choice(["pass", "fail"]), *words])

    def line(self, depth=2):
        if depth == 0:
            return self.simple()
        shape = self.rng.choice(
            [
                "@; @", "@ && @", "@ || @", "{ @; } | { @; }", "( @ ); @", "! { @; }", "@\n@",
                "v=%; @", "v=% pass; @", "cd d; @", "cd missing; @", "(cd d && @); @",
                "if @; then v=%; else @; fi; @", "for v in % %; do @; done; @",
                "for w in a b; do v=%; fail || break; v=%; done; @",
                "case % in a) @;; *) @;; esac", 'pass "$( @ )"', "export v=%; @",
                "{ pass <<END\n$( @ )\nEND\n}", "unset A; @",
            ]
        )  # fmt: skip
        return re.sub("[@%]", lambda m: self.line(depth - 1) if m[0] == "@" else self.word(), shape)


def matches(expected, words):
    pattern = "".join("(?:.*\x1f)?" if arg is None else re.escape(arg) + "\x1f" for arg in expected)
    return re.fullmatch(pattern, words, re.DOTALL)


@pytest.mark.parametrize("seed", range(3))
def test_bash_runs_and_writes_nothing_that_the_analysis_missed(seed, tmp_path):
    root = tmp_path.resolve()
    work, stubs, record = root / "work", root / "stubs", root / "record"
    (work / "d").mkdir(parents=True)
    stubs.mkdir()
    for name in ("a.txt", "b.txt", "c d.md", "d/e.txt"):
        (work / name).touch()
    for name in ("pass", "fail"):
        (stubs / name).write_text(STUB)
        (stubs / name).chmod(0o755)
    environ = {"PATH": str(stubs), "HOME": str(root), "RECORD": str(record), "LC_ALL": "C"}
    environ |= {"A": "one two", "B": " x.y.z", "E": "", "G": "*.txt"}
    scene = Scene(str(work), str(root), environ, str(work))
    lines = Lines(seed)
    exact = total = 0
    for _ in range(100):
        line = lines.line()
        parts = analyze(line, scene).parts
        record.write_text("")
        subprocess.run([BASH, "-c", line], cwd=work, env=environ, input=b"", capture_output=True)
        for ran in record.read_text().split("\x1e")[:-1]:
            fitting = [p for p in parts if p.program and matches((p.program, *p.args), ran)]
            assert fitting, (line, ran)
            total += 1
            exact += any(None not in part.args for part in fitting)
        written = {e.target for part in parts for e in part.effects if e.kind is Kind.WRITE}
        for path in work.rglob(".out*"):
            assert str(path) in written, line
            path.unlink()
    assert exact > 0.7 * total > 100
