# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""No other driver restarts an EQ, so a real card may refuse any step of it, or die."""
import time

import pytest

import card
from quirks import listing, no_reset, one_reset, settings
from support.process import eventually
from support.rdma import EventWatch, check_traffic, run_kernel_case, start_case

pytestmark = pytest.mark.hermon
slow = pytest.mark.slow

PORT_STATE = 0x09
# Type and subtype of a completion event, and a CQ that no one has.
STRAY = 0x00, 0, 0xfff0
# The driver looks at its EQs twice a second.
LOOK_SECONDS = 1.2


@pytest.fixture
def restarted_afterwards(a, b):
    yield
    card.rebind(b)
    card.works_again(a, b)


def live_eqs(port):
    return {eq["eq"]: eq for eq in listing(port, "eqs") if not eq["status"]}


def completion_eqs(port):
    used = {cq["eq"] for cq in listing(port, "cqs")}
    return [eq for number, eq in live_eqs(port).items() if number in used]


def await_drained(port):
    eventually(lambda: not port.adapter.get("storm-left") and
               all(eq["consumer"] == eq["producer"] for eq in completion_eqs(port)), "empty EQs")
    time.sleep(LOOK_SECONDS)


def all_cqs_are_notified(a, b):
    """Those of management datagrams, which are old, and new ones of a process and the kernel."""
    a.diagnose("smpquery", "nodeinfo", b.lid)
    check_traffic(a, b)
    run_kernel_case(b, a, "notification")


def overflow_completions(a, b):
    """A CQ that was armed before gets its event after."""
    with start_case(a, b, "cq.miss_an_event") as program:
        assert program.line() == "armed"
        for eq in completion_eqs(b):
            b.adapter.control("overflow", eq["eq"], *STRAY)
        program.tell()
        assert program.line() == "completed"
        program.tell()
        program.finish()
    all_cqs_are_notified(a, b)


def test_half_a_ring_at_once_is_no_reason_to_ask(b, kernel_log):
    eq = completion_eqs(b)[0]
    half = 2**eq["log_entries"] // 2
    with settings(b, f"storm-burst={half}"), no_reset(b, kernel_log) as grown:
        b.adapter.control("storm-on", half, eq["eq"], *STRAY)
        await_drained(b)
    assert grown["events.COMPLETION"] >= half > 256
    assert grown["commands.QUERY_EQ"] == 0


def test_refused_query_is_no_overflow(b, kernel_log):
    eq = completion_eqs(b)[0]
    size = 2**eq["log_entries"]
    with settings(b, "refuse-query-eq", f"storm-burst={size}"), no_reset(b, kernel_log) as grown:
        b.adapter.control("storm-on", 8 * size, eq["eq"], *STRAY)
        await_drained(b)
    assert grown["commands.HW2SW_EQ"] == 0 and not kernel_log.lines("overflow")


def test_full_ring_is_no_overflow(a, b, kernel_log):
    with no_reset(b, kernel_log) as grown:
        b.adapter.control("fill", completion_eqs(b)[0]["eq"], *STRAY)
        await_drained(b)
        all_cqs_are_notified(a, b)
    assert grown["commands.HW2SW_EQ"] == 0 and not kernel_log.lines("overflow")


def test_overrun_cq_cannot_be_modified(a, b, kernel_log):
    with settings(b, "refuse-overrun-cq"), no_reset(b, kernel_log), EventWatch(b) as watch:
        b.adapter.control("overrun", watch.numbers["cq"])
        watch.await_line("CQ error: cq")
        overflow_completions(a, b)
        watch.replace_objects()


@slow
@pytest.mark.parametrize("refusals", [
    "refuse-query-eq", "refuse-query-eq eq-overflow=silent", "refuse-query-cq", "refuse-cq-move",
    "refuse-late-hw2sw-eq", "refuse-late-sw2hw-eq",
    "refuse-query-eq refuse-query-cq refuse-cq-move refuse-late-hw2sw-eq refuse-late-sw2hw-eq",
], ids=lambda words: "all" if words.count(" ") > 1 else words.replace(" ", "+"))
def test_completions_overflow(a, b, kernel_log, restarted_afterwards, refusals):
    """The second overflow strikes whatever the first has left in use."""
    with settings(b, *refusals.split()), no_reset(b, kernel_log):
        for _ in range(2):
            overflow_completions(a, b)


@slow
@pytest.mark.parametrize("refusal", [
    "refuse-query-eq", "refuse-late-hw2sw-eq", "refuse-late-sw2hw-eq"])
def test_port_events_overflow(a, b, kernel_log, restarted_afterwards, refusal):
    def route():
        return int(b.adapter.control("route", PORT_STATE))

    with settings(b, refusal, "eq-overflow=silent"), no_reset(b, kernel_log), \
            EventWatch(b) as watch:
        b.adapter.control("overflow", route(), *STRAY)
        eventually(lambda: route() in live_eqs(b), "port events to have a live EQ")
        with b.adapter.cable_cut(1):
            watch.await_line("port error: port 1")
        card.works_again(a, b)


@slow
def test_overflow_kills_the_firmware(a, b):
    with settings(b, "eq-overflow=fatal"), one_reset(a, b):
        b.adapter.control("overflow", completion_eqs(b)[0]["eq"], *STRAY)


@slow
def test_cq_overrun_kills_the_firmware(a, b, kernel_log):
    with settings(b, "fatal-cq-overrun"), one_reset(a, b) as was_reset, \
            start_case(a, b, "cq.overrun"):
        eventually(was_reset, "the reset")
    card.said(kernel_log, "error buffer: 00328f6f")
