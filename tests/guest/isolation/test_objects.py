# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Every number that a function gives must be its own, and every ring must fit its translations."""
from types import SimpleNamespace

import pytest

from support.rdma import EventWatch

from . import protocol as p
from .endpoint import Endpoint, pointer
from .machine import careless
from .protocol import Command, Kind, Op, Service
from .standin import MULTICAST, PD, held, wait
from .vfio import PAGE

LOCAL_PROTECTION_ERROR, SQ_DRAINED, WANT_EVENT = 4, 3, 1 << 31
# The firmware's own entries, and after them the first that the host takes.
FIRST_KEYS = [0, 1, 255, 256, 257, 258]
HOST_MTTS = [entry * p.MTT_BYTES for entry in (0, 64, 65, 128, 256)]


@pytest.fixture(scope="module")
def hosts(b):
    """A process's QP, CQ and SRQ on the physical function."""
    with EventWatch(b) as watch:
        yield SimpleNamespace(**watch.numbers)
        watch.replace_objects()


@pytest.fixture
def foreign(guest, theirs, hosts):
    """For each kind, numbers that fit in 24 bits. The adapter takes them modulo a table's size."""
    def around(log_table, *numbers):
        size = 1 << log_table
        return [0, 0xffffff, *(number % size + tag for number in numbers for tag in (0, size)),
                *(number & 0xffffff for number in numbers)]

    hca, idle = guest.hca, theirs.idle
    return SimpleNamespace(
        qp=around(hca.log_qps, theirs.qp, idle[Kind.QP], hosts.qp) + [theirs.qp | p.XRC_MARK],
        cq=around(hca.log_cqs, theirs.cq, idle[Kind.CQ], hosts.cq),
        srq=around(hca.log_srqs, theirs.srq, idle[Kind.SRQ], hosts.srq),
        key=around(hca.log_keys, theirs.key, idle[Kind.KEY]) + FIRST_KEYS,
        mtt=[theirs.mtt, theirs.mtt + p.MTT_BYTES, theirs.idle_mtt, *HOST_MTTS, 2**40 - 8])


def wide(numbers):
    """As a command's modifier, which has 32 bits."""
    return [*numbers, *(number | 1 << 24 for number in numbers[2::2]), numbers[-1] | 1 << 31]


def test_commands_on_qps(guest, foreign):
    first = guest.new_qp()
    guest.accepts_only(first, modifier=wide(foreign.qp))
    for op in (Op.INIT2INIT, Op.INIT2RTR, Op.RTR2RTS, Op.RTS2RTS, Op.RTS2SQD, Op.SQD2SQD,
               Op.SQD2RTS, Op.QUERY_QP, Op.TO_ERROR):
        guest.accepts_only(guest.transition(op, first), modifier=wide(foreign.qp))
    for op in Op.SQERR2RTS, Op.SUSPEND_QP, Op.UNSUSPEND_QP, Op.UPDATE_QP:
        guest.refuses(*(first.but(op=op, modifier=number) for number in foreign.qp))
    guest.accepts_only(Command(Op.TO_RESET, first.modifier, 2), modifier=wide(foreign.qp))


def test_commands_on_cqs(guest, foreign):
    first = guest.new_cq()
    resize = first.but(op=Op.MODIFY_CQ, mtt=guest.translations())
    for command in (first, first.but(op=Op.MODIFY_CQ, op_modifier=1), resize,
                    Command(Op.QUERY_CQ, first.modifier), Command(Op.HW2SW_CQ, first.modifier, 1)):
        guest.accepts_only(command, modifier=wide(foreign.cq))


def test_commands_on_srqs(guest, theirs, foreign):
    first = guest.new_srq()
    guest.refuses(*(first.but(modifier=number, number=number) for number in foreign.srq))
    own = first.modifier
    for command in (first, Command(Op.ARM_SRQ, own, value=1), Command(Op.QUERY_SRQ, own),
                    Command(Op.HW2SW_SRQ, own, 1)):
        guest.accepts_only(command, modifier=wide(foreign.srq))
    # The model reports a context with another's number.
    if guest.status(first.but(number=theirs.srq)):
        guest.run(first)


