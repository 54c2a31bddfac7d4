"""A real `reach serve`."""

import signal

from world import wait_until


def serve(world, *arguments, **options):
    """Returns once it listens. `log` reads what it has said."""
    path = world.root / f"service{len(list(world.root.glob('service*.log')))}.log"
    with path.open("wb") as log:
        process = world.start("serve", *arguments, stderr=log, **options)
    process.log = path.read_text
    wait_until(lambda: "serving" in process.log() or process.poll() is not None)
    assert process.poll() is None, process.log()
    return process


def stop(service, number=signal.SIGTERM):
    service.send_signal(number)
    return service.wait(30)


def submit(world, *arguments, **options):
    done = world.reach("submit", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def awaited(world, job):
    (result,) = world.results("wait", job)
    return result
