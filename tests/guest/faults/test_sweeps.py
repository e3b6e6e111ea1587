# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Fail firmware commands, allocations and DMA mappings, one at a time. Each must end in an error or
a recovery, and leave the model and the kernel holding what they held before.
"""
import itertools
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

import card
from card import FAILED, STARTED
from labkit.testing import eventually
from support import lab
from support.process import run
from support.rdma import check_traffic, run_kernel_case, start_case

pytestmark = [pytest.mark.hermon, pytest.mark.timeout(3600)]

PARAMETERS = Path("/sys/module/sabotage/parameters")
INTERNAL_ERROR = 1
EVERY_KIND = [pytest.param(kind, marks=pytest.mark.slow) for kind in ("command", "memory", "dma")]


class CommandFault:
    def __init__(self, port):
        self.adapter = port.adapter
        self.name, self.struck = "any", set()

    def targets(self, counters):
        """Aim at each command that these show, in turn."""
        for counter, count in counters.items():
            if count and counter.startswith("commands."):
                self.name = counter.removeprefix("commands.")
                yield

    def arm(self, nth):
        self.adapter.control("fail-command", self.name, INTERNAL_ERROR, nth - 1)

    def has_struck(self):
        name = self.adapter.control("struck-command").strip()
        if name == "none":
            self.adapter.control("spare-commands")
            return False
        self.struck.add(name)
        return True


class KernelFault:
    def targets(self, counters):
        yield

    def arm(self, nth):
        (PARAMETERS / "left").write_text(str(nth))

    def has_struck(self):
        left = int((PARAMETERS / "left").read_text())
        self.arm(0)
        return not left

    def requests_by_stack(self):
        """Since the module was loaded."""
        listing = Path("/proc/sabotage").read_text()
        print(listing)
        return {stack: int(count) for stack, count, *_ in map(str.split, listing.splitlines())}

    def count_only(self, stack):
        print(f"call stack {stack}")
        (PARAMETERS / "stack").write_text(stack)


@contextmanager
def saboteur(port, kind):
    run("insmod", lab.MODULES / "sabotage.ko", f"device={port.pci.name}", f"kind={kind}")
    try:
        yield KernelFault()
    finally:
        run("rmmod", "sabotage")


@pytest.fixture
def fault(a, b, kind):
    """On an adapter that has no driver yet, and that no manager sends commands to."""
    with ExitStack() as stack:
        run("lab-sm", "stop")
        stack.callback(run, "lab-sm", "start")
        card.unbind(b)
        stack.callback(card.rebind, b)
        yield CommandFault(b) if kind == "command" else stack.enter_context(saboteur(b, kind))
    check_traffic(a, b)


def holdings(port):
    """Only the debug kernel counts its DMA mappings. A DMA pool keeps its pages until it goes."""
    counts = port.adapter.held()
    pools = [line.split() for path in port.pci.glob("pools")
             for line in path.read_text().splitlines()[1:]]
    counts["blocks"] = sum(int(used) for _, used, *_ in pools)
    if lab.KERNEL == "debug":
        total, free = (int((lab.DEBUGFS / "dma-api" / name).read_text())
                       for name in ("nr_total_entries", "num_free_entries"))
        counts["mappings"] = total - free - sum(int(pages) for *_, pages in pools)
    return {**counts, "pinned": lab.pinned_pages()}


def returns_to(port, before):
    """Idle context memory is kept for about a second. Under --icount only the looks cost time."""
    with suppress(AssertionError):
        return eventually(lambda: holdings(port) == before, "the counts", interval=0.6)
    assert holdings(port) == before


def sweep(fault, attempt, points=None):
    """Return how many attempts the fault struck in."""
    for count, nth in enumerate(points or itertools.count(1)):
        print(f"N = {nth}")
        fault.arm(nth)
        if not attempt():
            return count
    return len(points)


def prober(b, log, fault):
    """Give a function that probes and unbinds the adapter, and says whether the fault struck."""
    def attempt():
        starts = len(log.lines(STARTED))
        with suppress(OSError):
            card.bind(b)
        struck = fault.has_struck()
        if card.is_bound(b):
            assert b.state in ("DOWN", "INIT") and len(log.lines(STARTED)) == starts + 1
            card.unbind(b)
        else:
            assert struck, "the probe failed by itself"
        assert holdings(b) == before
        b.adapter.control("check-idle")
        return struck

    before = holdings(b)
    return attempt


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["command"])
def test_probe_commands(b, kernel_log, fault, report_points):
    report_points(sweep(fault, prober(b, kernel_log, fault)))
    assert {"QUERY_FW", "RUN_FW", "MAP_ICM", "NOP", "RTR2RTS_QP", "INIT_PORT"} <= fault.struck


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["memory", "dma"])
def test_probe_allocations(b, kernel_log, fault, report_points):
    """Most requests come from loops, so each call stack fails at its first and at its last."""
    attempt = prober(b, kernel_log, fault)
    card.bind(b)
    stacks = fault.requests_by_stack()
    card.unbind(b)
    points = 0
    for stack, requests in stacks.items():
        fault.count_only(stack)
        ends = sorted({1, requests})
        assert sweep(fault, attempt, ends) == len(ends), "the request did not come again"
        points += len(ends)
    report_points(points)


@pytest.mark.sample
@pytest.mark.parametrize("kind, nth", [("command", 40), ("memory", 100), ("dma", 100)])
def test_probe_at_one_point(b, kernel_log, fault, nth):
    assert sweep(fault, prober(b, kernel_log, fault), [nth]) == 1


class Recoveries:
    """Only a command that takes something back may cost a reset."""

    def __init__(self, port, log, fault):
        self.port, self.log, self.fault = port, log, fault
        self.count = 0

    def happened(self):
        failures = self.log.lines(FAILED)
        if len(failures) == self.count:
            return False
        self.count += 1
        assert len(failures) == self.count and "the firmware refused" in failures[-1]
        eventually(lambda: self.log.lines(f"{FAILED}|{STARTED}")[-1] != failures[-1], "a restart")
        if self.count % card.MOST_RESTARTS == 0:
            card.rebind(self.port)
        return True


def user_sweep(b, log, fault, settle):
    def start():
        program = stack.enter_context(start_case(b, b, "sweep.every_verb"))
        assert program.line() == "ready"
        return program

    def attempt():
        nonlocal program
        program.tell()
        answer = program.line()
        struck = fault.has_struck()
        if recoveries.happened():
            stack.close()
            program = start()
        else:
            assert answer in (("errors 0", "errors 1") if struck else ("errors 0",))
        if settle or not struck:
            returns_to(b, before)
        return struck

    card.bind(b)
    recoveries = Recoveries(b, log, fault)
    with ExitStack() as stack:
        program = start()
        before = holdings(b)
        with b.adapter.growth() as grown:
            program.tell()
            assert program.line() == "errors 0"
        returns_to(b, before)
        # A round after a restart has more commands, so one count over all would skip some.
        return sum(sweep(fault, attempt) for _ in fault.targets(grown))


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_user_verbs(b, kernel_log, fault, kind, report_points):
    report_points(user_sweep(b, kernel_log, fault, settle=True))
    if kind == "command":
        assert {"SW2HW_MPT", "HW2SW_MPT", "MAP_ICM", "MODIFY_CQ", "ARM_SRQ", "SQD2RTS_QP",
                "2RST_QP", "WRITE_MCG", "HW2SW_CQ", "HW2SW_SRQ", "SW2HW_EQ"} <= fault.struck


@pytest.mark.parametrize("kind", ["dma"])
def test_user_verbs_in_haste(b, kernel_log, fault):
    assert user_sweep(b, kernel_log, fault, settle=False) >= 8


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_kernel_verbs(b, kernel_log, fault, report_points):
    def attempt():
        error = None
        try:
            run_kernel_case(b, b, "control_path")
        except OSError as caught:
            error = caught
        struck = fault.has_struck()
        assert struck or not error
        recoveries.happened()
        returns_to(b, before)
        return struck

    card.bind(b)
    recoveries, before = Recoveries(b, kernel_log, fault), holdings(b)
    with b.adapter.growth() as grown:
        run_kernel_case(b, b, "control_path")
    returns_to(b, before)
    report_points(sum(sweep(fault, attempt) for _ in fault.targets(grown)))


@pytest.fixture
def report_points(request, capsys):
    def report(points):
        with capsys.disabled():
            print(f"\n{request.node.name}: {points} points")
        assert points >= 10

    return report


@pytest.mark.slow
def test_no_allocation_above_one_page(a, b, unbound):
    """The RDMA core's own structure for the device is the one exception, and not ours."""
    with saboteur(b, "large") as fault:
        fault.arm(1)
        card.bind(b)
        card.await_active(a, b)
        run_kernel_case(b, a, "largest_queues")
        check_traffic(a, b)
        with start_case(b, a, "ring.deepest") as program:
            program.finish()
        assert int((PARAMETERS / "refused").read_text()) > 10
