import threading

import pytest

from faceviewer.core.errors import FaceviewerError
from faceviewer.ui.state.derived import Derived, Recomputer
from faceviewer.ui.state.jobs import Jobs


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
    window.state.jobs.submit(
        "lane", endless, outcomes.append, title="Counting", on_cancel=cancelled
    )
    qtbot.waitUntil(window.status.cancel.isVisible)
    assert window.status.task.text() == "Counting  3 of 7"
    window.status.cancel.click()
    assert outcomes == ["cancelled"]
    assert window.is_drawn()


def test_a_job_may_be_asked_for_while_painting(window, qtbot):
    jobs = window.state.jobs
    jobs.submit("long", lambda job: job.progress(3, 7) or job.cancelled.wait(), title="Counting")
    qtbot.waitUntil(window.status.bar.isVisible)
    jobs.titled[0].done = 6
    jobs.submit("portrait", lambda job: None)
    assert window.status.bar.value() == 3  # setting it would repaint inside the caller's painting
    qtbot.waitUntil(lambda: window.status.bar.value() == 6)


class Doubler:
    """`doubled` follows `number`, and `described` follows `doubled`. Work waits for `release`."""

    def __init__(self, jobs, follows=False):
        self.number, self.started, self.release = 1, [], threading.Event()
        self.recomputer = Recomputer(jobs)
        self.doubled = Derived(self.recomputer, self.plan, follows=follows)
        self.described = Derived(
            self.recomputer, lambda: (n := self.doubled.value) and ((n,), lambda _: f"is {n}")
        )

    def plan(self):
        number = self.number
        return ("subject", number), lambda _: self.work(number)

    def work(self, number):
        self.started.append(number)
        self.release.wait()
        return 2 * number

    def set(self, number):
        self.number = number
        self.recomputer.sync()


def test_a_change_withdraws_all_that_depends_on_it_before_any_view_looks(jobs, qtbot):
    state, seen = Doubler(jobs), []
    state.release.set()
    state.set(1)
    qtbot.waitUntil(lambda: state.described.value == "is 2")
    state.doubled.changed.connect(lambda: seen.append((state.doubled.value, state.described.value)))
    state.set(1)
    state.set(4)
    qtbot.waitUntil(lambda: state.described.value == "is 8")
    assert seen == [(None, None), (8, None)]
    assert state.started == [1, 4]


def test_a_value_that_follows_stays_on_show_and_skips_to_the_latest(jobs, qtbot):
    state, seen = Doubler(jobs, follows=True), []
    state.doubled.changed.connect(lambda: seen.append(state.doubled.value))
    for number in (1, 2, 3):
        state.set(number)
    state.release.set()
    qtbot.waitUntil(lambda: jobs.idle)
    assert (state.started, seen) == ([1, 3], [2, 6])


def test_cancelled_work_waits_for_a_retry(jobs, qtbot):
    state = Doubler(jobs)
    state.set(1)
    jobs.cancel(state.doubled.lane)
    state.release.set()
    state.set(1)
    assert jobs.idle and "cancelled" in state.doubled.error
    state.doubled.retry()
    qtbot.waitUntil(lambda: state.doubled.value == 2)
    assert not state.doubled.error
