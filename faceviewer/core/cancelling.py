"""Lets whoever starts long work stop it, however deep in the pipeline it has come."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_checks: ContextVar[tuple[Callable[[], object], ...]] = ContextVar("checks", default=())


@contextmanager
def cancelled_by(check: Callable[[], object]) -> Iterator[None]:
    """Have this thread's work call `check` now and then, which raises to stop it."""
    token = _checks.set((*_checks.get(), check))
    try:
        yield
    finally:
        _checks.reset(token)


def check_cancelled() -> None:
    for check in _checks.get():
        check()