def test_commands_on_keys(guest, foreign):
    first = guest.new_region()
    guest.refuses(*(first.but(modifier=number, key=number) for number in foreign.key))
    guest.accepts_only(first, modifier=wide(foreign.key), key=wide(foreign.key))
    for command in Command(Op.QUERY_MPT, first.modifier), Command(Op.HW2SW_MPT, first.modifier, 1):
        guest.accepts_only(command, modifier=wide(foreign.key))


@pytest.mark.parametrize("kind", [Kind.QP, Kind.CQ, Kind.SRQ, Kind.KEY], ids=lambda kind: kind.name)
def test_freeing_and_backing(guest, foreign, kind):
    own, numbers = guest.reserve(kind), wide(getattr(foreign, kind.name.lower()))
    count = int(kind == Kind.QP)
    if kind in (Kind.QP, Kind.KEY):
        guest.refuses(*(p.back(kind, number) for number in numbers))
        guest.accepts_only(p.back(kind, own).but(op=Op.FREE_RES), value=numbers)
    guest.accepts_only(p.free(kind, own, count), value=[count << 32 | each for each in numbers])
    guest.refuses(p.free(kind, own, count))


def test_freeing_a_range_stops_at_anothers_qp(guest, neighbour):
    own, other = (driver.run(p.allocate(Kind.QP, 2 << 32 | 2)) for driver in (guest, neighbour))
    low, high = sorted((own, other))
    guest.refuses(p.free(Kind.QP, low, high + 2 - low), p.free(Kind.QP, own, 3))
    guest.run(p.free(Kind.QP, own, 2))
    neighbour.run(p.free(Kind.QP, other, 2))


def test_counter_sets(guest, theirs):
    own = guest.run(p.allocate(Kind.COUNTER, port=1))
    wrong = [0, 1, theirs.counter]
    first = guest.new_qp()
    guest.run(first)
    guest.accepts_only(guest.transition(Op.INIT2RTR, first, take=p.TAKE_COUNTER, counter=own),
                       counter=wrong)
    guest.accepts_only(Command(Op.QUERY_IF_STAT, own), modifier=[
        number | high for number in wrong for high in (0, 1 << 8, 1 << 16, 1 << 31)])
    guest.run(Command(Op.TO_RESET, first.modifier, 2))
    guest.accepts_only(p.free(Kind.COUNTER, own, port=1), value=wrong)
    guest.refuses(Command(Op.QUERY_IF_STAT, own))


def test_numbers_in_a_qp(guest, theirs, foreign):
    idle_cq, idle_srq = guest.reserve(Kind.CQ), guest.reserve(Kind.SRQ)
    guest.accepts_only(guest.new_qp(has_srq=1, no_credits=1, srq=guest.make(guest.new_srq())),
                       send_cq=[*foreign.cq, idle_cq], receive_cq=[*foreign.cq, idle_cq],
                       srq=[*foreign.srq, idle_srq], mtt=foreign.mtt)
    own = guest.reserve(Kind.XRCD)
    guest.accepts_only(guest.new_qp(Service.XRC, xrcd=own),
                       xrcd=[number for number in (theirs.xrcd, 1, 2, 0xffff) if number != own])
    guest.refuses(p.free(Kind.XRCD, theirs.xrcd))


def test_later_transitions_cannot_bring_other_numbers(guest, theirs):
    """The QP still completes to its own CQ, from its own ring, after all of them."""
    end = Endpoint(guest, Service.UD)
    guest.run(end.first)
    for op in Op.INIT2INIT, Op.INIT2RTR, Op.RTR2RTS, Op.RTS2RTS, Op.RTS2SQD, Op.SQD2SQD, Op.SQD2RTS:
        own = end.transition(op)
        if guest.status(own.but(take=7 << 17, send_cq=theirs.cq, receive_cq=theirs.cq, has_srq=1,
                                srq=theirs.srq, mtt=theirs.mtt, xrcd=theirs.xrcd, uar=0)):
            guest.run(own)
    assert end.send(b"mine", qp=end.number) == 0


