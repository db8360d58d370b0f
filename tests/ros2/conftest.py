import itertools
import os

import pytest
from harness import Mapper, Peer

# Workers of pytest-xdist share the namespace, and so must not share a domain.
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
domains = itertools.cycle(
    range(1 + WORKER, 100, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
)


def pytest_sessionstart():
    if not os.environ.get("VOXRIG_ROS_ISOLATED"):
        pytest.exit("these tests must not reach a real robot: start them with tests/ros2/run")


@pytest.fixture
def domain(monkeypatch):
    """Each test has its own, where it does not meet what an earlier one killed."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(next(domains)))


@pytest.fixture
def peer(domain):
    with Peer() as made:
        yield made


@pytest.fixture
def start(domain, tmp_path):
    """start(voxel=0.1, ...) gives a Mapper that is ready. Any that still runs must end cleanly."""
    mappers = []

    def start_one(*arguments, **parameters):
        mappers.append(Mapper(tmp_path / f"node{len(mappers)}", *arguments, **parameters))
        mappers[-1].wait_for_log("is ready")
        return mappers[-1]

    yield start_one
    codes = [mapper.stop() for mapper in mappers if not mapper.has_stopped]
    for mapper in mappers:
        print(mapper.log)
    assert not any(codes)
