import threading

import pytest

from faceviewer.errors import FaceviewerError
from faceviewer.ui.jobs import Jobs


@pytest.fixture
def jobs(qapp):
    runner = Jobs()
    yield runner
    assert runner.close(patience_s=5)


def test_only_the_newest_job_of_a_lane_answers(jobs, qtbot):
    release, started, answers = threading.Event(), [], []

    def work(job, name):
        started.append(name)
        release.wait()
        job.post(answers.append, f"part of {name}")
        return name

    for name in "abc":
        jobs.submit("lane", lambda job, name=name: work(job, name), answers.append)
    release.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert started == ["a", "c"]
    assert answers == ["part of c", "c"]


def test_an_error_is_reported_in_the_users_words(jobs, qtbot):
    def work(job):
        raise FaceviewerError("Try another file.")

    with qtbot.waitSignal(jobs.failed) as failure:
        jobs.submit("lane", work)
    assert failure.args == ["Try another file."]
    assert jobs.idle


def test_the_status_bar_shows_progress_and_cancels(window, qtbot):
    outcomes = []

    def endless(job):
        while True:
            job.progress(3, 7)
            job.cancelled.wait(0.01)

    cancelled = lambda: outcomes.append("cancelled")  # noqa: E731
    window.bench.jobs.submit(
        "lane", endless, outcomes.append, title="Counting", on_cancel=cancelled
    )
    qtbot.waitUntil(window.status.cancel.isVisible)
    assert window.status.task.text() == "Counting  3 of 7"
    window.status.cancel.click()
    assert outcomes == ["cancelled"]
    assert window.is_drawn()


def test_a_job_may_be_asked_for_while_painting(window, qtbot):
    jobs = window.bench.jobs
    jobs.submit("long", lambda job: job.progress(3, 7) or job.cancelled.wait(), title="Counting")
    qtbot.waitUntil(window.status.bar.isVisible)
    jobs.titled[0].done = 6
    jobs.submit("portrait", lambda job: None)
    assert window.status.bar.value() == 3  # setting it would repaint inside the caller's painting
    qtbot.waitUntil(lambda: window.status.bar.value() == 6)