def test_numbers_in_an_srq(guest, theirs, foreign):
    guest.accepts_only(guest.new_srq(xrcd=guest.reserve(Kind.XRCD), cq=guest.cq),
                       cq=foreign.cq, mtt=foreign.mtt)
    # A plain SRQ names a domain and a CQ too. The model reports either if it takes effect.
    plain = guest.new_srq()
    if guest.status(plain.but(xrcd=theirs.xrcd, cq=theirs.cq)):
        guest.run(plain)


def srq_with_a_receive(driver, **fields):
    """Returns its number, and where the message would go."""
    srq, buffer = driver.new_srq(**fields), driver.pages()
    driver.run(srq)
    driver.write(driver.ring_of(srq), (1).to_bytes(4) + bytes(12) + pointer(8, driver.key, buffer))
    driver.write(srq.fields["record"], (1).to_bytes(4))
    return srq.modifier, buffer


@pytest.mark.parametrize("fallback", [0, 1], ids=["own-domain", "domain-0"])
def test_xrc_reaches_no_other_functions_srq(b, guest, neighbour, fallback):
    """Every initiator names domain 0, and some firmware has all plain SRQs there."""
    with b.adapter.setting("refuse-srq-domain", fallback):
        other, buffer = srq_with_a_receive(neighbour)
    xrcd = guest.reserve(Kind.XRCD)
    own, own_buffer = srq_with_a_receive(guest, xrcd=xrcd, cq=guest.cq)
    end = Endpoint(guest, Service.XRC, xrcd=xrcd).bring_up()
    assert end.send(b"hello", srq=own) == 0 and guest.read(own_buffer, 5) == b"hello"
    for end in end, Endpoint(guest, Service.XRC).bring_up():
        assert end.send(b"hello", srq=other)
    assert not any(neighbour.read(buffer, 5))


def test_translations_in_other_contexts(guest, foreign):
    cq = guest.new_cq()
    for command in (cq, cq.but(op=Op.MODIFY_CQ, mtt=guest.translations()), guest.new_region(),
                    guest.new_fast_region(), guest.new_eq(guest.eq + 1)):
        own = command.fields["mtt"]
        guest.accepts_only(command, mtt=[*foreign.mtt, own | 1 << 32, own | 1 << 35, own | 1 << 39])


def test_attaching(guest, theirs, foreign):
    join = p.attach(guest.bring_up(guest.new_qp(Service.UD)), MULTICAST | 1)
    guest.accepts_only(join, modifier=foreign.qp)
    guest.accepts_only(join.but(op_modifier=0), modifier=foreign.qp)


