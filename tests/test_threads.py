import threading

import pytest

from weedscout.core.threads import map_ahead


def numbers(count, taken):
    for number in range(count):
        taken.append(number)
        yield number
    raise EOFError


@pytest.mark.parametrize(("threads", "ahead"), [(1, 0), (3, 3)])
def test_all_results_come_in_order_before_the_error_of_their_source(threads, ahead):
    taken, results = [], []
    with pytest.raises(EOFError):
        for result in map_ahead(str, numbers(20, taken), threads):
            results.append(result)
            assert len(taken) == min(20, len(results) + ahead)
    assert results == [str(number) for number in range(20)]


def test_work_that_fails_ends_the_results_there_and_leaves_no_thread():
    before = threading.active_count()
    results = map_ahead(lambda number: 6 // (2 - number), numbers(20, []), 2)
    assert (next(results), next(results)) == (3, 6)
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert threading.active_count() == before
