"""How many threads the numerical libraries use."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager
from functools import cache

import pykdtree.kdtree  # noqa: F401  (loads OpenMP, so that the controller finds it)
from threadpoolctl import ThreadpoolController


@cache
def _controller(has_scipy: bool) -> ThreadpoolController:
    """SciPy brings a BLAS of its own, so the libraries are looked for again once it is loaded."""
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """Keep BLAS and OpenMP on one thread: faster on small matrices, and repeatable."""
    return _controller("scipy.linalg" in sys.modules).limit(limits=1)