def test_writing_translations(guest, foreign):
    first = guest.run(p.allocate(Kind.MTT, 2))
    write = p.write_mtt(first, [guest.pages()] * 4)
    guest.accepts_only(write, modifier=[5, 511, 1 << 16 | 1, 1 << 29, 1 << 31, 2**32 - 1], first=[
        first - 1, first + 1, first + 4, first | 1 << 32, first | 1 << 61, 2**64 - 1, 2**32 - 1,
        *(offset // p.MTT_BYTES for offset in foreign.mtt)])
    longest = p.write_mtt(guest.run(p.allocate(Kind.MTT, 10)), [guest.pages()] * 510)
    guest.accepts_only(longest, modifier=[511, 512, 1024])
    guest.accepts_only(p.free(Kind.MTT, first, 2), value=[
        3 << 32 | first, 34 << 32 | first, 2 << 32 | first + 1,
        *(1 << 32 | offset // p.MTT_BYTES % 2**32 for offset in foreign.mtt)])


def test_rings_fit_their_translations(guest):
    """Each ring fills its run exactly."""
    cq = guest.new_cq()
    for command in (cq, cq.but(op=Op.MODIFY_CQ, mtt=guest.translations()),
                    guest.new_eq(guest.eq + 1)):
        guest.accepts_only(command, log_entries=range(command.fields["log_entries"] + 1, 32))
    guest.accepts_only(guest.new_srq(), log_entries=range(8, 16), log_stride=range(2, 8))
    qp = guest.new_qp()
    guest.accepts_only(qp, log_sends=range(6, 16), log_send_stride=range(4, 8),
                       log_receives=range(9, 16), log_receive_stride=range(1, 8),
                       mtt=[qp.fields["mtt"] + p.MTT_BYTES], log_page=[52, 63])


def test_ring_cannot_be_shifted_past_its_translations(guest):
    """The model reports a ring that needs another page."""
    for command in guest.new_cq(), guest.new_srq(), guest.new_qp(), guest.new_eq(guest.eq + 1):
        if guest.status(command.but(page_offset=32)):
            guest.run(command)


def test_regions_fit_their_translations(guest):
    region = guest.new_region()
    guest.refuses(region.but(start=PAGE - 1, length=2**64 - 1), region.but(log_page=9))
    guest.accepts_only(region, start=[1, PAGE - 1, 2**64 - 1], log_page=[0, 11, 64, 76, 0x10000c],
                       length=[2 * PAGE + 1, 1 << 32 | 1, 1 << 44, 1 << 63, 2**64 - 1],
                       mtt=[region.fields["mtt"] + p.MTT_BYTES])
    fast = guest.new_fast_region()
    guest.refuses(fast.but(status=0, log_page=12, length=3 * PAGE))
    guest.accepts_only(fast, entries=[3, 1 << 16 | 2, 1 << 31, 2**32 - 1])


@pytest.mark.parametrize("fields", [dict(length_64=1), dict(use_offset=1, first_byte=PAGE)],
                         ids=["bit-64", "first-byte"])
def test_region_cannot_be_stretched_past_its_translations(guest, fields):
    region = guest.new_region()
    if guest.status(region.but(**fields)):
        guest.run(region)
    entry = guest.query(p.MPT, Op.QUERY_MPT, region.modifier)
    assert (entry.length, entry.length_64, entry.use_offset) == (2 * PAGE, 0, 0)


def test_translations_start_empty(guest, neighbour):
    """Both have memory at the same addresses, so a stale entry would work."""
    stale = {neighbour.translations(1) for _ in range(16)}
    neighbour.stop()
    for _ in range(200):
        offset = guest.run(p.allocate(Kind.MTT, 1)) * p.MTT_BYTES
        if offset in stale:
            break
    assert offset in stale
    region = guest.new_key(mtt=offset, log_page=12, length=2 * PAGE)
    with careless(guest.function):
        key = guest.make_key(region)
        for address in 0, PAGE:
            end = Endpoint(guest, Service.UD).bring_up()
            assert end.send(b"old", key, address, qp=end.number) == LOCAL_PROTECTION_ERROR
    guest.run(Command(Op.HW2SW_MPT, region.modifier, 1))
    guest.run(p.write_mtt(offset // p.MTT_BYTES, [guest.pages(), guest.pages()]))
    end = Endpoint(guest, Service.UD).bring_up()
    assert end.send(b"new", guest.make_key(region), PAGE, qp=end.number) == 0


@pytest.mark.parametrize("top_bits", range(4))
def test_equal_pds_do_not_share_keys(guest, neighbour, top_bits):
    """The firmware marks a PD with its function's number, in bits that the guest can set too."""
    end = Endpoint(guest, Service.UC)
    marked = end.first.but(pd=top_bits << 17 | PD)
    if not guest.status(marked):
        guest.run(Command(Op.TO_RESET, end.number, 2))
        end.first = marked
    assert end.bring_up().send(b"own") == 0
    assert end.send(b"theirs", neighbour.key) == LOCAL_PROTECTION_ERROR


def test_what_is_named_cannot_be_given_up(guest):
    """Or its number would go to another function while the adapter still uses it."""
    before = held(guest.function)
    eq, xrcd = guest.new_eq(guest.eq + 1), guest.reserve(Kind.XRCD)
    cq = guest.new_cq().but(eq=eq.modifier)
    srq, region = guest.new_srq(xrcd=xrcd, cq=cq.modifier), guest.new_region()
    qp = guest.new_qp(has_srq=1, no_credits=1, srq=srq.modifier, send_cq=cq.modifier)
    for command in eq, cq, srq, region, qp:
        guest.run(command)

    def free_run(command, order):
        return p.free(Kind.MTT, command.fields["mtt"] // p.MTT_BYTES, order)

    # Each stage needs all those before it.
    stages = [[Command(Op.TO_RESET, qp.modifier, 2), Command(Op.HW2SW_MPT, region.modifier, 1)],
              [p.free(Kind.QP, qp.modifier, 1), free_run(qp, 1), free_run(region, 1),
               p.free(Kind.KEY, region.fields["key"]), Command(Op.HW2SW_SRQ, srq.modifier, 1)],
              [p.free(Kind.SRQ, srq.modifier), free_run(srq, 0), p.free(Kind.XRCD, xrcd),
               Command(Op.HW2SW_CQ, cq.modifier, 1)],
              [p.free(Kind.CQ, cq.modifier), free_run(cq, 0), Command(Op.HW2SW_EQ, eq.modifier, 1)],
              [free_run(eq, 0)]]
    while stages:
        due = stages.pop(0)
        for later in stages:
            guest.refuses(*later)
        for command in due:
            guest.run(command)
    assert held(guest.function) == before


def test_resize_moves_the_reference(guest):
    cq = guest.new_cq()
    old, new = (p.free(Kind.MTT, offset // p.MTT_BYTES)
                for offset in (cq.fields["mtt"], guest.translations()))
    guest.run(cq)
    guest.refuses(old)
    guest.run(cq.but(op=Op.MODIFY_CQ, mtt=new.value * p.MTT_BYTES))
    guest.refuses(new)
    guest.run(old)


@pytest.mark.slow
def test_recycled_key_shows_nothing_of_its_last_owner(guest, neighbour):
    secret, slots = 0x5ec2e7000, 1 << guest.hca.log_keys
    stale = {neighbour.make(neighbour.new_key(physical=1, start=secret, length=1))
             for _ in range(8)}
    neighbour.stop()
    for _ in range(2 * slots):
        if (slot := guest.run(p.allocate(Kind.KEY)) % slots) in stale:
            break
        guest.run(p.free(Kind.KEY, slot))
    guest.run(p.back(Kind.KEY, slot))
    assert slot in stale
    assert guest.status(Command(Op.QUERY_MPT, slot)) or \
        guest.query(p.MPT, Op.QUERY_MPT, slot).start != secret


def test_special_qps_have_fixed_owners(guest, neighbour):
    own, other = guest.special_qps(), neighbour.special_qps()
    base = own.proxy0 - 8 * (guest.function.index + 2)
    wrong = [*range(base, base + 16), own.proxy0 + 4, own.proxy0 + 7, own.tunnel0, own.tunnel1,
             other.proxy0, other.proxy1, other.tunnel0, other.tunnel1, other.proxy1 + 8]
    neighbour.run(p.back(Kind.QP, other.proxy1))
    neighbour.bring_up(neighbour.new_qp(Service.UD, other.proxy1))
    guest.accepts_only(p.back(Kind.QP, own.proxy1), value=wrong)
    first = guest.new_qp(Service.UD, own.proxy1)
    guest.accepts_only(first, modifier=wrong, service=[Service.MLX, Service.RC])
    for op in Op.QUERY_QP, Op.TO_ERROR, Op.TO_RESET:
        guest.accepts_only(first.but(op=op, op_modifier=2 * (op == Op.TO_RESET)), modifier=wrong)
    guest.refuses(*(p.free(Kind.QP, number, 1) for number in [*wrong, own.proxy1]))
    assert neighbour.qp(other.proxy1).state == p.State.RTS


def test_events_go_only_to_the_owner(guest, neighbour):
    numbers = []
    for driver in neighbour, guest:
        driver.run(Command(Op.MAP_EQ, driver.eq, value=1 << SQ_DRAINED))
    for driver in neighbour, guest, neighbour:
        numbers.append(driver.bring_up(driver.new_qp()))
        driver.run(Command(Op.RTS2SQD, WANT_EVENT | numbers[-1]))
        assert wait(lambda: (SQ_DRAINED, numbers[-1]) in driver.events())
    assert guest.events() == [(SQ_DRAINED, numbers[1])]
    assert neighbour.events() == [(SQ_DRAINED, number) for number in numbers[::2]]
