# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Faults under load that must cause no reset, stop no bystander and not flood the log."""
import re
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import card
from card import said
from labkit.testing import eventually
from support import lab
from support.rdma import EventWatch, check_traffic, run_cases, run_kernel_case, start_case

pytestmark = [pytest.mark.hermon, pytest.mark.timeout(900)]
slow = pytest.mark.slow

COMPLETION, PORT_STATE, WARNING = 0x00, 0x09, 0x1b
UNUSED_CQ = 0xfff0
# The kernel's rate limit is ten lines in five seconds, and one to say so.
LINES_A_SECOND, BURST = 2.2, 22


@contextmanager
def shrugged_off(load, log):
    load.start("carry_on")
    lines, start = len(log.lines()), time.monotonic()
    with load.b.adapter.growth() as grown:
        yield
        load.survived()
    assert grown["resets"] == 0
    assert len(log.lines()) - lines < BURST + LINES_A_SECOND * (time.monotonic() - start)


def test_lost_interrupt_of_a_command(b, kernel_log):
    with b.adapter.growth() as grown:
        b.adapter.control("set", "lose-interrupts", 1)
        assert b.state == "ACTIVE"
    assert b.adapter.get("lose-interrupts") == 0
    assert grown["resets"] == 0


@pytest.mark.sample
def test_failed_command_is_named(a, b, kernel_log):
    with b.adapter.growth() as grown:
        b.adapter.control("fail-command", "SW2HW_CQ", 8)
        with pytest.raises(AssertionError):
            run_cases(a, b, "cq.every_vector")
    said(kernel_log, r"command SW2HW_CQ .* failed: over a device limit \(status 0x08\)")
    assert grown["resets"] == 0
    check_traffic(a, b)


@slow
def test_bounce_buffers(a, b, load):
    """
    With swiotlb=force a missing DMA sync loses data. A process's memory cannot work then,
    nor can the NVMe target, which maps its pages before it fills them.
    """
    load.start_kernel_clients(disks=False)
    for case in "rc", "rc_srq", "ud", "longest_page_list", "remote_invalidation":
        run_kernel_case(a, b, case)
        load.goes_on()
    forced = "swiotlb=force" in Path("/proc/cmdline").read_text()
    assert not forced or int((lab.DEBUGFS / "swiotlb/io_tlb_used").read_text())


@slow
def test_lost_interrupts(b, load, kernel_log):
    with shrugged_off(load, kernel_log):
        b.adapter.control("set", "lose-interrupts", 8)
        eventually(lambda: b.state and not b.adapter.get("lose-interrupts"), "them to be lost",
                   card.TIMEOUT)
    said(kernel_log, "an interrupt of hermon-comp.* was lost")


@slow
def test_cq_overrun(a, b, load, kernel_log):
    with shrugged_off(load, kernel_log):
        run_cases(a, b, *["cq.overrun", "cq.overrun_breaks_qp"] * 8)
    said(kernel_log, "overrun: more completions than entries")


@slow
def test_event_storm(b, load, kernel_log):
    with shrugged_off(load, kernel_log):
        b.adapter.control("storm", 100000, WARNING, 0, 105 << 16 | 95)
        load.goes_on()
        eventually(lambda: not b.adapter.get("storm-left"), "the storm to pass", 300)


@slow
def test_completion_queues_of_events_overflow(b, load, kernel_log):
    with shrugged_off(load, kernel_log):
        queues = set(re.findall(r"eq=(\w+)", b.adapter.control("cqs")))
        for queue in queues:
            b.adapter.control("overflow", queue, COMPLETION, 0, UNUSED_CQ)
        load.goes_on()
    said(kernel_log, "overflowed and was restarted; its CQs were notified", times=len(queues))


def test_only_a_cq_that_waits_is_notified_again(a, b, kernel_log, no_sweeps):
    """An event too many would put the process's arming sequence out of step."""
    with start_case(a, b, "cq.miss_an_event") as program:
        assert program.line() == "armed"
        queue = re.findall(r"eq=(\w+)", b.adapter.control("cqs"))[-1]
        # Slow, so that the completion comes while the queue is dead.
        b.adapter.control("delay-command", "QUERY_EQ", 1000)
        b.adapter.control("overflow", queue, COMPLETION, 0, UNUSED_CQ)
        program.tell()
        assert program.line() == "completed"
        said(kernel_log, "its CQs were notified again")
        program.tell()
        program.finish()


@pytest.mark.sample
def test_queue_of_port_events_overflows(a, b, kernel_log):
    queue = b.adapter.control("route", PORT_STATE).strip()
    with EventWatch(b) as watch, b.adapter.growth() as grown:
        b.adapter.control("overflow", queue, COMPLETION, 0, UNUSED_CQ)
        watch.await_event("P_Key change: port 1")
        said(kernel_log, "overflowed and was restarted; events were lost")
        with b.adapter.cable_cut(1):
            watch.await_event("port error: port 1")
    assert grown["resets"] == 0
    card.works_again(a, b)


@slow
def test_rings_left_zeroed(a, b, load, kernel_log):
    with b.adapter.setting("leave-rings-zeroed"):
        card.rebind(b)
        card.await_active(a, b)
        with shrugged_off(load, kernel_log):
            check_traffic(a, b)


@slow
def test_cable_pulled(a, b, load, kernel_log):
    with shrugged_off(load, kernel_log):
        with b.adapter.cable_cut(1):
            b.await_state("DOWN")
        card.await_active(a, b)


@slow
def test_packet_loss(a, b, load, kernel_log):
    def lost():
        return sum(port.adapter.get("packets.lost") for port in (a, b))

    with shrugged_off(load, kernel_log):
        before = lost()
        for port in a, b:
            port.adapter.control("cable", 1, "loss", 1)
        try:
            eventually(lambda: lost() > before + 20, "packets to be lost", card.TIMEOUT)
        finally:
            for port in a, b:
                port.adapter.control("cable", 1, "loss", 0)
