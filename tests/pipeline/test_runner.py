import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from faceviewer.core.errors import Cancelled
from faceviewer.pipeline.progress import Batch, ProgressMeter
from faceviewer.pipeline.runner import run_tasks


def run(function, jobs, **options):
    meter, results = ProgressMeter(Batch(**options), "Testing", len(jobs)), {}
    for job, result in run_tasks(function, jobs, len(jobs), meter):
        assert job not in results
        results[job] = result
        meter.advance()
    return results


def process_id(job):
    return os.getpid()


def square_or_die(number):
    if number in (0, 7):
        os._exit(1)
    return number**2


def blas_threads(job):
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_info

    return {pool["num_threads"] for pool in threadpool_info()}


def test_a_few_jobs_start_no_process():
    assert set(run(process_id, range(3)).values()) == {os.getpid()}


def test_workers_keep_blas_to_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    assert run(blas_threads, range(2), workers=2) == {0: {1}, 1: {1}}


@pytest.mark.parametrize("own_pool", [True, False])
def test_only_the_jobs_that_kill_a_worker_fail(own_pool):
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        results = run(square_or_die, range(30), workers=2, executor=None if own_pool else executor)
    assert results == {n: None if n in (0, 7) else n**2 for n in range(30)}


def test_a_given_executor_does_the_work_and_is_left_running():
    with ThreadPoolExecutor(2, "theirs") as executor:
        names = run(lambda _: threading.current_thread().name, range(3), executor=executor)
        assert executor.submit(abs, -1).result() == 1
    assert all(name.startswith("theirs") for name in names.values())


def test_cancel_ends_busy_workers():
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        run(
            time.sleep,
            [0, 3600, 3601, 3602],
            workers=2,
            cancel=cancel,
            progress=lambda progress: progress.done and cancel.set(),
        )
    assert not multiprocessing.active_children()


def test_stopping_while_large_results_are_on_their_way():
    jobs = range(20_000_000, 20_000_020)
    results = run_tasks(bytes, jobs, 20, ProgressMeter(Batch(workers=2), "Testing", 20))
    assert all(len(next(results)[1]) in jobs for _ in range(2))
    results.close()
    assert not multiprocessing.active_children()


def test_time_left_follows_the_pace(monkeypatch):
    reports, now = [], [0.0]
    monkeypatch.setattr("faceviewer.pipeline.progress.time.monotonic", lambda: now[0])
    meter = ProgressMeter(Batch(progress=reports.append), "Testing", 10)
    for now[0] in (30, 32, 34, 36):  # a slow start, then two seconds a step
        meter.advance()
    assert reports[0].seconds_left is None
    assert (reports[-1].done, reports[-1].total, reports[-1].seconds_left) == (4, 10, 12)


def test_time_left_is_known_when_steps_fall_between_reports(monkeypatch):
    reports, now = [], [0.0]
    monkeypatch.setattr("faceviewer.pipeline.progress.time.monotonic", lambda: now[0])
    meter = ProgressMeter(Batch(progress=reports.append), "Testing", 10)
    for second in range(1, 6):
        for now[0], steps in ((second, 0), (second + 0.01, 1)):
            meter.advance(steps)
    assert reports[-1].seconds_left == pytest.approx(6)


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(
        "from faceviewer.pipeline.progress import Batch, ProgressMeter\n"
        "from faceviewer.pipeline.runner import run_tasks\n"
        "print('started')\n"
        "print(sorted(run_tasks(abs, [-1, -2], 2, ProgressMeter(Batch(workers=2), '', 2))))\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\n[(-2, 2), (-1, 1)]\n", "")
