"""Runs the manual's commands and programs, page by page, as a reader would paste them."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from gates import Gate, kill_while_running
from models.scripted import KEY, Scripted, finish
from world import wait_until

ROOT = Path(__file__).parents[1]
_BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```|^    ((?:\w+ -b \| )?reach [^\n]*)$")
_NOT_HERE = ("scripts/", "python3 -m venv", "/tmp/bench/")
"""They install or measure. CI runs `scripts/test` and `scripts/demo`."""
EXITS = {
    "rm -r ../cache": 126,
    "policy diff old.yaml": 1,
    "policy lint": 1,
    "book plan": 10,
}
FILES = {
    "notes.txt": "TODO old\nTODO\nTODO\n",
    "build/a.o": "",
    "../cache/a": "",
    "Makefile": "clean:\n\trm -r build\n",
    "nightly.txt": "sort notes.txt\nwc -l notes.txt\n",
    "old.yaml": "extends: default\nrules:\n  - deny: git push --force\n",
    "new.yaml": "extends: default\n",
    "policy.yaml": "extends: default\nrules:\n- {allow: python3 *, grant: {unconfined: true}}\n",
    "policies/agent.yaml": "extends: confined\n",
}


def blocks(page):
    for match in _BLOCK.finditer(page.read_text()):
        language, text = (match[1], match[2]) if match[2] else ("sh", match[3])
        if language == "console":
            yield "sh", "\n".join(re.findall(r"(?m)^\$ (.*)", text))
        elif language in ("sh", "python") or re.match(r"# [\w/]+\.yaml\n", text):
            yield language, text


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if [*blocks(page)]]


class Reader:
    def __init__(self, world):
        self.world, self.swaps, self.variables = world, {}, ""
        self.prelude = "from reach_sandbox import Reach\nnames = ['notes.txt']\n"

    def follow(self, language, text):
        for old, new in self.swaps.items():
            text = text.replace(old, new)
        if language == "yaml":
            self.world.write(text.split()[1], text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", self.prelude + text], check=True, timeout=60)
        else:
            for line in text.splitlines():
                self.type(line)

    def type(self, line):
        if line.startswith(("reach serve", "reach fleet worker")):
            with (log := self.world.root / "daemon.log").open("wb") as errors:
                self.world.start(*line.removesuffix(" &").split()[1:], stderr=errors)
            wait_until(lambda: re.search("serving|listening", log.read_text()))
        elif not line.startswith(_NOT_HERE):
            kept = self.world.root / "variables"
            script = (
                f"{self.variables}\n{line}\ncode=$?; declare -p job old 2>&- >{kept}; exit $code"
            )
            options = {"stdin": subprocess.DEVNULL, "text": True, "start_new_session": True}
            done = subprocess.run(
                ["bash", "-c", script], capture_output=True, timeout=60, **options
            )
            expected = next((code for words, code in EXITS.items() if words in line), 0)
            assert done.returncode == expected, (line, done.stderr)
            if "--preview" in line:  # there is nobody to say yes
                assert (self.world.workspace / "build/a.o").exists()
            self.variables, self.said = kept.read_text(), done.stdout + done.stderr


@pytest.fixture
def reader(world):
    for name, content in FILES.items():
        world.write(name, content)
    return Reader(world)


def for_git(reader, request):
    identity = "-c user.name=a -c user.email=a@example.com"
    reader.type(f"git init -q; git add .; git {identity} commit -qm a")
    reader.type("git update-ref refs/remotes/origin/main HEAD")


def for_import(reader, request):
    (reader.world.workspace / "policy.yaml").unlink()
    reader.world.write(".claude/settings.json", '{"permissions": {"allow": ["Bash(make test)"]}}')
    reader.world.write("../.codex/rules/default.rules", 'prefix_rule(["make"], "prompt")')
    reader.swaps["[FILE] [-o DIR] [--json]"] = "policy.yaml -o casbin"


def for_ledger(reader, request):
    kill_while_running(reader.world, Gate(reader.world))
    reader.swaps["resolve 42"] = "resolve 1"


def for_service(reader, request):
    reader.swaps["a3f09c1d2"] = "3"


def for_ask(reader, request):
    patch = request.getfixturevalue("monkeypatch")
    servers = {maker: Scripted(maker) for maker in ("openai", "anthropic")}
    for maker, server in servers.items():
        request.addfinalizer(server.shutdown)
        server.script[:] = [finish()] * 3
        patch.setenv(f"{maker.upper()}_API_KEY", KEY)
    patch.setenv("ANTHROPIC_BASE_URL", servers["anthropic"].url)
    reader.swaps |= {"http://127.0.0.1:8080": servers["openai"].url, "journalctl -b": "echo log"}


def for_fleet(reader, request):
    """One machine is the sender, the broker and the only host."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    options = ["--port", port, "--bind", "127.0.0.1", "--requirepass", "PASSWORD", "--save", ""]
    redis = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
    request.addfinalizer(lambda: (redis.kill(), redis.wait()))
    reader.world.write("deploy.sh", "#!/bin/sh\n").chmod(0o755)
    reader.swaps |= {"10.0.0.5:6379": f"127.0.0.1:{port}", " web2:web db1:db": "", ",web2": ""}
    reader.swaps |= {"/srv/app": os.getcwd(), "/etc/ops/policy.yaml": "confined"}


PREPARE = {"audit": for_git, "diff": for_git, "import": for_import, "ledger": for_ledger}
PREPARE |= {"service": for_service, "ask": for_ask, "fleet": for_fleet}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_works(reader, request, page):
    if page.stem in PREPARE:
        PREPARE[page.stem](reader, request)
    for language, text in blocks(page):
        reader.follow(language, text)


def test_the_readmes_refusal_is_the_real_one(reader):
    reader.type("reach run -- rm -r ../cache")
    assert (
        reader.said.replace(str(reader.world.home), "/srv").replace("~/", "/srv/")
        in PAGES[0].read_text()
    )


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                slugs = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                assert anchor in slugs, (page, path, anchor)
