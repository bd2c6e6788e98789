"""Run an experiment's tasks on local cores or on a Dask cluster, and keep each result as it comes.

A task is a tuple of labels, and its result depends on nothing else. So neither the number of
workers, nor the order, nor an interruption changes an experiment.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, contextmanager
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

import joblib

from designs.simulation.folder import Folder
from designs.strict_json import dumps, plain
from expanders._support.arguments import integer
from expanders._support.threads import one_blas_thread

Task = TypeVar("Task", bound=tuple[Any, ...])
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
Work = Callable[[Any], Any]
Finished = Generator[tuple[str, Any], None, None]

CONNECT_SECONDS = 10
_RESUME = "the same command resumes"


@dataclass(frozen=True)
class Runner:
    """`jobs` local processes, by default one a core, or the Dask scheduler at `cluster`.

    `progress(done, total)` is called as the tasks of each `run` finish.
    """

    jobs: int | None = None
    cluster: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None:
            integer("jobs", self.jobs)
            if self.cluster is not None:
                raise ValueError("give jobs or cluster, not both: a cluster has its own workers")

    @property
    def processes(self) -> int:
        """How many processes of this machine hold a task's matrices at once."""
        return 1 if self.cluster else self.jobs or int(joblib.cpu_count())

    def run(
        self, work: Callable[[Task], Any], tasks: Sequence[Task], folder: Folder | None = None
    ) -> list[Any]:
        """`work(task)` for each task, in JSON's own types. What `folder` has is not run again."""
        keyed = {dumps([type(task).__name__, *task], None): task for task in tasks}
        results = folder.finished() if folder else {}
        pending = {key: task for key, task in keyed.items() if key not in results}
        report = self.progress or (lambda done, total: None)
        # Only what is left is reported, or a resumed run would promise too early an end.
        if pending:
            report(0, len(pending))
            finishing = (self._on_cluster if self.cluster else self._on_cores)(work, pending)
            with closing(finishing):
                for done, (key, result) in enumerate(finishing, 1):
                    results[key] = result
                    if folder:
                        folder.record(key, result)
                    report(done, len(pending))
        return [results[key] for key in keyed]

    @contextmanager
    def meanwhile(
        self, function: Callable[..., Result], calls: Sequence[Task]
    ) -> Iterator[list[Result]]:
        """Yield a list that holds `function(*call)` for each call once the block has ended.

        The calls run beside the block in threads of this process, and are not recorded. This is
        for proofs, which are never taken on the word of a file.
        """
        results: list[Result] = []
        # Unlike an executor's, these threads do not delay the exit after Ctrl-C.
        with ThreadPool(self.jobs or joblib.cpu_count()) as pool:
            started = pool.starmap_async(function, calls, chunksize=1)
            if self.jobs == 1:
                started.wait()
            yield results
            results += started.get()

    def _on_cores(self, work: Work, pending: dict[str, Task]) -> Finished:
        # Batches would hold finished tasks back from the disk.
        pool = joblib.Parallel(
            min(self.processes, len(pending)), return_as="generator_unordered", batch_size=1
        )
        try:
            yield from pool(joblib.delayed(_perform)(work, *item) for item in pending.items())
        except BrokenExecutor as error:
            raise OSError(f"a worker was killed, perhaps for its memory; {_RESUME}") from error

    def _on_cluster(self, work: Work, pending: dict[str, Task]) -> Finished:
        try:
            from distributed import Client, KilledWorker, as_completed
            from distributed.comm.addressing import get_address_host_port
        except ImportError:
            raise ValueError("a cluster needs Dask: in a clone, pip install '.[cluster]'") from None
        try:
            get_address_host_port(str(self.cluster))
        except (ValueError, NotImplementedError):
            raise ValueError(f"cluster must be like tcp://HOST:PORT, got {self.cluster}") from None
        try:
            client = Client(self.cluster, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            raise ValueError(f"no Dask scheduler answers at {self.cluster}") from error
        with client:
            # As a task, `work` is sent once and outlives a lost worker. Scattered data would not.
            shared = client.submit(_identity, work, pure=False)
            futures = [
                client.submit(_perform, shared, *item, pure=False, priority=-place)
                for place, item in enumerate(pending.items())
            ]
            try:
                for future in as_completed(futures, loop=client.loop):
                    yield future.result()
            except (CancelledError, KilledWorker, OSError) as error:
                raise OSError(f"the cluster at {self.cluster} failed; {_RESUME}") from error


def _identity(work: Work) -> Work:
    return work


def _perform(work: Work, key: str, task: Task) -> tuple[str, Any]:
    with one_blas_thread():
        return key, plain(work(task))
