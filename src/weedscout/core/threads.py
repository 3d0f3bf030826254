"""Working ahead on other threads. It pays for what leaves Python, such as running a network."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """What `map` gives, errors included, with work begun on so many items more than are asked for.

    The items are taken in the caller's thread, which with one thread does the work too.
    """
    if threads <= 1:
        yield from map(work, items)
        return
    pool, begun = ThreadPoolExecutor(threads, "weedscout"), deque[Future[Result]]()

    def begin() -> Generator[Future[Result], None, None]:
        try:
            for item in items:
                yield pool.submit(work, item)
        except Exception as error:  # raised in its turn, after the results of the earlier items
            (failed := Future[Result]()).set_exception(error)
            yield failed

    try:
        for each in begin():
            begun.append(each)
            if len(begun) > threads:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
