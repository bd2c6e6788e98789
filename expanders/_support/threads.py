"""Share work between the cores, and keep BLAS's own threads out of the way."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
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
_blas_callers = 0
_lowered_for_all: list[tuple[Any, int]] = []
_thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For many small products, which BLAS's threads slow down and sum in a changing order."""
    global _blas_callers
    lowered_for_me: list[tuple[Any, int]] = []
    with _blas_lock:
        for library in _blas_libraries():
            if (threads := library.get_num_threads() or 1) > 1:
                # OpenBLAS has one setting for the whole process, so the last caller restores it.
                # MKL and OpenMP have one for each thread, which only that thread can restore.
                is_shared = library.internal_api != "mkl" and not _uses_openmp(library)
                (_lowered_for_all if is_shared else lowered_for_me).append((library, threads))
                _set_threads(library, 1)
        _blas_callers += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_callers -= 1
            for lowered in [lowered_for_me] + [_lowered_for_all] * (_blas_callers == 0):
                while lowered:
                    _set_threads(*lowered.pop())


def _uses_openmp(library: Any) -> bool:
    return getattr(library, "threading_layer", None) == "openmp"


def _set_threads(library: Any, threads: int) -> None:
    # Recent versions of threadpoolctl silently ignore all threads but the first that made a change.
    release = getattr(library, "clear_controlling_thread", lambda force: None)
    release(force=True)
    library.set_num_threads(threads)
    release(force=True)


@cache
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401 (SciPy brings a BLAS of its own.)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@cache
def core_count() -> int:
    """The cores that this process may use, within a container's quota if there is one."""
    import joblib

    return int(joblib.cpu_count())


def thread_count() -> int:
    """The `thread_limit` in force, or else NUMBA_NUM_THREADS, or else all usable cores."""
    return _thread_limit.get() or max(1, int(os.environ.get("NUMBA_NUM_THREADS") or core_count()))


@contextmanager
def thread_limit(threads: int) -> Iterator[None]:
    """Within the block, the calling thread shares its work among this many threads at most."""
    previous = _thread_limit.set(threads)
    try:
        yield
    finally:
        _thread_limit.reset(previous)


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
    parts = min(count, count * cost // _WORTH_A_THREAD)
    if parts <= 1:  # Counting the cores needs a slow import, which a small job is spared.
        return [task(0, count)]
    parts = min(parts, _SLICES_PER_THREAD * thread_count())
    edges = [count * part // parts for part in range(parts + 1)]
    return in_threads(lambda span: task(*span), list(pairwise(edges)))
