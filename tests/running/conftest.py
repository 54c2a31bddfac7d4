from probing import HOSTS, lab

__all__ = ["lab"]


def pytest_configure(config):
    config.addinivalue_line(
        "markers",
        "confinement(every_abi=True): runs with and without namespaces, at each Landlock ABI",
    )


def pytest_generate_tests(metafunc):
    mark = metafunc.definition.get_closest_marker("confinement")
    if mark and "lab" in metafunc.fixturenames:
        # Where the ABI has no bearing, the weakest host and the strongest stand for all.
        hosts = HOSTS if mark.kwargs.get("every_abi", True) else [HOSTS[0], HOSTS[-1]]
        metafunc.parametrize("lab", hosts, indirect=True, ids=str)
