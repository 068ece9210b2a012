import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import dask
import distributed
import pytest

import faceviewer as fv
from faceviewer.cli import main
from faceviewer.pipeline import remote
from faceviewer.pipeline.progress import ProgressMeter
from faceviewer.pipeline.runner import run_tasks

pytestmark = pytest.mark.usefixtures("home")


@contextmanager
def local_cluster(workers=1, processes=False, security=None, **scheduler):
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tls" if security else "tcp",
        security=security,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0", **scheduler},
    )
    try:
        with dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}):
            yield cluster
    finally:
        # Closing would wait long for a scheduler that is gone, and not long for a killed worker.
        with dask.config.set({"distributed.comm.timeouts.connect": "1s"}), suppress(TimeoutError):
            cluster.close()


@pytest.fixture
def address():
    with local_cluster() as cluster:
        yield cluster.scheduler_address


def run(function, jobs, executor, **options):
    meter = ProgressMeter(fv.Batch(executor=executor, workers=1, **options), "Testing", len(jobs))
    for job, result in run_tasks(function, jobs, len(jobs), meter):
        yield job, result
        meter.advance()


def evaluated(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main(["evaluate", *words, "--no-cache", "--json"])
    out, err = capsys.readouterr()
    return stop.value.code, out and json.loads(out), err


def test_results_are_the_same_on_a_cluster_that_loses_a_worker(
    samples, tmp_path, monkeypatch, capsys, analysed
):
    shutil.copytree(samples / "gallery", tmp_path / "gallery")
    shutil.copytree(samples / "probes", tmp_path / "probes")
    for name in ("broken.ply", "noise.ply"):
        shutil.copy(samples / name, tmp_path / "probes/Ada")
    words, killed = ("gallery", "probes", "--matcher", "icp"), []

    class Killer(distributed.SchedulerPlugin):
        def transition(self, key, start, finish, *args, **kwargs):
            if finish == "memory" and not killed:
                busy = [w for w in cluster.scheduler.workers.values() if w.processing]
                killed.extend(n for n in cluster.workers.values() if n.name == busy[0].name)
                killed[0].process.process.kill()

    with local_cluster(2, processes=True) as cluster:
        cluster.scheduler.add_plugin(Killer())
        monkeypatch.chdir(tmp_path)  # which is not the workers' folder
        there = evaluated(capsys, *words, "--cluster", cluster.scheduler_address)
    assert killed and not analysed and "is lost" not in there[2]
    assert there[:2] == evaluated(capsys, *words)[:2]
    assert there[0] == 1 and there[1]["rank1"] == pytest.approx(4 / 6)


def test_a_sweep_of_a_gallery_file_is_the_same(address, samples, tmp_path, capsys):
    list(fv.enroll(tmp_path / "g.gallery", samples / "gallery/Ada"))
    words = str(tmp_path / "g.gallery"), str(samples / "probes/Ada"), "--sweep", "smoothing_mm=0,2"
    there = evaluated(capsys, *words, "--cluster", address)
    assert there[:2] == evaluated(capsys, *words)[:2] and len(there[1]["sweep"]) == 2


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
def test_tls_is_taken_from_dasks_configuration(samples, tmp_path, capsys):
    key, certificate = str(tmp_path / "key.pem"), str(tmp_path / "certificate.pem")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run(["openssl", *request, "-keyout", key, "-out", certificate], check=True)
    tls = {"distributed.comm.tls.ca-file": certificate}
    for role in ("scheduler", "worker", "client"):
        tls[f"distributed.comm.tls.{role}.key"] = key
        tls[f"distributed.comm.tls.{role}.cert"] = certificate
    words = str(samples / "gallery/Ada"), str(samples / "probes/Ada")
    with dask.config.set(tls), local_cluster(security=distributed.Security()) as cluster:
        assert cluster.scheduler_address.startswith("tls://")
        there = evaluated(capsys, *words, "--cluster", cluster.scheduler_address)
    assert there[:2] == evaluated(capsys, *words)[:2] and there[1]["rank1"] == 1


def test_dask_is_not_loaded_without_an_address():
    command = [sys.executable, "-X", "importtime", "-m", "faceviewer", "evaluate"]
    environment = os.environ | {"DASK_SCHEDULER_ADDRESS": "unused"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert "faceviewer.evaluation.study" in done.stderr
    assert "dask" not in done.stderr and "distributed" not in done.stderr


@pytest.mark.parametrize("given", ["", "cluster", "tcp://", "inproc://a:1", "127.0.0.1:99999"])
def test_a_bad_address_never_reaches_dask(given, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(fv.ClusterError, match="not a scheduler's address"):
        fv.connect_cluster(given)


def test_a_missing_extra_or_scheduler_is_named(monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(fv.ClusterError, match=f"could be reached at {address}"):
            fv.connect_cluster(address, wait_s=0.2)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(fv.ClusterError, match=r"not installed.*\[cluster\]"):
            fv.connect_cluster(address)


def test_a_cluster_with_no_workers_is_refused():
    with local_cluster(0) as cluster, pytest.raises(fv.ClusterError, match="has no workers"):
        fv.connect_cluster(cluster.scheduler_address, wait_s=1.5)


def test_another_release_is_refused_at_the_start_or_on_joining(address, monkeypatch):
    with fv.connect_cluster(address) as cluster:
        monkeypatch.setattr(remote, "__version__", "0.0.1")
        with pytest.raises(fv.ClusterError, match=r"worker on .* has faceviewer 0\.0\.1"):
            list(run(abs, [1], cluster))
    monkeypatch.setattr(fv, "__version__", "0.0.2")
    with pytest.raises(fv.ClusterError, match=r"has faceviewer 0\.0\.2, and this machine"):
        fv.connect_cluster(address)


@pytest.mark.parametrize(
    ("lost", "other", "said"),
    [("scan.ply", None, "cannot see"), ("scan.ply", "noise.ply", "cannot see"),
     ("model.npz", None, "lacks a model file")],
)  # fmt: skip
def test_what_a_worker_cannot_see_is_no_failed_scan(
    address, samples, tmp_path, monkeypatch, lost, other, said
):
    shutil.copy(samples / "stranger.ply", tmp_path / "scan.ply")
    shutil.copy(Path(fv.__file__).parents[1] / "resources/face_model.npz", tmp_path / "model.npz")
    seal = remote.Parcel.of

    def seal_and_change(*what):
        parcel = seal(*what)
        (tmp_path / lost).unlink()
        if other:
            shutil.copy(samples / other, tmp_path / lost)
        return parcel

    monkeypatch.setattr(remote.Parcel, "of", seal_and_change)
    settings = fv.Settings(model=str(tmp_path / "model.npz"))
    with fv.connect_cluster(address) as cluster, pytest.raises(fv.ClusterError, match=said):
        list(fv.analyse_files([tmp_path / "scan.ply"], settings, fv.Batch(executor=cluster)))


@pytest.mark.parametrize("lost", ["scheduler", "workers"])
def test_this_machine_finishes_for_a_lost_cluster_and_says_so(lost):
    said, found = [], {}
    with (
        local_cluster() as theirs,
        fv.connect_cluster(theirs.scheduler_address, 1.5, said.append) as cluster,
    ):
        for job, result in run(abs, range(-20, 0), cluster):
            if not found:
                theirs.sync((theirs.scheduler if lost == "scheduler" else theirs.workers[0]).close)
            found[job] = result
    assert found == {job: -job for job in range(-20, 0)}
    assert len(said) == 1 and "this machine does the rest" in said[0]


def test_a_task_that_kills_its_workers_is_tried_here(address, monkeypatch):
    async def killed(*_, **__):
        raise distributed.KilledWorker("task", None, 3)

    monkeypatch.setattr(distributed.Future, "_result", killed)
    said = []
    with fv.connect_cluster(address, notify=said.append) as cluster:
        assert dict(run(abs, [-1, -2], cluster)) == {-1: 1, -2: 2}
    assert not said


def test_cancelling_withdraws_the_tasks():
    cancel = threading.Event()
    with local_cluster() as theirs, fv.connect_cluster(theirs.scheduler_address) as cluster:
        with pytest.raises(fv.Cancelled):
            for _ in run(time.sleep, [0.2] * 500, cluster, cancel=cancel):
                cancel.set()
        for _ in range(500):
            if not theirs.scheduler.tasks:
                break
            time.sleep(0.02)
        assert not theirs.scheduler.tasks and theirs.scheduler.n_tasks < 10
