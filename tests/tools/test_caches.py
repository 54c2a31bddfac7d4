"""Each workspace has a cache of its own, which lasts until it is trimmed."""

import os
from pathlib import Path

from reach_sandbox.pool.caches import trim_caches

DAY = 86400


def script(bench, text, **options):
    """As code, so that nothing is granted for being named."""
    bench.write(Path("script").resolve(), f"#!/bin/sh\n{text}", executable=True)
    return bench.run("./script", **options)


def fill(bench, monkeypatch, workspace, days_ago=0):
    (bench.home / workspace).mkdir(exist_ok=True)
    monkeypatch.chdir(bench.home / workspace)
    filling = "mkdir kept; head -c 100000 /dev/urandom > kept/file; chmod 500 kept; pwd"
    cache = Path(script(bench, f'cd "${{XDG_CACHE_HOME:?}}" || exit; {filling}').stdout.strip())
    os.utime(cache, (then := cache.stat().st_mtime - days_ago * DAY, then))
    return cache


def test_a_cache_outlasts_the_coordinator_and_lies_in_the_users_cache_home(bench, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(bench.root / "caches"))
    assert fill(bench, monkeypatch, "project").parent == bench.root / "caches/reach"
    bench.write("script", '#!/bin/sh\nls "$XDG_CACHE_HOME"', executable=True)
    assert bench.world.result("--policy", "confined", "--", "./script")["stdout"] == "kept\n"


def test_a_job_reaches_neither_another_workspaces_cache_nor_the_users(bench, monkeypatch):
    users = bench.write("../.cache/pip/file", "the user's")
    others = fill(bench, monkeypatch, "other") / "kept/file"
    own = fill(bench, monkeypatch, "project") / "kept/file"
    for action in ("cksum {}", "echo >> {}"):
        reached = [script(bench, action.format(file)).ok for file in (own, others, users)]
        assert reached == [True, False, False]


def test_readers_and_unconfined_jobs_get_no_cache(bench):
    bench.inside("ls; touch a")
    assert script(bench, 'echo "$XDG_CACHE_HOME"', unconfined=True, yes=True).stdout == "\n"
    assert not (bench.home / ".cache").exists()


def test_code_runs_without_a_cache_where_none_can_be_made(bench):
    bench.write("../.cache", "a file")
    assert script(bench, 'echo "$XDG_CACHE_HOME"').stdout == "\n"


def test_a_link_in_a_caches_place_grants_nothing(bench, monkeypatch):
    cache, decoy = fill(bench, monkeypatch, "project"), bench.write("../decoy/file", "")
    cache.rename(bench.root / "aside")
    cache.symlink_to(decoy.parent)
    assert not script(bench, f"echo > {decoy}").ok
    trim_caches(os.environ, older_than=0, max_size=0)
    assert decoy.exists()


def test_cargo_reads_the_users_downloads_until_a_job_has_its_own(bench):
    bench.write("../.cargo/registry/crate", "the user's\n")
    look = 'cat "${CARGO_HOME:-$HOME/.cargo}/registry/crate"'
    download = 'mkdir -p "${CARGO_HOME:?}/registry"; echo own > "$CARGO_HOME/registry/crate"'
    assert script(bench, look).stdout == "the user's\n"
    assert script(bench, download, net=["localhost:1"], yes=True).ok
    assert script(bench, look).stdout == "own\n"


def test_trimming_removes_the_old_and_then_the_least_recently_used(bench, monkeypatch):
    caches = [fill(bench, monkeypatch, f"project-{age}", days_ago=age) for age in (40, 3, 2, 1)]
    stranger = bench.write("../.cache/reach/not-ours/file", "")
    assert trim_caches(os.environ, older_than=30 * DAY, max_size=1 << 30).removed == 1
    monkeypatch.chdir(bench.home / "project-3")
    script(bench, "true")
    trimmed = trim_caches(os.environ, older_than=30 * DAY, max_size=250_000)
    assert trimmed.size_before > 300_000 > 250_000 > trimmed.size_after > 200_000
    assert [cache.exists() for cache in caches] == [False, True, False, True]
    assert stranger.exists()
