# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The adapter goes down while its functions are busy. That takes one recovery, or one teardown."""
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from threading import Event

import pytest

from labkit.testing import eventually
from support import lab, sriov
from support.process import Background, run
from support.rdma import check_traffic

from .machine import DRIVEN, FAILED, FUNCTIONS, GUEST, NEIGHBOUR, SPARE
from .standin import Evicted, Refused, StandIn

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

LOG_LINES = 60


class Busy:
    """Builds objects and starts again, whatever happens. Like QEMU, it lets go when asked."""

    def __init__(self, function):
        self.function, self.lives, self.done = function, 0, Event()

    def run(self):
        with StandIn(self.function) as driver:
            driver.gives_up = lambda: self.done.is_set() or driver.is_wanted_back()
            while not driver.gives_up():
                # A reset of the link clears the function's bus-master bit.
                driver.allow_dma(True)
                with suppress(Evicted, Refused):
                    driver.start().populate()
                    self.lives += 1

    def goes_on(self):
        goal = self.lives + 2
        eventually(lambda: self.lives >= goal, f"{self.function!r} to go on", sriov.TIMEOUT)


@contextmanager
def busy_functions(a, driven):
    """Three stand-ins, and a process on hermon's function that must be let go in the block."""
    workers = list(map(Busy, (GUEST, NEIGHBOUR, SPARE)))
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        process = stack.enter_context(Background(
            "env", "RDMAV_ALLOW_DISASSOC_DESTROY=1", lab.PROGRAMS / "verbs-test", a, driven,
            "fault.until_fatal"))
        assert process.line(sriov.TIMEOUT) == "running"
        runs = [pool.submit(worker.run) for worker in workers]
        for worker in workers:
            stack.callback(worker.done.set)
        for worker in workers:
            worker.goes_on()
        yield workers
        assert process.line(sriov.TIMEOUT) == "closed"
        process.tell()
        process.finish()
    for each in runs:
        each.result()


@pytest.mark.parametrize("command", [
    ["hca-ctl", "-a", 1, "fatal"],
    ["lab-monitor", "pcie_aer_inject_error", "hca1", "POISON_TLP"],
    ["lab-monitor", "pcie_aer_inject_error", "hca1", "MALF_TLP"],
], ids=["firmware", "non-fatal-aer", "fatal-aer"])
def test_one_recovery(a, b, driven, kernel_log, command):
    with b.adapter.growth() as grown:
        with busy_functions(a, driven) as workers:
            kernel_log.clear()
            run(*command)
            eventually(lambda: kernel_log.lines(rf"{b.pci.name}: hermon\d+: firmware"),
                       "the adapter to start again", sriov.TIMEOUT)
            for worker in workers:
                worker.goes_on()
        sriov.await_active(a, b, driven)
        check_traffic(a, driven)
        check_traffic(a, b)
    assert grown["resets"] == 1 and len(kernel_log.lines(f"{b.pci.name}: {FAILED}")) == 1
    assert len(kernel_log.lines(b.pci.name)) < LOG_LINES


def test_one_teardown(a, b, driven, kernel_log):
    run("lab-sm", "stop")
    with b.adapter.growth() as grown, busy_functions(a, driven):
        kernel_log.clear()
        run("lab-driver", "unload", "hermon")
    assert not b.adapter.held() and not DRIVEN.pci.exists()
    assert grown["resets"] <= 1 and not kernel_log.lines(f"{b.pci.name}: {FAILED}")
    assert len(kernel_log.lines(b.pci.name)) < LOG_LINES
    lab.load_driver()
    sriov.set_count(b, len(FUNCTIONS))
    sriov.start_ports()
    check_traffic(a, sriov.started("hermon", 1, DRIVEN.index))
