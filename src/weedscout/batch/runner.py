"""Running many jobs with one model: on threads or a cluster, in order, and resumably."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice
from typing import Self

import cv2

from weedscout.batch.jobs import Job, Pending, Pool, Work
from weedscout.core.version import VERSION
from weedscout.errors import PhotoError, require_extra
from weedscout.load import model_from_bytes
from weedscout.models import Model
from weedscout.storage.cache import Arrays, Cache, fingerprint

# Each job in flight holds a photo and the network's activations.
_MOST_AT_ONCE = 16


class Runner:
    """Runs jobs on as many threads as the model was loaded with, or on a Dask `scheduler`.

    Finished jobs are kept in the `cache`, and not run again.
    """

    def __init__(self, model: Model, cache: Cache, *, scheduler: str | None = None) -> None:
        self.cache = cache
        self.model = model
        self.resumed = 0
        """How many results of `run` and `attempt` came from the cache."""
        self.threads = model.network.cores
        self._opencv_threads = cv2.getNumThreads()
        self._identity = (VERSION, model.evidence_key)
        self._cluster: Pool | None = None
        if scheduler is not None:
            require_extra("cluster", "distributed")
            from weedscout.batch.cluster import ClusterPool

            self._cluster = ClusterPool(scheduler, model)

    def __enter__(self) -> Self:
        cv2.setNumThreads(self.threads)
        return self

    def __exit__(self, *error: object) -> None:
        cv2.setNumThreads(self._opencv_threads)
        if self._cluster is not None:
            self._cluster.close()

    def key_of(self, job: Job) -> str:
        """The key of a job's result with this model and this release."""
        return fingerprint(self._identity, job.key)

    def run(self, jobs: Iterable[Job]) -> Iterator[Arrays]:
        """The results in the order of the jobs, of which only a few are taken ahead."""
        for result in self.attempt(jobs):
            if isinstance(result, PhotoError):
                raise result
            yield result

    def attempt(self, jobs: Iterable[Job]) -> Generator[Arrays | PhotoError, None, None]:
        """Like `run`, but a job that raises a PhotoError gives it as its result."""
        if self._cluster is not None:
            yield from self._in_order(self._cluster, iter(jobs))
            return
        rest = iter(jobs)
        first = list(islice(rest, min(self.threads, _MOST_AT_ONCE)))
        model, workers = self.model, max(1, len(first))
        if workers > 1 and any(job.is_kept for job in first):
            spare = self.threads - workers + 1
            model = model_from_bytes(model.data, device=model.network.device, threads=spare)
        with closing(_ThreadPool(model, workers)) as pool:
            yield from self._in_order(pool, chain(first, rest))

    def run_here(self, job: Job) -> Arrays:
        """One job's result, from the cache or else made on this thread."""
        if not job.is_kept:
            return job.work(self.model)
        return self.cache.get(self.key_of(job), lambda: job.work(self.model))

    def _in_order(self, pool: Pool, jobs: Iterator[Job]) -> Iterator[Arrays | PhotoError]:
        waiting: deque[tuple[str | None, Arrays | Pending]] = deque()
        try:
            while True:
                for job in islice(jobs, max(0, 2 * pool.workers() + 1 - len(waiting))):
                    key = self.key_of(job) if job.is_kept else None
                    kept = None if key is None else self.cache.load(key)
                    waiting.append((key, pool.submit(job.work) if kept is None else kept))
                if not waiting:
                    return
                yield self._finish(*waiting.popleft())
        finally:
            for _, pending in waiting:
                if not isinstance(pending, dict):
                    pending.cancel()

    def _finish(self, key: str | None, pending: Arrays | Pending) -> Arrays | PhotoError:
        if isinstance(pending, dict):
            self.resumed += 1
            return pending
        try:
            result = pending.result()
        except PhotoError as error:
            return error
        if key is not None:
            self.cache.save(key, result)
        return result


class _ThreadPool:
    """One job a core, each on one thread.

    That overlaps decoding, inference and encoding, and no library's own threads compete with
    another's. Cores that are left without a job go to the network.
    """

    def __init__(self, model: Model, workers: int) -> None:
        self._workers = workers
        self._model = model
        self._opencv_threads = cv2.getNumThreads()
        if workers > 1:
            cv2.setNumThreads(1)
        self._executor = ThreadPoolExecutor(workers, "weedscout")

    def workers(self) -> int:
        return self._workers

    def submit(self, work: Work) -> Pending:
        return self._executor.submit(work, self._model)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
        cv2.setNumThreads(self._opencv_threads)
