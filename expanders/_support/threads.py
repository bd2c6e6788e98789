"""Share work between the cores, and keep BLAS's own threads out of the way."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this many simple operations, waking a thread costs more than it saves.
_WORTH_A_THREAD = 400_000
_SLICES_PER_THREAD = 4
_blas_lock = Lock()
_blas_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For many small products, which BLAS's threads slow down and sum in a changing order."""
    # The limit belongs to the process, so the first caller sets it and the last one lifts it.
    with _blas_lock:
        _blas_limits.append(
            None if _blas_limits else _thread_pools().limit(limits=1, user_api="blas")
        )
    try:
        yield
    finally:
        with _blas_lock:
            if limit := _blas_limits.pop():
                limit.restore_original_limits()


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401 (SciPy brings a BLAS of its own.)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def thread_count() -> int:
    """All usable cores, or NUMBA_NUM_THREADS, which joblib lowers in its workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("NUMBA_NUM_THREADS") or cores or 1))


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    # Keyed by process, because threads do not survive a fork.
    return ThreadPoolExecutor(threads)


def in_threads(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map `task`, which should release the GIL, over `items`."""
    threads = thread_count()
    if threads == 1 or len(items) <= 1:
        return [task(item) for item in items]
    results: dict[int, Result] = {}
    queue = iter(list(enumerate(items)))

    def drain() -> None:
        try:
            for index, item in queue:
                results[index] = task(item)
        finally:
            deque(queue, maxlen=0)  # After an error or Ctrl-C, nobody starts another item.

    # The caller works too, so short jobs do not wait for a sleeping core.
    helpers = [_pool(os.getpid(), threads - 1).submit(drain) for _ in range(threads - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[index] for index in range(len(items))]


def split_range(task: Callable[[int, int], Result], count: int, cost: int) -> list[Result]:
    """Call `task(start, stop)` on slices of range(count), on all cores. An item costs `cost`."""
    parts = max(1, min(_SLICES_PER_THREAD * thread_count(), count, count * cost // _WORTH_A_THREAD))
    edges = [count * part // parts for part in range(parts + 1)]
    return in_threads(lambda span: task(*span), list(pairwise(edges)))
