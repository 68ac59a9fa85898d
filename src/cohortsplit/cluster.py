"""Send tasks to a Dask cluster."""

import pickle
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from cohortsplit.errors import InputError, name_some
from cohortsplit.parallel import observer, remote_runner, run_task, setting

CONNECT_SECONDS = 5
WAIT_FOR_WORKERS_SECONDS = 1800
BATCHES_PER_THREAD = 24
SENDING_TRIES = 4

# Another version of any of these may change a result's last digits.
_MUST_MATCH = ("cohortsplit", "numpy", "scipy", "pandas", "sklearn", "numba")


@contextmanager
def use_cluster(scheduler: Any) -> Iterator[None]:
    """Run the heavy work of a ``with`` block on a Dask cluster.

    Planning, simulation and cross-validation inside the block ignore ``n_jobs``, and give the same results
    as on one core. Workers need the same package versions as this process, but no shared disk.

    Parameters
    ----------
    scheduler : str, distributed.Client or cluster
        The scheduler's address, such as ``"tcp://127.0.0.1:8786"``, or a client or cluster of your own,
        which is left open.

    Examples
    --------
    >>> with cs.use_cluster("tcp://127.0.0.1:8786"):  # doctest: +SKIP
    ...     plan = cs.plan_split(cohort.X, cohort.y, classifier="forest")
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "Running on a cluster needs Dask, which is not installed.\n"
            "Install it with: pip install 'cohortsplit[dask]' (in a clone: pip install '.[dask]')"
        ) from None
    with ExitStack() as stack:
        client = scheduler if isinstance(scheduler, Client) else stack.enter_context(_connect(scheduler))
        _wait_for_a_worker(client)
        # A worker that does not answer now is checked again with each batch.
        _refuse_other_versions(client.run(_version_reader(), on_error="ignore"), _version_reader()())
        stack.enter_context(setting(remote_runner, partial(_run_remotely, client)))
        yield


def _connect(scheduler: Any) -> Any:
    from distributed import Client, Security

    if str(scheduler).startswith("tls://") and not Security().tls_ca_file:
        raise InputError(
            f"The scheduler at {scheduler} needs TLS certificates, and Dask's configuration names none.\n"
            "Set DASK_DISTRIBUTED__COMM__TLS__CA_FILE, DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and "
            "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY to their files, or pass a Client of your own in Python."
        )
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}).\n"
            "Give the address that `dask scheduler` printed, or leave out --scheduler to work on this "
            "machine."
        ) from None


def _wait_for_a_worker(client: Any) -> None:
    if client.nthreads():
        return
    minutes = WAIT_FOR_WORKERS_SECONDS // 60
    observer.get().announce(f"The cluster has no worker yet. Waiting up to {minutes} minutes for one.")
    try:
        # An adaptive cluster starts workers only for a task that waits.
        client.submit(int, pure=False).result(timeout=WAIT_FOR_WORKERS_SECONDS)
    except TimeoutError:
        raise InputError(
            f"No worker joined the cluster in {minutes} minutes.\n"
            f"Start one with `dask worker {client.scheduler.address}`."
        ) from None


def _version_reader() -> Callable[[], dict[str, str]]:
    """A nested function travels by value, so it also runs on a worker that lacks this package."""

    def read_versions(packages: Sequence[str] = _MUST_MATCH) -> dict[str, str]:
        from importlib import import_module
        from importlib.util import find_spec

        return {name: import_module(name).__version__ if find_spec(name) else "missing" for name in packages}

    return read_versions


def _refuse_other_versions(workers: dict[str, dict[str, str]], ours: dict[str, str]) -> None:
    clashes = [
        f"{address} has {name} {version}, not {ours[name]}"
        for address, versions in sorted(workers.items())
        for name, version in versions.items()
        if version != ours[name]
    ]
    if clashes:
        raise InputError(
            f"The workers' package versions differ from this machine's: {name_some(clashes)}.\n"
            "Install the same versions on every worker, and start them again."
        )


def _run_remotely(
    client: Any, function: Callable[[Any, Any], Any], shared: Any, tasks: Sequence[Any]
) -> Iterator[Any]:
    import cloudpickle
    from distributed import KilledWorker, WorkerPlugin
    from distributed.comm import CommClosedError

    # The scheduler gives a plugin to each worker once, late joiners included. Scattered data would be
    # lost with the workers that held it.
    class Inputs(WorkerPlugin):
        def __init__(self) -> None:
            self.job = function, shared

    name = f"cohortsplit-{uuid.uuid4().hex}"
    size = max(1, len(tasks) // (BATCHES_PER_THREAD * max(1, sum(client.nthreads().values()))))
    batches = [cloudpickle.dumps(tasks[start : start + size]) for start in range(0, len(tasks), size)]
    futures = []
    try:
        _send(client, Inputs(), name)
        futures = client.map(_run_batch, batches, name=name, versions=_version_reader()(), pure=False)
        for future in futures:
            yield from pickle.loads(future.result())
    except KilledWorker:
        raise InputError(
            "Several workers in a row died on the same task, most likely from a lack of memory.\n"
            "Give each worker more memory (--memory-limit) or fewer threads, and start again."
        ) from None
    except (CancelledError, CommClosedError):
        raise InputError(
            "The connection to the cluster was lost.\n"
            "Check that the scheduler is running, and start again: finished stages are kept."
        ) from None
    except Exception as error:  # Dask passes on some of a worker's errors only as text.
        if not (module := re.search("No module named '.*?'", str(error))):
            raise
        raise InputError(
            f"A worker cannot load the model: {module[0]}.\nInstall that on every worker, or put your own "
            "classes in the file that --estimator NAME=file.py:factory names."
        ) from None
    finally:
        with suppress(Exception):  # The cluster is gone, or a worker never got the plugin.
            client.cancel(futures)
            client.unregister_worker_plugin(name)


def _send(client: Any, plugin: Any, name: str) -> None:
    """One worker lost on the way fails the sending to all, so send again to those that are left."""
    for _ in range(SENDING_TRIES - 1):
        with suppress(OSError):
            client.register_plugin(plugin, name=name)
            return
    client.register_plugin(plugin, name=name)


def _run_batch(batch: bytes, *, name: str, versions: dict[str, str]) -> bytes:
    """Run on a worker. Tasks and results travel pickled, so the scheduler never looks inside them.

    They may hold a class of the user's own file, which only cloudpickle can send.
    """
    import cloudpickle
    from distributed import get_worker

    worker = get_worker()
    _refuse_other_versions({worker.address: _version_reader()()}, versions)  # It may have joined late.
    function, shared = worker.plugins[name].job
    return bytes(cloudpickle.dumps([run_task(function, shared, task) for task in pickle.loads(batch)]))
