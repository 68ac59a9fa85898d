"""Run independent tasks on one core, several, or a cluster, with the same results on each."""

import gc
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from cohortsplit.arrays import return_freed_memory
from cohortsplit.errors import CohortWarning, InputError

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")
Value = TypeVar("Value")

Seed: TypeAlias = int | np.random.Generator | np.random.SeedSequence | None
Runner: TypeAlias = Callable[[Callable[[Any, Any], Any], Any, Sequence[Any]], Iterable[Any]]


class Observer:
    """Hears how the work is going. This one ignores it; the command line draws progress bars."""

    def track(self, label: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        """Open a piece of work of ``total`` steps, and give the function to call after each."""
        return nullcontext(lambda: None)

    def announce(self, message: str) -> None:
        """Pass on something that cannot wait for the result, such as how long it will take."""

    def stage_done(self, stage: Any, record: Any, *, kept: bool) -> None:
        """Take a study's finished stage. It was ``kept`` if an earlier command had already done it."""

    def report_drawn(self, path: Path, alarms: Sequence[Any]) -> None:
        """Take the report's path, and the notices that stand above its answer."""

    def exported(self, path: Path, n_figures: int, notices: Sequence[Any]) -> None:
        """Take the manuscript's path, and what is amiss with it. No record keeps that, so it is warned of."""
        for notice in notices:
            warnings.warn(notice.message, CohortWarning, stacklevel=4)


observer: ContextVar[Observer] = ContextVar("observer", default=Observer())  # noqa: B039 (stateless)
remote_runner: ContextVar[Runner | None] = ContextVar("remote_runner", default=None)
_inside_task: ContextVar[bool] = ContextVar("inside_task", default=False)
_n_started: ContextVar[int] = ContextVar("n_started", default=1)


@contextmanager
def setting(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    """Give a context variable a value for the length of a ``with`` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class _OneBlasThread:
    """Holds BLAS to one thread while any task runs: its sums depend on the number of threads.

    The limit is process-wide, so threads that overlap share it and the last one out lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._controller: ThreadpoolController | None = None
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._controller is None:
                import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, which must be loaded to be found)

                self._controller = ThreadpoolController()
            if not self._users:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


def child_seeds(rng: Seed, count: int) -> list[np.random.SeedSequence]:
    """One independent seed for each replicate. The first k are the same whatever ``count`` is."""
    if isinstance(rng, Integral) and rng < 0:
        raise InputError(f"The seed is {rng}. Give a whole number from 0 up.")
    entropy = np.random.default_rng(rng).integers(2**32, size=4)
    return np.random.SeedSequence(entropy.tolist()).spawn(count)


def count_workers(n_jobs: int | None) -> int:
    """The number of local workers: None is 1 and -1 is every core, as in scikit-learn."""
    if n_jobs == 0:
        raise InputError("The number of jobs is 0. Give 1 or more, or -1 for all cores.")
    return int(joblib.effective_n_jobs(n_jobs))


def _processes(n_workers: int) -> joblib.Parallel:
    """The local worker processes, which are started once and then reused."""
    return joblib.Parallel(
        n_workers, backend="loky", return_as="generator", initializer=_end_with, initargs=(os.getpid(),)
    )


def _end_with(parent: int) -> None:
    """End this worker when its parent is gone: one that is killed cannot tell it to."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # Elsewhere an orphan keeps its parent's id, and a launcher may stand between.
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def workers_started(n_jobs: int | None, module: str) -> Iterator[None]:
    """Have the local workers import ``module`` now, while this process starts up and reads its inputs."""
    n_workers = count_workers(n_jobs)
    pool = _processes(n_workers)
    loading = pool(joblib.delayed(load)(module) for _ in range(n_workers))
    try:
        with setting(_n_started, n_workers):
            yield
    finally:
        with suppress(Exception):  # Whatever broke the workers has been reported by the real work.
            list(loading)


def map_on_started(
    function: Callable[[Task], Result], tasks: Sequence[Task], *, threads: bool = False
) -> list[Result]:
    """Small jobs, worth sharing only among the workers that `workers_started` runs, or as many threads."""
    if _n_started.get() == 1 or len(tasks) <= 1:
        return list(map(function, tasks))
    if threads:
        with one_blas_thread, ThreadPoolExecutor(_n_started.get()) as pool:
            return list(pool.map(function, tasks))
    return list(_processes(_n_started.get())(joblib.delayed(function)(task) for task in tasks))


def load(module: str) -> None:
    """Import a module, and spare the garbage collector from ever searching all that is loaded by then."""
    if module not in sys.modules:
        gc.disable()
        try:
            import_module(module)
        finally:
            gc.freeze()
            gc.enable()


def run_task(function: Callable[[Shared, Task], Result], shared: Shared, task: Task) -> Result:
    """Run one task under the conditions that every worker gives it."""
    with one_blas_thread, setting(_inside_task, True):
        return function(shared, task)


def _configured(config: dict[str, Any], function: Callable[..., Any], shared: Any, task: Any) -> Any:
    with import_module("sklearn").config_context(**config):
        return function(shared, task)


def run_tasks(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    *,
    label: str,
    n_jobs: int | None = 1,
    threads: bool = False,
) -> list[Result]:
    """Return ``[function(shared, task) for task in tasks]``, in order, wherever the work was done.

    ``function`` is defined at module level and changes neither argument. ``shared`` holds the large inputs:
    a cluster's workers get it once each, and local processes map its arrays read-only. A task carries its
    own seed, and how work is cut into tasks never depends on the number of workers. ``threads`` suits
    functions that spend their time in compiled loops. Tasks started from inside a task run in place.
    """
    if _inside_task.get():
        return [function(shared, task) for task in tasks]
    n_workers = count_workers(n_jobs)
    if sklearn := sys.modules.get("sklearn"):  # What `set_config` sets holds for one thread only.
        function = partial(_configured, sklearn.get_config(), function)
    # Only the thread that first limited BLAS may do so again, so this one does it for the pool's.
    with one_blas_thread if threads else nullcontext():
        results, finished = _results(function, shared, tasks, n_workers, threads), []
        with observer.get().track(label, len(tasks)) as advance:
            for result in results:
                finished.append(result)
                advance()
    return_freed_memory()
    return finished


def _results(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Sequence[Task],
    n_workers: int,
    threads: bool,
) -> Iterable[Result]:
    if (runner := remote_runner.get()) is not None:
        return runner(function, shared, tasks)
    if n_workers == 1 or len(tasks) <= 1:
        return (run_task(function, shared, task) for task in tasks)
    pool = (
        joblib.Parallel(n_workers, backend="threading", return_as="generator")
        if threads
        else _processes(n_workers)
    )
    results: Iterable[Result] = pool(joblib.delayed(run_task)(function, shared, task) for task in tasks)
    return results
