"""A job for a model, and what a place that runs jobs must offer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from weedscout.models import Model
from weedscout.storage.cache import Arrays

Work = Callable[[Model], Arrays]


@dataclass(frozen=True)
class Job:
    """Work for a model: a module-level function, or a `functools.partial` of one, to pickle.

    `key` must change with anything but the model that could change the result: see
    `cache.fingerprint` and `cache.file_stamp`. Paths should be absolute. A job that is
    quick to repeat, as it runs no network, need not be kept in the cache.
    """

    key: str
    work: Work
    is_kept: bool = True


class Pending(Protocol):
    """A job that has been handed to a pool."""

    def result(self) -> Arrays: ...

    def cancel(self) -> object: ...


class Pool(Protocol):
    """Somewhere to run jobs."""

    def workers(self) -> int:
        """How many jobs can run at once."""

    def submit(self, work: Work) -> Pending: ...

    def close(self) -> None: ...
