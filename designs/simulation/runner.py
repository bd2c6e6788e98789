"""Run an experiment's tasks on local cores or on a Dask cluster, and keep each result as it comes.

A task is a tuple of labels, and its result depends on nothing else. So neither the number of
workers, nor the order, nor an interruption changes an experiment.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from time import monotonic
from typing import Any, TypeVar

from designs.simulation.cluster import run_on_cluster
from designs.simulation.folder import Folder
from designs.simulation.processes import run_in_processes
from designs.simulation.shipment import Work, pack, perform
from designs.strict_json import dumps
from expanders._support.arguments import integer
from expanders._support.threads import core_count, one_blas_thread

Task = TypeVar("Task", bound=tuple[Any, ...])
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
Finished = Generator[tuple[str, Any], None, None]

# Starting workers takes about two seconds, so they pay only for work longer than this.
_SECONDS_WORTH_WORKERS = 4.0
# The first task may spend this long loading libraries and kernels, which says nothing of the rest.
_LOADING_SECONDS = 5.0
_SECONDS_TO_JUDGE_BY = 0.5


@dataclass
class _History:
    """What a runner has done over all its runs, since many short ones add up to long work."""

    tasks_here: int = 0
    seconds_here: float = 0.0
    workers: int = 0

    def add_task(self, seconds: float) -> None:
        self.seconds_here += seconds if self.tasks_here else max(0.0, seconds - _LOADING_SECONDS)
        self.tasks_here += 1

    def calls_for_workers(self, tasks_left: int) -> bool:
        if self.seconds_here < _SECONDS_TO_JUDGE_BY:
            return False
        expected = self.seconds_here * (1 + tasks_left / self.tasks_here)
        return self.workers > 0 or expected > _SECONDS_WORTH_WORKERS


@dataclass(frozen=True)
class Runner:
    """`jobs` local processes, or the Dask scheduler at `cluster`.

    With neither, tasks run in this process, and move to a process on each core if they prove long.
    `progress(done, total)` is called as the tasks of each `run` finish.
    """

    jobs: int | None = None
    cluster: str | None = None
    progress: Progress | None = None
    _history: _History = field(default_factory=_History, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.jobs is not None:
            integer("jobs", self.jobs)
            if self.cluster is not None:
                raise ValueError("give jobs or cluster, not both: a cluster has its own workers")

    @property
    def processes(self) -> int:
        """How many processes of this machine hold a task's matrices at once."""
        return 1 if self.cluster else self.jobs or core_count()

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
            finishing = self._finishing(work, pending)
            with closing(finishing):
                for done, (key, result) in enumerate(finishing, 1):
                    results[key] = result
                    if folder:
                        folder.record(key, result)
                    report(done, len(pending))
        return [results[key] for key in keyed]

    @contextmanager
    def in_background(
        self, function: Callable[..., Result], calls: Sequence[Task]
    ) -> Iterator[list[Result]]:
        """Yield a list that holds `function(*call)` for each call once the block has ended.

        The calls run beside the block in threads of this process, and are not recorded. This is
        for proofs, which are never taken on the word of a file.
        """
        results: list[Result] = []
        # Unlike an executor's, these threads do not delay the exit after Ctrl-C.
        with one_blas_thread(), ThreadPool(self.jobs or core_count()) as pool:
            started = pool.starmap_async(function, calls, chunksize=1)
            if self.jobs == 1:
                started.wait()
            yield results
            results += started.get()

    def _finishing(self, work: Work, pending: dict[str, Task]) -> Finished:
        if self.cluster:
            yield from run_on_cluster(self.cluster, pack(work), pending)
            return
        left, history = dict(pending), self._history
        for key in pending:
            if self.jobs or history.calls_for_workers(len(left)):
                break
            start = monotonic()
            result = perform(work, left.pop(key))
            history.add_task(monotonic() - start)
            yield key, result
        if self.processes > 1 and len(left) > 1:
            try:
                shipment = pack(work)
            except ValueError:
                if self.jobs:
                    raise
            else:
                # The number never falls, so that later runs find the same workers still loaded.
                history.workers = max(history.workers, min(self.processes, len(left)))
                yield from run_in_processes(history.workers, shipment, left)
                return
        # Work that cannot be sent stays here too, unless the user asked for workers.
        for key, task in left.items():
            yield key, perform(work, task)
