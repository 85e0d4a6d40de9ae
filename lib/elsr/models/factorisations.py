"""Let fits to the same samples share one factorisation, which is most of a short fit's cost."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import thread_time

import numpy as np
from numpy import ndarray

from elsr.core import ridge
from elsr.core.ridge import Eigenbasis


@dataclass
class SharedFactorisations:
    """The factorisations made so far, and the processor time that reusing them has saved."""

    made: list[tuple[ndarray, Eigenbasis, float]] = field(default_factory=list)
    seconds_saved: float = 0.0
    # The positions in ``made`` of those that were reused.
    reused: set[int] = field(default_factory=set)

    def of(self, X: ndarray) -> Eigenbasis:
        for position, (known, basis, seconds) in enumerate(self.made):
            if known is X or np.array_equal(known, X):
                self.seconds_saved += seconds
                self.reused.add(position)
                return basis
        start = thread_time()
        basis = ridge.eigenbasis(X)
        self.made.append((X, basis, thread_time() - start))
        return basis


_shared: ContextVar[SharedFactorisations | None] = ContextVar("shared", default=None)


@contextmanager
def shared_factorisations(
    earlier: SharedFactorisations | None = None,
) -> Iterator[SharedFactorisations]:
    """Within this block, fits to equal data use one factorisation."""
    shared = earlier or SharedFactorisations()
    token = _shared.set(shared)
    try:
        yield shared
    finally:
        _shared.reset(token)


def eigenbasis(X: ndarray, overwrite: bool = False) -> Eigenbasis:
    """As `elsr.core.ridge.eigenbasis`, but reused inside a `shared_factorisations` block."""
    shared = _shared.get()
    return shared.of(X) if shared else ridge.eigenbasis(X, overwrite)


def sharing() -> AbstractContextManager[SharedFactorisations]:
    """A `shared_factorisations` block that continues the one around it, if there is one."""
    return shared_factorisations(_shared.get())
