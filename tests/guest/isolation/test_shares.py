# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A function has quotas, loses all when it goes, and cannot keep the others waiting."""
import itertools
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from labkit.testing import eventually
from support.rdma import check_traffic

from . import protocol as p
from .machine import careless, in_hardware
from .protocol import Command, Kind, Op, Service
from .standin import MULTICAST, POST, Evicted, StandIn, held, usage, wait

pytestmark = pytest.mark.timeout(900)

NOP = Command(Op.NOP, 0x1f)
KINDS = dict(qps=Kind.QP, cqs=Kind.CQ, srqs=Kind.SRQ, keys=Kind.KEY, xrcds=Kind.XRCD)


def requests(driver, table):
    """Lists of requests for more of that table. Each ends with the first refusal."""
    if table == "groups":
        qp, first = driver.bring_up(driver.new_qp(Service.UD)), driver.function.index << 32
        return [(p.attach(qp, MULTICAST | number) for number in itertools.count(first))]
    if table == "translations":
        values = range(26, -1, -1)
    else:
        values = [size << 32 | size for size in (64, 8, 1)] if table == "qps" else [0]
    return [itertools.repeat(p.allocate(KINDS.get(table, Kind.MTT), value)) for value in values]


def take_all(driver, table):
    """Returns what it then has, as the physical function counts."""
    most = usage(driver.function)[table].most
    for commands in requests(driver, table):
        assert any(map(driver.status, itertools.islice(commands, most + 1))), "no quota"
    return held(driver.function)[table]


@pytest.mark.slow
@pytest.mark.parametrize("table", [*KINDS, "groups", "translations"])
def test_greedy_functions_leave_another_its_part(a, b, guest, spare, neighbour, table):
    quota = usage(guest.function)[table]
    assert 0 < quota.least < quota.most == getattr(guest.caps, table, quota.most)
    # The last entry may be one too few for a run.
    slack = int(table == "translations")
    assert quota.most - slack <= take_all(guest, table) <= quota.most
    assert take_all(spare, table) < quota.most
    assert take_all(neighbour, table) >= quota.least - slack
    check_traffic(a, b)
    for driver in guest, spare, neighbour:
        driver.stop()
    assert take_all(spare.start(), table) >= quota.most - slack


def test_short_runs_are_limited(guest):
    """Each costs the host far more than its one entry."""
    most = 4096
    assert any(guest.status(p.allocate(Kind.MTT, 0)) for _ in range(most))


def test_members_of_a_group_are_limited(guest, neighbour):
    first = guest.new_qp(Service.UD)

    def joins():
        number = guest.bring_up(first.but(modifier=guest.reserve(Kind.QP)), Op.INIT2RTR)
        return not guest.status(p.attach(number, MULTICAST))

    assert joins()
    assert not all(joins() for _ in range(256))
    neighbour.run(p.attach(neighbour.bring_up(neighbour.new_qp(Service.UD)), MULTICAST))


def test_counter_sets_are_limited(guest, neighbour):
    def take(driver, count):
        return {driver.result for _ in range(count)
                if not driver.status(p.allocate(Kind.COUNTER, port=1))}

    greedy = take(guest, 256)
    assert take(neighbour, 1) - greedy


@pytest.mark.parametrize("end", [StandIn.stop, StandIn.reset, StandIn.ask_for_reset],
                         ids=["request", "flr", "reset-register"])
def test_everything_goes_with_the_function(b, guest, theirs, end):
    def counts():
        return ({name: table["occ"] for name, table in b.tables().items()},
                {name: count for name, count in b.adapter.held().items() if "objects" in name})

    guest.stop()
    before = counts()
    guest.start().populate()
    proxy = guest.special_qps().proxy1
    guest.run(p.back(Kind.QP, proxy))
    guest.bring_up(guest.new_qp(Service.UD, proxy))
    assert held(guest.function).keys() == usage(guest.function).keys()
    end(guest)
    eventually(lambda: counts() == before, f"the counts to be {before} again")
    assert not held(guest.function) and not in_hardware(guest.function)


def test_function_that_never_waits_stalls_nobody(guest, neighbour):
    def flood():
        while not done.is_set():
            guest.post(POST)
            wait(guest.is_answered, 0)

    done = Event()
    guest.prepare(Command(Op.SYNC_TPT))
    with ThreadPoolExecutor() as pool:
        flooding = pool.submit(flood)
        try:
            neighbour.populate()
        finally:
            done.set()
    flooding.result()


def test_unreachable_memory_ends_only_that_function(guest, theirs, kernel_log):
    guest.populate()
    guest.allow_dma(False)
    with pytest.raises(Evicted):
        guest.status(NOP)
    guest.allow_dma(True)
    assert not held(guest.function)
    assert kernel_log.lines(f"VF {guest.function.index}: ")
    guest.start()


@pytest.mark.slow
def test_unreachable_memory_cannot_keep_the_firmware_busy(b, guest, neighbour, no_sweeps):
    """
    Each such copy holds the firmware for ten seconds, and only the first cannot be foreseen. If
    the two functions merely took turns, every few of the neighbour's commands would meet one.
    """
    def insist():
        while not done.is_set():
            with pytest.raises(Evicted):
                guest.connect()
                guest.status(NOP)
            failures.append(True)

    done, failures = Event(), []
    guest.connect()
    guest.allow_dma(False)
    with careless(guest.function), b.adapter.setting("slow-access-failure"), \
            ThreadPoolExecutor() as pool:
        insisting = pool.submit(insist)
        try:
            assert wait(lambda: failures)
            for _ in range(100):
                neighbour.run(NOP)
            assert len(failures) == 1
        finally:
            done.set()
            b.adapter.control("set", "slow-access-failure", 0)
    insisting.result()
    guest.allow_dma(True)
