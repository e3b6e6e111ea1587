# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a user's flood of events must not cost the kernel, or other users."""
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import TIMEOUT, TABLE_FULL, await_pause
from labkit.testing import eventually
from support import lab
from support.model import ARMED
from support.process import fields, run
from support.rdma import check_traffic, run_cases, run_kernel_case, start_case
from support.users import FIRST_USER, ROOT, SECOND_USER, Hoarder

pytestmark = pytest.mark.hermon

CQ_ERROR, QP_FATAL, SQ_DRAINED, GPIO, OVERRUN = 0x04, 0x05, 0x03, 0x15, 1
LOST = ["CQ_ERROR", "QP_FATAL", "LAST_WQE", "SQ_DRAINED", "SRQ_LIMIT"]
RESTARTED = "event queue .*overflow"
# Time for the test to overflow two EQs, on a busy host.
EVENT_DELAY_MS = 2000
# Far more than the log lets through.
ERRORS = 100


def completion_eqs(port):
    return {cq["cq"]: cq["eq"] for cq in port.adapter.listing("cqs")}


def eqs_of(port, *event_types):
    return {hex(int(port.adapter.control("route", event_type))) for event_type in event_types}


def await_restart(port):
    port.adapter.await_event_queues(2 * TIMEOUT)


@contextmanager
def no_dma_memory_asked_for(port):
    run("insmod", lab.MODULES / "sabotage.ko", f"device={port.pci.name}", "kind=dma", "left=1")
    try:
        yield
        assert Path("/sys/module/sabotage/parameters/refused").read_text() == "0\n"
    finally:
        run("rmmod", "sabotage")


@pytest.mark.needs("many_eqs")
def test_the_kernel_and_each_user_have_eqs_of_their_own(b, ipoib):
    vectors = int(b.devinfo()["num_comp_vectors"])
    seen = completion_eqs(b)
    with Hoarder(b, FIRST_USER) as first, Hoarder(b, SECOND_USER) as second:
        for user in first, second:
            assert user.take("cqs", vectors) == vectors
            new = {cq: eq for cq, eq in completion_eqs(b).items() if cq not in seen}
            assert len(new) == vectors and not set(new.values()) & set(seen.values())
            seen |= new
        assert {cq["drv_hw_cqn"]: cq["drv_eq"] for cq in b.resources("cq")} == \
            {int(cq, 16): int(eq, 16) for cq, eq in seen.items()}


@pytest.mark.slow
def test_eqs_restart_with_no_translation_left(a, b, stress):
    stress.excused += [RESTARTED, TABLE_FULL]
    with Hoarder(b, ROOT) as root:
        assert root.take("cqs", 1)
        root.take("translations")
        with b.adapter.growth() as grown, no_dma_memory_asked_for(b):
            b.adapter.overflow(*set(completion_eqs(b).values()), *eqs_of(b, QP_FATAL, SQ_DRAINED))
            await_restart(b)
        assert grown["commands.MAP_ICM"] == 0
        assert fields(a.diagnose("smpquery", "portinfo", b.lid))["LinkState"] == "Active"
        run_kernel_case(a, b, "notification")
    check_traffic(a, b)


@pytest.mark.needs("many_eqs")
def test_eqs_work_after_a_spurious_interrupt_that_nothing_served(a, b, stress, no_sweeps):
    """An idle EQ that was not armed for its next CQ would log a lost interrupt."""
    stress.excused += [RESTARTED, "an interrupt of (?!hermon-comp).* was lost", "a GPIO pin"]
    kernels = set(completion_eqs(b).values())
    with Hoarder(b, FIRST_USER) as user:
        user.take("cqs", int(b.devinfo()["num_comp_vectors"]))
        idle = set(completion_eqs(b).values()) - kernels
    pins = b.event_count("gpio")

    def pin_changes(count):
        b.adapter.inject(GPIO)
        eventually(lambda: b.event_count("gpio") == pins + count, "the event", TIMEOUT)

    with b.adapter.settings("lose-interrupts=1000000", "spurious-interrupts"):
        b.adapter.overflow(*idle)
        # Not the commands' EQ, which stays busy while earlier tests' pages of ICM are unmapped.
        eventually(lambda: idle <= {eq["eq"] for eq in b.adapter.listing("eqs")
                                    if b.adapter.eq_works(eq)},
                   "the restarts", 2 * TIMEOUT)
        pin_changes(1)
        fired = {eq["eq"] for eq in b.adapter.listing("eqs") if eq["state"] != ARMED}
    assert idle and idle | eqs_of(b, GPIO) <= fired
    pin_changes(2)
    run_cases(a, b, "cq.every_vector")


def test_lost_events_arrive_afterwards_once(a, b, stress, no_sweeps):
    stress.excused.append(RESTARTED)
    queues = eqs_of(b, QP_FATAL, SQ_DRAINED)
    with start_case(a, b, "overflow.lost_events") as program:
        await_pause(program, "ready")
        with b.adapter.growth() as grown:
            with b.adapter.setting("event-delay", 1000 * EVENT_DELAY_MS):
                program.tell()
                await_pause(program, "caused")
                # No restart can begin until the events have come to the dead queues.
                b.adapter.control("delay-command", "any", EVENT_DELAY_MS + 500)
                b.adapter.overflow(*queues)
            program.tell()
            await_pause(program, "heard")
            await_restart(b)
        assert not any(grown[f"events.{name}"] for name in LOST), "they were not lost"
        # Nor may a later overflow bring them again. The driver has finished with one overflow
        # when it restarts the queues after the next.
        for _ in range(2):
            b.adapter.overflow(*queues)
            await_restart(b)
        program.tell()
        program.finish()


@pytest.mark.parametrize("kind", ["qps", "xrc_targets"])
def test_a_users_errors_do_not_hide_the_kernels(b, kernel_log, kind):
    [qp, *_] = [qp["drv_hw_qpn"] for qp in b.resources("qp") if qp["type"] == "GSI"]
    [cq, *_] = [cq["drv_hw_cqn"] for cq in b.resources("cq") if "pid" not in cq]
    with Hoarder(b, FIRST_USER) as hoarder:
        assert hoarder.take(kind, 1)
        users_qp = hoarder.do("number")
        stale, errors = b.event_count("stale"), b.event_count("qp_fatal")
        b.adapter.control("storm", ERRORS, QP_FATAL, 0, users_qp)
        eventually(lambda: b.event_count("qp_fatal") == errors + ERRORS, "the flood")
        b.adapter.inject(QP_FATAL, 0, qp)
        b.adapter.inject(CQ_ERROR, 0, cq, 0, OVERRUN)
        for line in f"QP {qp:#08x}: fatal", f"CQ {cq:#08x}: overrun":
            eventually(lambda: kernel_log.lines(line), f'"{line}" in the log', TIMEOUT)
        assert b.event_count("stale") == stale
    assert 0 < len(kernel_log.lines(f"QP {users_qp:#08x}")) < ERRORS
