"""A scratch home with a project in it. Commands are only ever judged here, never run."""

import textwrap
from pathlib import Path

from reach_sandbox.effects.model import Scene
from reach_sandbox.policy import Judge, Policy, load_policy


class World:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.home = self.root / "home"
        self.workspace = self.home / "project"
        self.state = self.home / ".local/state/reach"
        self.outside = self.root / "srv"
        self.system_policy = self.root / "etc/policy.yaml"
        self.environ = {"HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        for name in (".git/hooks", "build", "data", "docs", "lib"):
            (self.workspace / name).mkdir(parents=True)
        (self.outside / "cache").mkdir(parents=True)

    def write(self, path: Path | str, text: str | bytes = "") -> Path:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return file

    def load(self, source: Path | str | None) -> Policy:
        return load_policy(source, self.environ, str(self.system_policy))

    def judge(
        self,
        source: Path | str = "default",
        subject: str = "ada",
        keeper: tuple[str, ...] = (),
        in_workspace: bool = True,
    ) -> Judge:
        workspace = str(self.workspace) if in_workspace else None
        scene = Scene(workspace or str(self.home), str(self.home), self.environ, workspace)
        return Judge(self.load(source), subject, scene, keeper, (str(self.state),))

    def policy(self, *rules: str, extends: str = "default") -> Path:
        lines = [f"extends: {extends}", "rules:", *(f"- {rule}" for rule in rules)]
        return self.write("policy.yaml", "\n".join(lines).encode())

    def with_rules(self, *rules: str, extends: str = "default") -> Judge:
        return self.judge(self.policy(*rules, extends=extends))
