"""A real Redis, and hosts with a service, a worker, a policy and a state of their own."""

import os
import socket
import subprocess
import time
from types import SimpleNamespace

from gates import descendants, is_alive, lines
from world import REACH, json_lines, wait_until

POLICIES = {
    "a": "extends: confined\nrules: [{allow: 'sh leak.sh', grant: {secret: [API_TOKEN]}}]",
    "b": "extends: confined\nrules: [{deny: uname, for: ops}]",
    "c": "extends: default\nrules: [{allow: {code: any}, for: ops}]",
}


class Fleet:
    def __init__(self, root):
        self.root, self.processes = root, {}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.keys = f"redis://127.0.0.1:{self.port}/0", root / "keys"
        members = ("a:web", "b:web,eu", "c:db", "idle", "--sender", "ops", "--sender", "guest")
        init = [REACH, "fleet", "init", *members, "--broker", self.url, "--into", self.keys]
        subprocess.run(init, check=True, capture_output=True)
        self.config = ("--config", str(self.keys / "ops.sender.yaml"))
        self.hosts = {name: self._make_host(name) for name in POLICIES}
        self.start("broker")
        self.start(*(f"{name}.{part}" for name in POLICIES for part in ("service", "worker")))

    def _make_host(self, name):
        home = self.root / name
        (work := home / "work").mkdir(parents=True)
        (policy := home / "policy.yaml").write_text(POLICIES[name])
        env = {"HOME": str(home), "PATH": os.environ["PATH"], "API_TOKEN": f"decoy-of-{name}"}
        return SimpleNamespace(work=work, policy=policy, env=env)

    def start(self, *names):
        for name in names:
            host, _, part = name.partition(".")
            if part == "worker":
                argv = [REACH, "fleet", "worker", "--config", self.keys / f"{host}.host.yaml"]
                argv += ["--workspace", self.hosts[host].work, "--policy", self.hosts[host].policy]
            elif part:
                argv = [REACH, "serve"]
            else:
                argv = [
                    "redis-server",
                    "--port",
                    str(self.port),
                    "--bind",
                    "127.0.0.1",
                    "--save",
                    "",
                ]
            env = self.hosts[host].env if part else None
            with (self.root / f"{name}.log").open("wb") as log:
                self.processes[name] = subprocess.Popen(
                    argv, env=env, cwd=self.root, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )
        ready = ("is listening", "serving", "Ready to accept")
        for name in names:
            wait_until(lambda name=name: any(word in self.log(name) for word in ready), 60)

    def log(self, name):
        return (self.root / f"{name}.log").read_text()

    def kill(self, name):
        family = descendants(self.processes[name].pid)
        self.processes[name].kill()
        self.processes[name].wait()
        wait_until(lambda: not any(map(is_alive, family)))

    def close(self):
        for name in list(self.processes):
            self.kill(name)

    def results(self, world, command, *arguments):
        done = world.reach("fleet", command, *self.config, "--json", *arguments)
        self.code, self.errors = done.returncode, done.stderr.decode()
        return json_lines(done.stdout)

    def statuses(self, world, *arguments):
        return {each["host"]: each["status"] for each in self.results(world, "run", *arguments)}

    def effects(self, file):
        return {name: lines(host.work / file) for name, host in self.hosts.items()}


def unique():
    return f"f{time.monotonic_ns()}"
