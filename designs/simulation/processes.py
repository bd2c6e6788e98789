"""Run tasks in worker processes of this machine."""

import os
from collections.abc import Generator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from threading import Thread
from time import sleep
from typing import Any

import joblib
import psutil

from designs.simulation.shipment import Shipment, pickled
from expanders._support.threads import thread_count

_SECONDS_BETWEEN_LOOKS = 0.5


def run_in_processes(
    count: int, shipment: Shipment, tasks: Mapping[str, Any]
) -> Generator[tuple[str, Any], None, None]:
    """Yield each task's key and result as soon as one of `count` workers has it."""
    # Batches would hold finished tasks back from the disk.
    pool = worker_pool(count, return_as="generator_unordered", batch_size=1)
    threads = _threads_each(count)
    perform = joblib.delayed(_perform)
    try:
        yield from pool(perform(shipment, key, pickled(tasks[key]), threads) for key in tasks)
    except BrokenExecutor as error:
        raise OSError(
            "a worker was killed, perhaps for its memory; the same command resumes"
        ) from error


def worker_pool(count: int, **options: Any) -> joblib.Parallel:
    """All pools are set up alike, so that joblib hands each the workers that are already loaded."""
    with joblib.parallel_config(
        "loky",
        inner_max_num_threads=_threads_each(count),
        initializer=_end_with_parent,
        initargs=(os.getpid(),),
    ):
        return joblib.Parallel(count, **options)


def _threads_each(count: int) -> int:
    return max(1, thread_count() // count)


def _perform(shipment: Shipment, key: str, pickled_task: bytes, threads: int) -> tuple[str, Any]:
    return key, shipment.perform(pickled_task, threads)


def _end_with_parent(parent_id: int) -> None:
    """A parent that is killed cannot stop its workers, so each of them watches it."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    Thread(target=watch, daemon=True).start()
