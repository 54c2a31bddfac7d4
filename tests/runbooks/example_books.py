"""Runs a shipped example under its own policy, with only its addresses and waits changed."""

from pathlib import Path

from world import json_lines

EXAMPLES = Path(__file__).parents[2] / "examples"


class Example:
    def __init__(self, world, name, changes):
        self._world = world
        texts = [(EXAMPLES / name / f"{file}.yaml").read_text() for file in (name, "policy")]
        for old, new in changes.items():
            assert old in "".join(texts)
            texts = [text.replace(old, new) for text in texts]
        book, policy = map(world.write, ("../book.yaml", "../policy.yaml"), texts, strict=False)
        self._arguments = (str(book), "--policy", str(policy))

    def undecided(self, *params):
        """The steps that its plan does not allow in advance."""
        plan = json_lines(
            self._world.reach("book", "plan", *self._arguments, "--json", *params).stdout
        )
        assert plan
        return [entry["id"] for entry in plan if entry["verdict"] != "allow"]

    def start(self, *params):
        return self._world.start("book", "run", *self._arguments, "--json", *params)

    def run(self, *params, outcome="finished"):
        return ended(self.start(*params), outcome)


def ended(process, outcome="finished"):
    """The run's record."""
    output, errors = process.communicate(timeout=60)
    assert output, errors
    record = json_lines(output)[-1]
    assert record["outcome"] == outcome, (record["reason"], errors, record)
    assert (process.returncode == 0) == (outcome == "finished")
    return record
