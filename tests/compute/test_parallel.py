import multiprocessing
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from stagebook.compute import parallel
from stagebook.compute.system import NO_FORK
from stagebook.errors import InputError, StageError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked on Linux only.")


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(parallel.resources, "jobs", 2)


def refuse():
    raise InputError("No.")


def test_a_worker_that_dies_is_an_error_and_not_a_hang():
    with pytest.raises(StageError, match="worker process died"):
        parallel.parallel_map(os._exit, [(1,), (1,)], cells=1)


def test_without_fork_only_a_large_table_gets_workers_and_a_death_is_the_same_error(monkeypatch):
    monkeypatch.setenv(NO_FORK, "1")
    enough = parallel.FEWEST_CELLS_WITHOUT_FORK
    for cells in (0, enough - 1):
        assert parallel.parallel_map(os.getpid, [(), ()], cells=cells) == [os.getpid()] * 2
    assert parallel.meanwhile(os.getpid)() == os.getpid()
    calls = [(np.zeros(10**6),)] * 2
    seen = parallel.parallel_map(lambda values: (os.getppid(), values.flags.writeable), calls, cells=enough)
    assert seen == [(os.getpid(), True)] * 2
    with pytest.raises(StageError, match="worker process died"):
        parallel.parallel_map(os._exit, [(1,), (1,)], cells=enough)


def test_light_calls_stay_on_this_machine_when_there_is_a_scheduler(monkeypatch):
    monkeypatch.setattr(parallel.resources, "scheduler", "tcp://127.0.0.1:0")
    monkeypatch.setattr(parallel, "connect", lambda *_: pytest.fail("The scheduler was asked."))
    assert parallel.parallel_map(abs, [(-1,), (-2,)]) == [1, 2]


@pytest.mark.parametrize("cells", [0, 1])
def test_a_calls_own_calls_run_where_it_does(cells):
    def stays():
        return parallel.parallel_map(os.getpid, [(), ()], cells=1) == [os.getpid()] * 2

    assert parallel.parallel_map(stays, [(), ()], cells=cells) == [True, True]


@pytest.mark.parametrize("failing", [0, 1])
def test_a_light_calls_error_is_raised_wherever_it_ran(failing):
    with pytest.raises(InputError, match="No"):
        parallel.parallel_map(lambda number: refuse() if number == failing else None, [(0,), (1,)])
    assert os.getpid() not in parallel.parallel_map(os.getpid, [(), ()], cells=1)


def test_a_call_that_dies_meanwhile_is_made_again_at_home():
    home = os.getpid()
    assert parallel.meanwhile(lambda: "done" if os.getpid() == home else os._exit(1))() == "done"


def test_a_call_made_meanwhile_may_have_workers_of_its_own():
    def ask_a_worker():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            return pool.apply(os.getppid)

    assert parallel.meanwhile(ask_a_worker)() != os.getpid()


def test_a_notebook_run_by_hand_limits_every_thread_pool_so_that_it_can_fork():
    cells = (
        "from stagebook.study.kernel_setup import prepare_kernel; prepare_kernel(); import sklearn.ensemble;"
        "import threadpoolctl; print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()})"
    )
    assert subprocess.check_output([sys.executable, "-c", cells], env={"OMP_NUM_THREADS": "2"}, text=True) == "{1}\n"


def test_a_stage_has_one_thread_in_every_pool(tiny):
    threads = "{pool['num_threads'] for pool in threadpoolctl.threadpool_info()}"
    tiny.stage("01_read", f"import sklearn.ensemble, threadpoolctl; study.record(threads=list({threads}))")
    tiny.stage("02_show")
    tiny.report()
    assert tiny.json("reports/s/summary.json")["threads"] == [1]


def test_a_call_runs_meanwhile_in_another_process_and_can_be_asked_twice():
    result = parallel.meanwhile(os.getpid)
    assert result() == result() != os.getpid()


def test_an_error_is_raised_where_the_result_is_asked_for():
    result = parallel.meanwhile(refuse)
    for _ in range(2):
        with pytest.raises(InputError, match="No"):
            result()


def test_with_one_core_or_a_large_table_the_call_waits_its_turn(monkeypatch):
    assert parallel.meanwhile(os.getpid, cells=10**9)() == os.getpid()
    monkeypatch.setattr(parallel.resources, "jobs", 1)
    assert parallel.meanwhile(os.getpid)() == os.getpid()


@pytest.mark.parametrize(("jobs", "items"), [(1, 3), (2, 0), (2, 1), (2, 5), (3, 7), (64, 9)])
def test_light_calls_come_back_in_order_and_the_first_is_made_at_home(monkeypatch, jobs, items):
    monkeypatch.setattr(parallel.resources, "jobs", jobs)
    made = parallel.parallel_map(lambda item: (item, os.getpid()), [(item,) for item in range(items)])
    assert [item for item, _ in made] == list(range(items))
    assert all(pid == os.getpid() for _, pid in made[:1])
    assert [item for item, pid in made if pid == os.getpid()] == list(range(0, items, jobs))
    assert len({pid for _, pid in made}) <= jobs


def test_a_call_whose_result_nobody_can_ask_for_is_ended():
    before = set(psutil.Process().children())
    result = parallel.meanwhile(time.sleep, 600)
    (child,) = set(psutil.Process().children()) - before
    del result
    assert child.wait(timeout=10) is not None
