"""One runner for batch work: in this process, in local processes, or on a Ray cluster.

A job is a function of one argument. It may run twice, so it must leave the same files each time.
"""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast
from weakref import WeakSet

from wsp.settings.logs import show_logs
from wsp_core.errors import WspError
from wsp_core.io import progress
from wsp_core.io.processes import end_with_parent

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_DEFAULT_WORKERS = 8  # One that renders takes about 400 MB.
_TRIES = 4
_LOOK_S = 1.0
_AHEAD = 16  # Results for each worker that may wait behind a slow job.


class Engine(Protocol):
    """Runs jobs outside this process."""

    slots: int  # How many jobs to hand over at once.

    def submit(self, function: Callable[[Any], Any], item: Any) -> "Future[Any]":
        """Starts `function(item)`. Both must be picklable."""

    def was_lost(self, error: BaseException) -> bool:
        """Whether the worker died, as opposed to the job failing."""

    def look_for_deaths(self) -> None:
        """Fails the jobs of any worker that has died unnoticed."""

    def close(self) -> None:
        """Lets the workers go, without waiting for their jobs."""


class Runner:
    """Runs jobs, and gives their results in the order asked, whichever finishes first.

    Use it in a `with` block. A job whose worker dies is tried again.
    """

    def __init__(
        self, workers: int | None = None, ray: str = "", shared: Path | None = None
    ) -> None:
        """`shared` is where the jobs write, which every node of a cluster must see."""
        if workers is not None and workers < 1:
            raise WspError(f"workers cannot be {workers}: use 1 or more")
        self._workers = workers or min(len(os.sched_getaffinity(0)), _MOST_DEFAULT_WORKERS)
        self._engine: Engine | None = None
        if ray:
            from wsp.jobs.cluster import Cluster

            self._engine = Cluster(ray, workers, shared)

    @property
    def is_parallel(self) -> bool:
        """Whether more than one job can run at a time."""
        return self._workers > 1 or self._engine is not None

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        if self._engine:
            self._engine.close()

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], unit: str
    ) -> Iterator[Result]:
        """Yields `function(item)` for each item, with a progress bar that counts in `unit`.

        Raises what a job raises, or `WspError` if a job's worker keeps dying.
        """
        if not items:
            return
        if self._engine is None and min(self._workers, len(items)) > 1:
            self._engine = _Processes(self._workers)
        results = _run(self._engine, function, items) if self._engine else map(function, items)
        yield from progress.progress(results, len(items), unit)

    def one(self, function: Callable[[Item], Result], item: Item) -> Result:
        """Runs a single job, on a worker if any have started."""
        return next(_run(self._engine, function, [item])) if self._engine else function(item)


@dataclass(frozen=True)
class RunnerOptions:
    """Where a command's jobs run. It starts nothing until it is opened."""

    workers: int | None = None  # By default, one for each core, up to 8.
    ray: str = ""  # A cluster's HOST:PORT, or auto. If empty, the jobs run on this machine.

    def open(self, shared: Path | None = None) -> Runner:
        """A runner to use in a `with` block, for jobs that write in the folder `shared`."""
        return Runner(self.workers, self.ray, shared)


def _run(
    engine: Engine, function: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    waiting, losses = deque(range(len(items))), [0] * len(items)
    running: dict[Future[Result], int] = {}
    done: dict[int, Future[Result]] = {}
    for wanted in range(len(items)):
        while wanted not in done:
            # One worker's death loses the others' jobs too, so a job lost twice runs alone.
            slots = 1 if losses[wanted] > 1 else engine.slots
            while waiting and len(running) < slots and waiting[0] < wanted + slots * _AHEAD:
                index = waiting.popleft()
                running[engine.submit(function, items[index])] = index
            while not (finished := wait(running, _LOOK_S, FIRST_COMPLETED).done):
                engine.look_for_deaths()
            for future in finished:
                index, error = running.pop(future), future.exception()
                if error is None or not engine.was_lost(error):
                    done[index] = future
                    continue
                losses[index] += 1
                if losses[index] == _TRIES:
                    raise WspError(
                        f"a worker died {_TRIES} times on one job: check the memory, "
                        "and run this again with fewer --workers"
                    ) from error
                waiting = deque(sorted([index, *waiting]))
        yield done.pop(wanted).result()


class _Processes:
    def __init__(self, workers: int) -> None:
        self.slots = workers + 1  # So that none idles while this process is busy.
        self._workers = workers
        self._open_pool()

    def _open_pool(self) -> None:
        # A fork would copy Vulkan's and PhysX's state without their threads.
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(self._workers, context, initializer=start_worker)
        self._processes = self._pool._processes  # The pool adds to it as they start.
        self._jobs: WeakSet[Future[Any]] = WeakSet()

    def submit(self, function: Callable[[Any], Any], item: Any) -> "Future[Any]":
        try:
            job = self._pool.submit(function, item)
        except BrokenProcessPool:
            self._replace_pool()
            job = self._pool.submit(function, item)
        self._jobs.add(job)
        return job

    def look_for_deaths(self) -> None:
        if not all(worker.is_alive() for worker in list(self._processes.values())):
            self._replace_pool()

    def _replace_pool(self) -> None:
        self.close()
        self._open_pool()

    def was_lost(self, error: BaseException) -> bool:
        return isinstance(error, BrokenProcessPool)

    def close(self) -> None:
        for worker in list(self._processes.values()):
            worker.kill()  # Whatever it is still doing, nobody waits for.
        # If a worker died while it sent a result, the pool would wait for the rest for ever.
        if results := cast("Any", self._pool)._result_queue:
            results._writer.close()
        self._pool.shutdown()
        for job in self._jobs:
            if not job.done():  # It was handed over just as the pool broke.
                job.set_exception(BrokenProcessPool())


def start_worker() -> None:
    """Readies a process that was spawned to run jobs."""
    parent = multiprocessing.parent_process()
    end_with_parent(parent_pid=parent.pid if parent else None)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    os.dup2(2, 1)  # Standard output is for the parent's JSON.
    progress.silence()
    show_logs()
