import os

import pytest
from threadpoolctl import threadpool_info

from designs.simulation.folder import JOURNAL, SETTINGS, Folder
from designs.simulation.runner import Runner

TASKS = [(number,) for number in range(8)]
SQUARES = [number**2 for number in range(8)]


def claim(path, **settings):
    return Folder(path, {"experiment": "squares", **settings}, ["squares.csv"])


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def test_an_interrupted_run_repeats_only_what_it_lost(tmp_path):
    ran = []

    def square(task):
        ran.append(task[0])
        return task[0] ** 2

    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Runner(1, progress=interrupt).run(square, TASKS, claim(tmp_path))
    journal = tmp_path / JOURNAL
    journal.write_bytes(journal.read_bytes()[:-2])  # The result 16 now reads 1.
    ran.clear()
    for _ in range(2):
        assert Runner(1).run(square, TASKS, claim(tmp_path)) == SQUARES
        assert ran == [4, 5, 6, 7]


def test_workers_are_other_processes_with_one_blas_thread():
    def describe(task):
        return os.getpid(), [p["num_threads"] for p in threadpool_info() if p["user_api"] == "blas"]

    before = threadpool_info()
    for jobs in (1, 2):
        for pid, threads in Runner(jobs).run(describe, TASKS):
            assert (pid == os.getpid()) == (jobs == 1)
            assert set(threads) <= {1}
    assert threadpool_info() == before


def test_a_killed_worker_is_an_error_without_a_traceback():
    with pytest.raises(OSError, match="a worker was killed"):
        Runner(2).run(lambda task: os._exit(1), TASKS)


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "tcp://127.0.0.1"])
def test_a_malformed_address_is_refused_before_any_connection(address):
    with pytest.raises(ValueError, match="must be like tcp://HOST:PORT"):
        Runner(cluster=address).run(sum, TASKS)


def test_other_settings_are_refused_by_name(tmp_path):
    claim(tmp_path, sigma=1).record("task", 1)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="sigma is 1 there, 2 here"):
        claim(tmp_path, sigma=2)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["squares.csv", "report.html", "figures", JOURNAL, SETTINGS])
@pytest.mark.parametrize("text", [b"{}", b"\xff mine"])
def test_a_strangers_file_is_never_replaced(tmp_path, name, text):
    (tmp_path / name).write_bytes(text)
    with pytest.raises(ValueError, match=f"already holds {name}"):
        claim(tmp_path)
    assert contents(tmp_path) == {tmp_path / name: text}


def test_other_files_may_share_the_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    claim(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    with pytest.raises(ValueError, match="is not a folder"):
        claim(tmp_path / "notes.txt")
