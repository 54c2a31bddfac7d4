"""What `reach book run` shows while it runs."""

import fcntl
import re
import struct
import termios

from console import Console
from gates import CONFINED, Gate

FAILING = r"""
steps:
  - id: first
    run: "true"
    undo: [{run: echo back}]
  - id: second
    sh: seq 50 >&2; printf '\033]0;owned\007\n' >&2; exit 3
"""


def as_displayed(written):
    """Follows the view's only cursor movement: up, and erase from there."""
    shown = []
    for line in re.sub(r"\x1b\[(\?7[hl]|\d+m|K)", "", written).split("\n"):
        *erasures, text = re.split(r"\r\x1b\[(\d+)A\x1b\[J", line)
        del shown[len(shown) - sum(map(int, erasures[1::2])) :]
        shown.append(text.strip("\r"))
    return shown[:-1]


def test_off_a_terminal_each_step_gets_a_line_and_a_failure_its_reason(world):
    world.write("book.yaml", FAILING)
    done = world.reach("book", "run", "book.yaml", *CONFINED)
    shown = done.stderr.decode()
    headlines = re.findall(r"^(ok|failed) +((?:undo )?\w+)", shown, re.MULTILINE)
    assert headlines == [("ok", "first"), ("failed", "second"), ("ok", "undo first")]
    assert re.search(r"^ +exit.* 3$", shown, re.MULTILINE)
    assert re.findall(r"\| (.*)", shown) == [*map(str, range(42, 51)), r"\x1b]0;owned\x07"]
    assert not {"\x1b", "\r"} & set(shown)
    assert done.stdout.startswith(b"book rolled back (1 ok, 1 failed;")


def test_the_live_view_fits_the_window_and_leaves_one_line_for_each_step(world, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    gate = Gate(world)
    quick = "".join(f"- {{id: quick{n}, run: 'true'}}\n" for n in range(500))
    slow = "".join(f"- {{id: slow{n}, after: quick499, sh: '{gate.line}'}}\n" for n in range(6))
    world.write("book.yaml", f"steps:\n{quick}{slow}")
    with Console("book", "run", "book.yaml", "-j", "6", *CONFINED) as console:
        fcntl.ioctl(console.master, termios.TIOCSWINSZ, struct.pack("4H", 6, 60, 0, 0))
        console.expect("3 more running", times=2)
        live = as_displayed(console.screen[: console.screen.rindex("\r\x1b[4A")])
        assert [line.split()[0] for line in live[500:503]] == ["running"] * 3
        assert "500/506" in live[503]
        assert (len(live), max(map(len, live))) == (504, 60)
        gate.open()
        assert console.finish() == 0
    *steps, summary = as_displayed(console.screen)
    assert [line.split()[0] for line in steps] == ["ok"] * 506
    assert summary.startswith("book finished (506 ok;")


def test_nothing_is_drawn_over_a_question(world, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    gate = Gate(world)
    world.write(
        "book.yaml",
        f"""
        steps:
          - {{id: ask, run: 'true', approve: Go on}}
          - {{id: beside, after: [], sh: '{gate.line}'}}
          - {{id: last, run: touch reached}}
        """,
    )
    with Console("book", "run", "book.yaml", "-j", "2", *CONFINED) as console:
        console.expect("[y")
        gate.open()
        console.type("y\n")
        assert console.finish() == 0
    shown = as_displayed(console.screen)
    assert any("[y" in line for line in shown)
    assert sum(line.startswith("ok ") for line in shown) == 3
