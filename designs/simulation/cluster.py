"""Run tasks on the workers of a Dask cluster."""

import logging
from asyncio import CancelledError
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pkgutil import resolve_name
from queue import Empty, SimpleQueue
from time import monotonic, sleep
from typing import Any

from designs.simulation.shipment import VERSION, Shipment, pickled

CONNECT_SECONDS = 10
SECONDS_WITHOUT_WORKERS = 30
_SECONDS_BETWEEN_LOOKS = 1
_MACHINES_NAMED = 5


def run_on_cluster(
    address: str, shipment: Shipment, tasks: Mapping[str, Any]
) -> Generator[tuple[str, Any], None, None]:
    """Yield each task's key and result as soon as a worker of the scheduler at `address` has it."""
    with _connect(address) as client:
        with _reporting_failure(address):
            _wait_for_a_worker(client)
            problems = _installation_problems(client)
        if problems:
            more = ["and others"] * (len(problems) > _MACHINES_NAMED)
            raise ValueError(
                f"the cluster at {address} needs expander-designs {VERSION} on every machine: "
                + "; ".join(problems[:_MACHINES_NAMED] + more)
            )
        calls = {key: pickled(task) for key, task in tasks.items()}
        finished: SimpleQueue[Any] = SimpleQueue()
        with _reporting_failure(address):
            # As a task, the shipment is sent once and outlives a lost worker.
            shared = client.submit(_identity, shipment, pure=False)
            # Dask gives a worker as many tasks at once as it has threads, so a task takes one.
            keys = {
                client.submit(Shipment.perform, shared, call, 1, pure=False, priority=-place): key
                for place, (key, call) in enumerate(calls.items())
            }
            for future in keys:
                future.add_done_callback(finished.put)
        while keys:
            with _reporting_failure(address):
                future = _next_finished(client, finished)
                result, error = _outcome(client, future)
            if error:
                raise error
            yield keys.pop(future), result


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise ValueError("a cluster needs Dask: in a clone, pip install '.[cluster]'") from None
    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise ValueError(f"cluster must be like tcp://HOST:PORT, got {address}") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:
        raise ValueError(f"no Dask scheduler answers at {address}") from error
    try:
        yield client
    finally:
        # A client whose scheduler has gone logs a long traceback as it closes.
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        client.close()
        log.disabled = was_disabled


@contextmanager
def _reporting_failure(address: str) -> Iterator[None]:
    """Surround calls to Dask, whose errors have no common class."""
    try:
        yield
    except (Exception, CancelledError) as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise OSError(
            f"the cluster at {address} failed ({cause}); the same command resumes"
        ) from error


def _installation_problems(client: Any) -> list[str]:
    """A sentence for each machine that cannot run our tasks, which Dask would wait on for ever."""

    def ask_all(function: Any, argument: str) -> dict[str, Any]:
        try:
            scheduler = client.run_on_scheduler(function, argument)
        except ImportError as error:
            scheduler = error
        workers = client.run(function, argument, on_error="return")
        return {"the scheduler": scheduler} | {f"worker {name}": workers[name] for name in workers}

    # The questions are functions of the standard library, which any machine can unpickle.
    installed = ask_all(version, "expander-designs")
    imported = ask_all(resolve_name, f"{Shipment.__module__}:VERSION")
    problems = []
    for machine, found in installed.items():
        if isinstance(found, Exception):
            problems.append(f"{machine} does not have it")
        elif found != VERSION:
            problems.append(f"{machine} has version {found}")
        elif isinstance(error := imported.get(machine), Exception):
            problems.append(f"{machine} cannot import it ({error})")
    return problems


def _wait_for_a_worker(client: Any) -> None:
    deadline = monotonic() + SECONDS_WITHOUT_WORKERS
    while not client.nthreads():
        if monotonic() > deadline:
            raise TimeoutError(f"it has had no worker for {SECONDS_WITHOUT_WORKERS} seconds")
        sleep(_SECONDS_BETWEEN_LOOKS)


def _next_finished(client: Any, finished: SimpleQueue[Any]) -> Any:
    while True:
        try:
            return finished.get(timeout=_SECONDS_BETWEEN_LOOKS)
        except Empty:
            _wait_for_a_worker(client)


def _outcome(client: Any, future: Any) -> tuple[Any, Exception | None]:
    """The task's result, or else the error that the task itself raised."""
    from distributed import KilledWorker

    patience = _SECONDS_BETWEEN_LOOKS
    while True:
        try:
            return future.result(timeout=patience), None
        except Exception as error:
            if future.status == "error" and not isinstance(error, KilledWorker):
                return None, error
            if not isinstance(error, TimeoutError):
                raise
        # The result may have been lost with its worker, and then another must compute it again.
        _wait_for_a_worker(client)
        patience *= 2


def _identity(shipment: Shipment) -> Shipment:
    return shipment
