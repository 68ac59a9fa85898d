"""A cluster on loopback gives the results of one core."""

import operator
import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

import cohortsplit as cs
from cohortsplit import cluster
from cohortsplit.parallel import Observer, observer, run_tasks, setting
from tests.studies import QUICK, command, refusal, results, small_cohort, write_inputs
from tests.support import simulate

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.extended


@pytest.fixture(scope="module")
def two_workers():
    # A scheduler opens an HTTP port even without a dashboard, so that too is a free one on loopback.
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    options |= {"threads_per_worker": 1, "silence_logs": 100}
    with distributed.LocalCluster(n_workers=2, **options) as local:
        yield local


def test_a_study_on_a_cluster_has_the_same_files(two_workers, tmp_path, monkeypatch):
    monkeypatch.setattr("cohortsplit.report.page.svg_file", lambda picture: "<svg></svg>")
    inputs = [*write_inputs(tmp_path, *small_cohort()), "--balance", "er,age", *QUICK]
    model = ["--n-samples", 60, "--informative", 5, "--effect", 1, "--n-genes", 200, "--n-replicates", 60]
    for name, where in {"here": [], "there": ["--scheduler", two_workers.scheduler_address]}.items():
        for words in (["run", *inputs, "--n-splits", 60], ["compare"], ["simulate", *model]):
            done_before = two_workers.scheduler.n_tasks
            command(*words, *where, "--out", tmp_path / name)
            assert (two_workers.scheduler.n_tasks > done_before) == bool(where)

    assert results(tmp_path / "there") == results(tmp_path / "here")


@pytest.mark.usefixtures("without_figures")
def test_a_class_travels_in_the_users_file_but_not_in_a_module(two_workers, tmp_path, monkeypatch):
    source = "from sklearn.naive_bayes import GaussianNB\n\nclass Mine(GaussianNB):\n    pass\n"
    (tmp_path / "only_here.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    train = ["train", *write_inputs(tmp_path, *small_cohort()), "--classifier", "own", "--cv-repeats", 1]
    train += ["--scheduler", two_workers.scheduler_address, "--out", tmp_path / "study", "--estimator"]

    assert "No module named 'only_here'" in refusal(*train, "own=only_here:Mine")
    assert "own" in command(*train, f"own={tmp_path / 'only_here.py'}:Mine").out


def test_workers_of_another_version_are_refused(two_workers, monkeypatch):
    theirs = cs.__version__
    monkeypatch.setattr(cs, "__version__", "9.0")

    with (
        pytest.raises(cs.InputError, match=f"has cohortsplit {theirs}, not 9.0"),
        cs.use_cluster(two_workers),
    ):
        pass


def test_losing_a_worker_changes_nothing(two_workers):
    X, y = simulate()
    victim = next(iter(two_workers.workers.values())).process.pid
    killed = []

    class Saboteur(Observer):
        @contextmanager
        def track(self, label, total):
            yield lambda: killed or killed.append(os.kill(victim, 9))

    def cross_validate():
        return cs.nested_cv(X, y, classifier="nsc", n_repeats=20, rng=0).to_dict()

    with cs.use_cluster(two_workers), setting(observer, Saboteur()):
        remote = cross_validate()

    assert killed
    assert remote == cross_validate()


def test_losing_a_worker_while_the_inputs_are_sent_changes_nothing(two_workers):
    two_workers.wait_for_workers(2)
    victim = next(iter(two_workers.workers.values()))
    pid = victim.process.pid

    class FatalZero:
        """Arrives as 0, but ends the victim when it gets there."""

        def __reduce__(self):
            return eval, (f"(os := __import__('os')).getpid() == {pid} and os._exit(1)",)

    with cs.use_cluster(two_workers):
        assert run_tasks(operator.add, FatalZero(), range(5), label="") == [0, 1, 2, 3, 4]
    assert victim.pid != pid


def cluster_of_threads(**options):
    quiet = {
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
        "silence_logs": 100,
    }
    return distributed.LocalCluster(
        host="127.0.0.1", processes=False, threads_per_worker=1, **quiet, **options
    )


def test_an_adaptive_cluster_with_no_worker_scales_up(monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_FOR_WORKERS_SECONDS", 30)
    with cluster_of_threads(n_workers=0, protocol="tcp") as local:
        local.adapt(minimum=0, maximum=1, interval="100ms")
        with cs.use_cluster(local):
            assert run_tasks(operator.add, 1, range(3), label="") == [1, 2, 3]


def test_a_cluster_that_stays_empty_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "WAIT_FOR_WORKERS_SECONDS", 0.2)
    with (
        cluster_of_threads(n_workers=0, protocol="tcp") as local,
        pytest.raises(cs.InputError, match="No worker joined the cluster"),
        cs.use_cluster(local),
    ):
        pass


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_tls_address_works_with_certificates_and_asks_for_them_otherwise(tmp_path):
    import dask

    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-out", cert, "-keyout", key], check=True, capture_output=True)
    files = {f"{role}.cert": cert for role in ("client", "scheduler", "worker")}
    files |= {f"{role}.key": key for role in ("client", "scheduler", "worker")} | {"ca-file": cert}
    settings = {f"distributed.comm.tls.{name}": file for name, file in files.items()}
    with dask.config.set(settings):
        security = distributed.Security(require_encryption=True)
    with cluster_of_threads(n_workers=1, protocol="tls", security=security) as local:
        address = local.scheduler_address
        with pytest.raises(cs.InputError, match="needs TLS certificates"), cs.use_cluster(address):
            pass
        with cs.use_cluster(local):
            assert run_tasks(operator.add, 1, range(3), label="") == [1, 2, 3]
        with dask.config.set(settings), cs.use_cluster(address):
            assert run_tasks(operator.add, 1, range(3), label="") == [1, 2, 3]


def test_an_unreachable_scheduler_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = refusal("plan", "--scheduler", address, "--out", tmp_path / "out")

    assert message.startswith(f"No Dask scheduler answers at {address}")
    assert not (tmp_path / "out").exists()


def test_a_missing_extra_names_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)

    with pytest.raises(cs.InputError, match=r"pip install .*\[dask\]"), cs.use_cluster("unused"):
        pass
