import os
import runpy
import subprocess
import sys
from itertools import count
from threading import Lock

import psutil
import pytest
from threadpoolctl import threadpool_info

from designs.files.atomic import protecting
from designs.simulation import runner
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


def process_id(task):
    return os.getpid()


@pytest.mark.parametrize(("seconds_a_task", "done_here"), [(0.3, 8), (2, 2), (60, 1)])
def test_workers_start_only_for_long_work(monkeypatch, seconds_a_task, done_here):
    monkeypatch.setattr(runner, "monotonic", count(step=seconds_a_task).__next__)
    monkeypatch.setattr(runner, "core_count", lambda: 2)
    here = [pid == os.getpid() for pid in Runner().run(process_id, TASKS)]
    assert here == [True] * done_here + [False] * (8 - done_here)


def test_many_short_runs_add_up_to_long_work(monkeypatch):
    monkeypatch.setattr(runner, "monotonic", count(step=0.3).__next__)
    monkeypatch.setattr(runner, "core_count", lambda: 2)
    shared = Runner()
    assert set(shared.run(process_id, TASKS)) == {os.getpid()}
    assert os.getpid() not in shared.run(process_id, TASKS)


def test_a_function_from_a_script_that_workers_cannot_import(tmp_path, monkeypatch):
    Runner(2).run(process_id, TASKS)  # These workers start before the script is on the path.
    (tmp_path / "own_model.py").write_text("POWER = 2\ndef square(task): return task[0] ** POWER")
    monkeypatch.syspath_prepend(tmp_path)
    import own_model

    as_main = runpy.run_path(str(tmp_path / "own_model.py"), run_name="__main__")
    for square in (own_model.square, lambda task: own_model.square(task), as_main["square"]):
        assert Runner(2).run(square, TASKS) == SQUARES


def test_work_that_cannot_be_sent_stays_here_unless_workers_were_asked_for(monkeypatch):
    monkeypatch.setattr(runner, "monotonic", count(step=60).__next__)
    lock = Lock()

    def square(task):
        with lock:
            return task[0] ** 2

    assert Runner().run(square, TASKS) == SQUARES
    with pytest.raises(ValueError, match=r"cannot be sent to other processes .* use jobs=1"):
        Runner(2).run(square, TASKS)


def test_workers_end_when_their_parent_is_killed():
    code = (
        "import os, time; from designs.simulation.runner import Runner\n"
        "work = lambda task: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(300))\n"
        "Runner(2).run(work, [(0,), (1,)])"
    )
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], **streams) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.kill()
        try:
            parent.communicate(timeout=60)  # The pipe ends only once no worker holds it.
        except subprocess.TimeoutExpired:
            for worker in workers:
                worker.kill()
            pytest.fail("the workers outlived their parent")


def test_an_input_among_the_outputs_is_refused_at_once(tmp_path):
    claim(tmp_path).write("figures/mine.npz", b"mine")
    with protecting(tmp_path / "figures/mine.npz"), pytest.raises(ValueError, match="an input"):
        claim(tmp_path)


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
