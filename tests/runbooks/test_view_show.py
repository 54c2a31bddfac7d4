"""`reach show` for runs and batches, and their timeline."""

from html.parser import HTMLParser

import pytest

from gates import CONFINED
from reach_sandbox.runbooks.timeline_axis import Axis

HOSTILE = "</code><script>alert(1)</script>\x1b[2J\u202e\udcff"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def timeline(world, name):
    done = world.reach("show", name, "--html", "page.html")
    assert done.returncode == 0, done.stderr
    page = Page(world.workspace / "page.html")
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href", "style"}
    assert not {"\x1b", "\u202e"} & set(page.text)
    return page


def test_a_run_is_shown_as_text_json_and_a_page(world):
    steps = "- {id: one, run: 'true', undo: [{run: echo}]}\n- id: two\n  run: cat ${params.file}"
    world.write("book.yaml", f"params: {{file: {{type: string}}}}\nsteps:\n{steps}")
    arguments = ("run", "book.yaml", f"file={HOSTILE}", "--key", "k", "--json", *CONFINED)
    assert world.reach("book", *arguments).returncode
    (run,) = world.results("show", "k")
    assert (run["outcome"], run["params"]) == ("rolled_back", {"file": HOSTILE})
    assert [step["state"] for step in run["steps"]] == ["ok", "failed", "ok"]

    text = world.reach("show", "k").stdout.decode()
    assert "\x1b" not in text
    page = timeline(world, "k")
    assert page.tags.count("details") == 3
    for expected in ("rolled back", "undo one", "No such file", r"</script>\x1b[2J\u202e\xff"):
        assert expected in text
        assert expected in page.text


def test_a_large_batch_shows_what_went_wrong_and_the_slowest(world):
    world.write("jobs", "".join(f"echo {n}\n" for n in range(1100)) + "cat '<script>'\n")
    world.reach("batch", "jobs", "--name", "big")
    (batch,) = world.results("show", "big")
    assert (batch["outcome"], batch["counts"]) == ("failed", {"ok": 1100, "failed": 1})
    assert f"job {batch['not_ok'][0]}  cat '<script>'" in world.reach("show", "big").stdout.decode()
    assert "101 of 1,101 rows" in timeline(world, "big").text


def test_a_name_with_two_meanings_is_never_guessed(world):
    world.write("jobs", "true\n")
    world.reach("batch", "jobs", "--name", "x")
    world.reach("run", "--key", "x", "--", "true")
    assert b"--kind job or --kind batch" in world.reach("show", "x").stderr
    assert world.results("show", "x", "--kind", "batch")[0]["jobs"] == 1
    assert b"is one job" in world.reach("show", "x", "--kind", "job", "--html", "a.html").stderr
    assert b"would overwrite" in world.reach("show", "x", "--html", "jobs").stderr


def test_the_axis_cuts_out_the_night_before_a_resume():
    spans = [(0, 10), (5, 10), (50_000, 50_010)]
    axis = Axis(spans)
    assert [cut.seconds for cut in axis.cuts] == [49_990]
    assert [axis.place(at) for at in (0, 10, 50_000, 50_010)] == pytest.approx([0, 48, 52, 100])
    assert [axis.load(spans)[column] for column in (10, 70, 100, 150)] == [1, 2, 0, 1]
