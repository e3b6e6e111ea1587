# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""No other driver restarts an EQ, so a real card may refuse any step of it, or die."""
import pytest

import card
from labkit.testing import eventually
from quirks import listing, no_reset, one_reset
from support.rdma import EventWatch, check_traffic, run_kernel_case, start_case

pytestmark = pytest.mark.hermon
slow = pytest.mark.slow

COMPLETION, PORT_STATE = 0x00, 0x09
# Type and subtype of a completion event, and a CQ that no one has.
STRAY = COMPLETION, 0, 0xfff0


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


def only_a_later_overflow_counts(port, log):
    """
    The driver's watchdog looks at every EQ in one pass, and reports lost port events at its end.
    This costs one QUERY_EQ and one HW2SW_EQ.
    """
    queue = int(port.adapter.control("route", PORT_STATE))
    with port.adapter.settings("eq-overflow=silent"), EventWatch(port) as watch:
        port.adapter.overflow(queue)
        watch.await_event("P_Key change: port 1")
    [line] = log.lines("overflow")
    assert f"event queue {queue} overflowed" in line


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
    half, before = 2**eq["log_entries"] // 2, b.adapter.get("events.COMPLETION")
    with b.adapter.settings(f"storm-burst={half}"), no_reset(b, kernel_log) as grown:
        b.adapter.control("storm-on", half, eq["eq"], *STRAY)
        await_drained(b)
        assert b.adapter.get("events.COMPLETION") - before >= half > 256
        only_a_later_overflow_counts(b, kernel_log)
    assert grown["commands.QUERY_EQ"] == 1


def test_refused_query_is_no_overflow(b, kernel_log):
    eq = completion_eqs(b)[0]
    size = 2**eq["log_entries"]
    with b.adapter.settings("refuse-query-eq", f"storm-burst={size}"), \
            no_reset(b, kernel_log) as grown:
        b.adapter.control("storm-on", 8 * size, eq["eq"], *STRAY)
        await_drained(b)
        only_a_later_overflow_counts(b, kernel_log)
    assert grown["commands.HW2SW_EQ"] == 1


def test_full_ring_is_no_overflow(a, b, kernel_log):
    with no_reset(b, kernel_log) as grown:
        b.adapter.control("fill", completion_eqs(b)[0]["eq"], *STRAY)
        await_drained(b)
        only_a_later_overflow_counts(b, kernel_log)
        all_cqs_are_notified(a, b)
    assert grown["commands.HW2SW_EQ"] == 1


@pytest.mark.needs("many_eqs")
def test_late_event_for_an_eq_without_cqs_is_drained(b, kernel_log):
    """The interrupt handler skips a user's EQ that has no CQ, which leaves it to the watchdog."""
    with EventWatch(b) as watch:
        cq = watch.numbers["cq"]
        [queue] = [entry["eq"] for entry in listing(b, "cqs") if entry["cq"] == cq]
        watch.finish()
    assert queue not in {entry["eq"] for entry in listing(b, "cqs")}

    stale, before = b.event_count("stale"), live_eqs(b)[queue]
    with no_reset(b, kernel_log):
        b.adapter.control("event-on", queue, COMPLETION, 0, cq)
        eventually(lambda: live_eqs(b)[queue]["consumer"] == before["producer"] + 1,
                   "the event to be consumed")
    assert b.event_count("stale") == stale + 1
    assert not kernel_log.lines("was lost|overflow")


def test_overrun_cq_cannot_be_modified(a, b, kernel_log):
    with b.adapter.settings("refuse-overrun-cq"), no_reset(b, kernel_log), EventWatch(b) as watch:
        b.adapter.control("overrun", watch.numbers["cq"])
        watch.await_event("CQ error: cq")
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
    with b.adapter.settings(*refusals.split()), no_reset(b, kernel_log):
        for _ in range(2):
            overflow_completions(a, b)


@slow
@pytest.mark.parametrize("refusal", [
    "refuse-query-eq", "refuse-late-hw2sw-eq", "refuse-late-sw2hw-eq"])
def test_port_events_overflow(a, b, kernel_log, restarted_afterwards, refusal):
    def route():
        return int(b.adapter.control("route", PORT_STATE))

    with b.adapter.settings(refusal, "eq-overflow=silent"), no_reset(b, kernel_log), \
            EventWatch(b) as watch:
        b.adapter.control("overflow", route(), *STRAY)
        eventually(lambda: route() in live_eqs(b), "port events to have a live EQ")
        with b.adapter.cable_cut(1):
            watch.await_event("port error: port 1")
        card.works_again(a, b)


@slow
def test_overflow_kills_the_firmware(a, b):
    with b.adapter.settings("eq-overflow=fatal"), one_reset(a, b):
        b.adapter.control("overflow", completion_eqs(b)[0]["eq"], *STRAY)


@slow
def test_cq_overrun_kills_the_firmware(a, b, kernel_log):
    with b.adapter.settings("fatal-cq-overrun"), one_reset(a, b) as was_reset, \
            start_case(a, b, "cq.overrun"):
        eventually(was_reset, "the reset")
    card.said(kernel_log, "error buffer: 00328f6f")
