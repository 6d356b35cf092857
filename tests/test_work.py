import os
import threading

import cv2
import pytest
from threadpoolctl import threadpool_info

from seealike import work


def test_results_keep_their_order_and_errors_reach_the_caller():
    assert list(work.parallel_map(lambda x: x * x, range(50), "")) == [x * x for x in range(50)]
    with pytest.raises(ZeroDivisionError):
        list(work.parallel_map(lambda x: 1 / x, [1, 0, 2], ""))


def test_processes_do_the_same_work_elsewhere(monkeypatch):
    monkeypatch.setattr(work, "cores", lambda: 2)
    results = list(work.spread(lambda x: (x * x, os.getpid()), range(9), processes=True))
    squares, processes = zip(*results, strict=True)
    assert squares == tuple(x * x for x in range(9))
    assert os.getpid() not in processes


def test_only_a_few_items_are_taken_ahead():
    items = iter(range(10_000))
    results = work.in_threads(abs, items)
    assert next(results) == 0
    results.close()
    assert next(items) <= 4 * work.cores() + 1


def test_workers_start_no_more_threads():
    def threads(_):
        inner = set(work.in_threads(lambda _: threading.get_ident(), range(5)))
        blas = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        return inner == {threading.get_ident()}, max(blas, default=1), cv2.getNumThreads()

    before = cv2.getNumThreads()
    assert set(work.in_threads(threads, range(2))) == {(True, 1, 1)}
    assert cv2.getNumThreads() == before
