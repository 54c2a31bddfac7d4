"""Named hosts and sockets: those and no others. Every server here is the test's own."""

import socket
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from reach_sandbox import Reach
from reach_worker.hosts import Endpoint, Hosts, NotGrantedError

FETCH = "import sys, urllib.request as u; print(u.urlopen(sys.argv[1], timeout=9).read().decode())"
TUNNEL = """
import http.client, os, sys, urllib.parse
proxy = urllib.parse.urlsplit(os.environ["https_proxy"])
connection = http.client.HTTPConnection(proxy.hostname, proxy.port)
connection.set_tunnel("127.0.0.1", int(sys.argv[1]))
connection.request("GET", "/tunnel")
print(connection.getresponse().read().decode())
"""


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hits += 1
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start():
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Echo))
        server.hits, server.place = 0, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def serve_once():
    """Returns the port, and a future of what `handle` makes of the first connection."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        listener.settimeout(20)

        def take(handle):
            with listener.accept()[0] as connection:
                connection.settimeout(20)
                return handle(connection)

        yield lambda handle: (listener.getsockname()[1], thread.submit(take, handle))


def count_bytes(connection):
    return sum(map(len, iter(lambda: connection.recv(1 << 16), b"")))


def with_grant(world, grant):
    rules = f"  - allow: [curl *, python3 *]\n    grant: {grant}\n"
    return Reach(world.write("../policy.yaml", f"extends: default\nrules:\n{rules}"), workers=1)


def test_a_granted_port_is_open_and_the_next_one_is_not(world, serve):
    granted, other = serve(), serve()
    with with_grant(world, f"{{net: ['{granted.place}']}}") as reach:
        for _ in range(2):
            assert reach.run(f"curl -sS http://{granted.place}/a").stdout == "/a"
        assert reach.run(["python3", "-c", FETCH, f"http://{granted.place}/b"]).stdout == "/b\n"
        assert not reach.run(f"curl -sSf http://{other.place}/").ok
        refused = reach.run(["python3", "-c", TUNNEL, str(other.server_port)])
        assert not refused.ok and f"--net {other.place}" in refused.hint
        assert reach.run(["python3", "-c", TUNNEL, str(granted.server_port)]).stdout == "/tunnel\n"
    assert (granted.hits, other.hits) == (4, 0)


def test_a_host_without_a_port_goes_through_the_proxy(world, serve):
    server = serve()
    with with_grant(world, "{net: [localhost]}") as reach:
        url = f"http://localhost:{server.server_port}/a?b=c"
        assert reach.run(["curl", "-sS", url]).stdout == "/a?b=c"
        assert reach.run(["python3", "-c", FETCH, url]).stdout == "/a?b=c\n"


def test_a_granted_name_that_leads_to_this_machine_is_refused(serve, monkeypatch):
    server = serve()
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))
    wanted = Endpoint("api.example.test", server.server_port)
    for granted in (["api.example.test"], ["*.example.test"], [f"*:{server.server_port}"]):
        with pytest.raises(NotGrantedError, match=server.place):
            Hosts(granted).connect(wanted)
    with pytest.raises(NotGrantedError):
        Hosts(["127.*"]).connect(Endpoint("127.example.test", server.server_port))
    Hosts(["api.example.test", "127.0.0.1"]).connect(wanted).close()


def test_a_program_that_knows_no_proxy_finds_a_door_for_each_host_and_port(world):
    look = "import socket; print(socket.gethostbyname('db.example.test'))"
    with with_grant(world, "{net: ['db.example.test:5432']}") as reach:
        assert reach.run(["python3", "-c", look]).stdout.startswith("127.77.")


def test_a_flag_asks_for_a_host_and_a_yes_gives_only_that(world, serve):
    granted, other = serve(), serve()
    line = f"curl -sS http://{granted.place}/a http://{other.place}/b"
    assert world.result("--net", granted.place, "-c", line)["status"] == "needs_approval"
    assert world.result("--yes", "--net", granted.place, "-c", line)["stdout"] == "/a"
    assert world.result("--yes", "-c", line)["stdout"] == "/a/b"


def test_the_rule_that_a_refusal_suggests_lets_the_command_work(world, serve):
    line = f"curl -sS http://{serve().place}/a"
    policy = world.write("../policy.yaml", f"extends: default\nrules:\n{Reach().check(line).hint}")
    with Reach(policy) as reach:
        assert reach.run(line).stdout == "/a"


@pytest.mark.parametrize("size", [5, 12 << 20])
def test_what_a_job_sent_just_before_it_ended_arrives(world, serve_once, size):
    def read_slowly(connection):
        chunks = iter(lambda: connection.recv(1 << 18), b"")
        return sum(time.sleep(0.01) or len(chunk) for chunk in chunks)

    port, received = serve_once(read_slowly)
    send = f"socket.create_connection(('127.0.0.1', {port})).sendall(bytes({size})); os._exit(0)"
    with with_grant(world, f"{{net: ['127.0.0.1:{port}']}}") as reach:
        assert reach.run(["python3", "-c", f"import os, socket; {send}"]).ok
    assert received.result() == size


def test_an_answer_that_breaks_off_does_not_pass_for_a_whole_one(world, serve_once):
    def break_off(connection):
        connection.recv(1 << 16)
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\nhalf")
        time.sleep(0.1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    port, _ = serve_once(break_off)
    with with_grant(world, "{net: [localhost]}") as reach:
        result = reach.run(f"curl -sS http://localhost:{port}/")
    assert (result.stdout, result.ok) == ("half", False)


def test_a_server_that_keeps_alive_gets_no_request_for_another(world, serve, serve_once):
    def keep_alive(connection):
        connection.recv(1 << 16)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n/a")
        return connection.recv(1 << 16)

    (port, stray), other = serve_once(keep_alive), serve()
    with with_grant(world, "{net: [localhost]}") as reach:
        result = reach.run(f"curl -sS http://localhost:{{{port}/a,{other.server_port}/b}}")
    assert (result.stdout, stray.result()) == ("/a/b", b"")


@pytest.mark.parametrize(("size_read", "answer"), [(8 << 20, "201"), (0, "413")])
def test_a_large_post_gets_its_answer_even_an_early_one(world, serve_once, size_read, answer):
    def take_post(connection):
        with connection.makefile("rb") as request:
            while request.readline().strip():
                pass
            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
            body = request.read(size_read)
        connection.sendall(f"HTTP/1.1 {answer} So\r\nContent-Length: 0\r\n\r\n".encode())
        count_bytes(connection)
        return len(body)

    port, received = serve_once(take_post)
    world.write("body", "x" * (8 << 20))
    post = ["curl", "-sS", "-w", "%{http_code}", "--data-binary", "@body"]
    with with_grant(world, "{net: [localhost]}") as reach:
        assert reach.run([*post, f"http://localhost:{port}/"]).stdout == answer
    assert received.result() == size_read


def test_a_closed_port_does_not_pass_for_an_empty_answer(world):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        read = f"import socket; socket.create_connection(('127.0.0.1', {port})).recv(1)"
        with with_grant(world, f"{{net: ['127.0.0.1:{port}']}}") as reach:
            assert "ConnectionResetError" in reach.run(["python3", "-c", read]).stderr
