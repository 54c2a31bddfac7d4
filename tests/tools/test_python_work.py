"""Python's own ways of installing, testing and running things side by side."""

import sys
import zipfile

import pytest


def publish_wheel(bench):
    files = {
        "greeting.py": "WORD = 'hello'\n",
        "greeting-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n",
        "greeting-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
        "greeting-1.dist-info/RECORD": "",
    }
    path = bench.write("../served/greeting/greeting-1-py3-none-any.whl", "")
    with zipfile.ZipFile(path, "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)


def test_pip_installs_into_a_new_venv_from_the_granted_host_only(bench, server):
    publish_wheel(bench)
    host, other = server(), server()
    bench.inside("python3 -m venv .venv")
    options = "-q --isolated --disable-pip-version-check --retries 0"
    install = f".venv/bin/pip install {options} --index-url http://{host}/ greeting"
    assert bench.run(install, net=[other], yes=True).status == "failed"
    bench.inside(install, net=[host], yes=True)
    use = ". .venv/bin/activate && python -c 'import greeting; print(greeting.WORD)'"
    assert bench.inside(use) == "hello\n"
    assert bench.names() == [".venv"]


def test_pytest_runs_with_temporary_files_terminals_and_a_server_of_its_own(bench, monkeypatch):
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin:/usr/bin:/bin")
    for settings in ("pyproject.toml", "../pyproject.toml"):  # it reads on until one configures it
        bench.write(settings, "[project]\n")
    tests = """
        import http.server, os, sqlite3, subprocess, threading

        def test_files(tmp_path):
            sqlite3.connect(tmp_path / "db").execute("PRAGMA journal_mode = WAL")

        def test_terminal():
            assert os.isatty(os.openpty()[1])

        def test_server():
            server = http.server.HTTPServer(("localhost", 0), http.server.SimpleHTTPRequestHandler)
            threading.Thread(target=server.handle_request).start()
            subprocess.run(["curl", "-f", f"localhost:{server.server_port}"], check=True)
    """
    bench.write("test_it.py", tests)
    assert "3 passed" in bench.inside("python -m pytest -q -p no:cacheprovider")
    assert bench.names() == ["__pycache__", "pyproject.toml", "test_it.py"]


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_has_pools_managers_and_shared_memory(bench, method):
    script = """
        import multiprocessing, sys
        from multiprocessing.shared_memory import SharedMemory

        if __name__ == "__main__":
            context = multiprocessing.get_context(sys.argv[1])
            SharedMemory(create=True, size=16).unlink()
            with context.Pool(2) as pool, context.Manager() as manager:
                print(manager.list(pool.map(abs, [-1, -2])))
    """
    bench.write("work.py", script)
    assert bench.inside(["python3", "work.py", method]) == "[1, 2]\n"


def test_asyncio_has_sockets_threads_and_subprocesses(bench):
    script = """
        import asyncio

        async def greet(_, writer):
            child = await asyncio.create_subprocess_exec("echo", "hi", stdout=-1)
            writer.write((await child.communicate())[0])
            writer.close()

        async def main():
            await asyncio.start_server(greet, "localhost", 8000)
            await asyncio.start_unix_server(greet, "/tmp/socket")
            over_tcp = await asyncio.open_connection("localhost", 8000)
            over_unix = await asyncio.open_unix_connection("/tmp/socket")
            for reader, _ in (over_tcp, over_unix):
                await asyncio.to_thread(print, await reader.read())

        asyncio.run(main())
    """
    bench.write("work.py", script)
    assert bench.inside("python3 work.py") == "b'hi\\n'\n" * 2
