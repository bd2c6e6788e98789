"""Each test starts a cluster of its own, in threads of this process, on the loopback address."""

from importlib.metadata import PackageNotFoundError

import pytest

from designs.simulation import cluster as dask_runner
from designs.simulation.runner import Runner
from designs.simulation.shipment import VERSION, Shipment, pack, pickled
from expanders._support.threads import thread_count

distributed = pytest.importorskip("distributed")
TASKS = [(number,) for number in range(6)]


@pytest.fixture
def cluster():
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    # Without an address of its own, the scheduler's status page would listen on every interface.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        scheduler_kwargs=scheduler,
        worker_dashboard_address="127.0.0.1:0",
        **settings,
    ) as started:
        yield started


def test_a_closure_runs_on_one_thread_and_its_errors_are_its_own(cluster, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "8")
    runner, offset = Runner(cluster=cluster.scheduler_address), 10
    assert thread_count() == 8
    found = runner.run(lambda task: [task[0] + offset, thread_count()], TASKS)
    assert found == [[number + 10, 1] for number in range(6)]
    with pytest.raises(ZeroDivisionError):
        runner.run(lambda task: 1 / task[0], TASKS)


def absent(package):
    raise PackageNotFoundError(package)


def broken(name):
    raise ImportError("no module named numba")


@pytest.mark.parametrize(
    ("question", "answer", "problem"),
    [
        ("version", absent, "does not have it"),
        ("version", lambda package: "0.0.1", "has version 0.0.1"),
        ("resolve_name", broken, "cannot import it (no module named numba)"),
    ],
)
def test_each_machine_that_lacks_this_version_is_named(
    cluster, monkeypatch, question, answer, problem
):
    monkeypatch.setattr(dask_runner, question, answer)
    with pytest.raises(ValueError, match=f"needs expander-designs {VERSION}") as refusal:
        Runner(cluster=cluster.scheduler_address).run(sum, TASKS)
    assert f"the scheduler {problem}" in str(refusal.value)
    assert f"worker {cluster.workers[0].address} {problem}" in str(refusal.value)


def test_a_worker_that_joins_later_checks_the_version_itself():
    with pytest.raises(ValueError, match=r"not 0\.0\.1"):
        Shipment(pack(sum).pickled, "0.0.1").perform(pickled((1,)), 1)


def test_a_cluster_that_loses_all_its_workers_is_an_error(cluster, monkeypatch):
    monkeypatch.setattr(dask_runner, "SECONDS_WITHOUT_WORKERS", 0)

    def retire(done, total):
        if done == 1:
            cluster.sync(cluster.workers[0].close)

    runner = Runner(cluster=cluster.scheduler_address, progress=retire)
    with pytest.raises(OSError, match="has had no worker"):
        runner.run(sum, TASKS)


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "tcp://127.0.0.1"])
def test_a_malformed_address_is_refused_before_any_connection(address):
    with pytest.raises(ValueError, match="must be like tcp://HOST:PORT"):
        Runner(cluster=address).run(sum, TASKS)
