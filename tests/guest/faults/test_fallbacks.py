# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A card objects to something that no other driver does, and hermon takes the proven way."""
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import card
from labkit.testing import eventually
from quirks import listing, no_reset
from support import lab
from support.rdma import EventWatch, check_traffic, run_cases, run_kernel_case
from support.users import ROOT, Hoarder

pytestmark = [pytest.mark.hermon, pytest.mark.slow]

FALLING_BACK = "falling back"
SMALL_ENTRY_MEMBERS = 248


def events_arrive(a, b):
    run_cases(a, b, "state.first_packet_in_rtr", "cq.overrun")
    with EventWatch(b) as watch, b.adapter.cable_cut(1):
        watch.await_event("port error: port 1")
    card.await_active(a, b)


@contextmanager
def many_cqs(b):
    """More on one vector than a small EQ holds, and many pages of contexts."""
    from pyverbs.cq import CQ
    from pyverbs.device import Context

    with Context(name=b.device) as context:
        yield [CQ(context, 1) for _ in range(1200)]


def many_cqs_have_room(a, b):
    with many_cqs(b) as cqs:
        served = Counter(cq["eq"] for cq in listing(b, "cqs"))
        assert served.total() > len(cqs)
        assert all(served[eq["eq"]] < 2**eq["log_entries"] for eq in listing(b, "eqs"))


def every_table_grows(a, b):
    many_cqs_have_room(a, b)
    groups_work(a, b)
    srqs_work(a, b)


def groups_work(a, b):
    run_cases(a, b, "multicast.members_come_and_go", "multicast.many_groups")


def a_full_group_fits_its_entry(a, b):
    groups_work(a, b)
    with Hoarder(b, ROOT) as root:
        assert 0 < root.take("members") < SMALL_ENTRY_MEMBERS


def srqs_work(a, b):
    run_cases(a, b, "srq.shared_by_two", "xrc.two_srqs", "xrc.other_domain")
    run_kernel_case(a, b, "rc_srq")


OBJECTIONS = {
    "lone-command-eq=refused": events_arrive,
    "lone-command-eq=silent": events_arrive,
    "refuse-late-sw2hw-eq": many_cqs_have_room,
    "mcg-needs-all=init": groups_work,
    "mcg-needs-all=write": groups_work,
    "mcg-small-entries": a_full_group_fits_its_entry,
    "refuse-srq-domain": srqs_work,
    "icm-needs-chunks": every_table_grows,
}


@contextmanager
def whole_life(a, b, log, *objections):
    """From the probe to the unbind. The block's work may cost no reset."""
    with b.adapter.settings(*objections):
        card.bind(b)
        card.await_active(a, b)
        with no_reset(b, log) as grown:
            yield
            check_traffic(a, b)
        card.unbind(b)
    assert lab.INTX or not grown["interrupts.intx"]
    # Only a reset ends the firmware's claim on a command that it never answers.
    assert len(log.lines(card.FAILED)) == objections.count("lone-command-eq=silent")
    assert not b.adapter.held()


@pytest.mark.parametrize("objection", OBJECTIONS)
def test_one_objection(a, b, kernel_log, unbound, objection):
    with whole_life(a, b, kernel_log, objection):
        OBJECTIONS[objection](a, b)
    # A status does not say which memory is missing, so that may take two steps.
    assert 1 <= len(kernel_log.lines(FALLING_BACK)) <= 2


@pytest.mark.parametrize("objection", [
    "mcg-needs-all=write", "refuse-srq-domain", "icm-needs-chunks"])
def test_objection_after_the_probe(a, b, kernel_log, unbound, objection):
    with whole_life(a, b, kernel_log), b.adapter.settings(objection):
        OBJECTIONS[objection](a, b)
    card.said(kernel_log, FALLING_BACK)


def test_memory_that_cannot_be_unmapped_is_used_again(a, b, kernel_log, unbound):
    with whole_life(a, b, kernel_log, "refuse-small-unmaps"):
        many_cqs_have_room(a, b)
        card.said(kernel_log, FALLING_BACK, 1)
        many_cqs_have_room(a, b)


def test_objection_to_two_commands_at_once(a, b, kernel_log, unbound):
    """The second is refused while the first is still backing chunks."""
    with whole_life(a, b, kernel_log), Hoarder(b, ROOT) as first, Hoarder(b, ROOT) as second:
        for user in first, second:
            assert user.take("cqs", 1)
        with b.adapter.settings("icm-needs-chunks"):
            b.adapter.control("delay-command", "SW2HW_CQ", 2000)
            with ThreadPoolExecutor() as pool:
                assert list(pool.map(lambda user: user.take("cqs", 1), (first, second))) == [1, 1]
    card.said(kernel_log, FALLING_BACK, 1)


def test_a_failure_during_the_probe_is_no_objection(a, b, kernel_log, unbound):
    b.adapter.control("delay-command", "NOP", 2500)
    with ThreadPoolExecutor() as pool:
        bound = pool.submit(card.bind, b)
        eventually(lambda: not b.adapter.get("faults-armed"), "the delayed NOP", card.TIMEOUT)
        b.adapter.control("fatal")
        bound.result()
    card.works_again(a, b)
    assert kernel_log.lines(card.FAILED) and not kernel_log.lines(FALLING_BACK)


def test_no_objection(a, b, kernel_log, unbound):
    with whole_life(a, b, kernel_log):
        events_arrive(a, b)
        every_table_grows(a, b)
    assert not kernel_log.lines(FALLING_BACK)


def test_every_objection(a, b, kernel_log, unbound):
    with whole_life(a, b, kernel_log, *OBJECTIONS, "refuse-late-hw2sw-eq", "refuse-query-eq",
                    "refuse-query-cq", "refuse-cq-move", "refuse-small-unmaps"):
        events_arrive(a, b)
        every_table_grows(a, b)
