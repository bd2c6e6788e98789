from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import scipy.linalg  # noqa: F401 (Its BLAS must be loaded before the limits are set.)
from threadpoolctl import threadpool_info, threadpool_limits

from expanders._support import memory, threads

GB = 10**9


@pytest.mark.parametrize(
    ("membership", "folder", "names", "statistic"),
    [
        ("0::/job/step", "job", ("memory.max", "memory.current"), "inactive_file"),
        ("0::/", ".", ("memory.max", "memory.current"), "inactive_file"),
        (
            "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes"),
            "total_inactive_file",
        ),
    ],
)
def test_memory_is_the_containers(tmp_path, monkeypatch, membership, folder, names, statistic):
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_ALL_GROUPS", tmp_path)
    (tmp_path / "cgroup").write_text(membership)
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    group = tmp_path / folder
    group.mkdir(exist_ok=True)
    (group / names[0]).write_text(f"{GB}\n")
    (group / names[1]).write_text(f"{9 * GB // 10}\n")
    (group / "memory.stat").write_text(f"anon 5\n{statistic} {GB // 10}\n")
    memory.require_memory(GB // 10, "a small table")
    with pytest.raises(ValueError, match="200 MB is free"):
        memory.require_memory(GB // 5, "a large table")


def test_threads_keep_to_the_containers_cores(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setattr("joblib.cpu_count", lambda: 37)
    monkeypatch.setattr(threads, "core_count", threads.core_count.__wrapped__)
    assert threads.thread_count() == 37
    with threads.thread_limit(3):
        assert threads.thread_count() == 3
    assert threads.thread_count() == 37


def test_blas_threads_are_restored_when_the_first_caller_leaves_first():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    entered, first_has_left = Event(), Event()

    def second_caller():
        with threads.one_blas_thread():
            entered.set()
            first_has_left.wait()
            return blas_threads()

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as pool:
        before = blas_threads()
        with threads.one_blas_thread():
            second = pool.submit(second_caller)
            entered.wait()
        first_has_left.set()
        assert second.result() <= {1}
        assert blas_threads() == before
