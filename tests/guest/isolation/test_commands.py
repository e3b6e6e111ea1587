# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The channel, the commands and fields that a function may use, and what its queries show."""
import time

import pytest

from . import protocol as p
from .machine import careless, in_hardware, most_lines
from .protocol import Command, Kind, Op, with_mailbox
from .standin import ENABLE, INBOX, OUTBOX, POST, UNTOUCHED, VHCR, Evicted, held, wait
from .vfio import PAGE

# Every opcode of the firmware that no function needs, and the neighbours of the drivers' own.
FORBIDDEN = sorted({*range(0x90), 0x203, *range(0xf00, 0xf10), *range(0xff0, 0x1000)} - set(Op))
NO_SUCH_PORTS = [0, 3, 0x80, 0xff]
NOP = Command(Op.NOP, 0x1f)
IS_SM, DEVICE_MANAGEMENT, CONNECTION_MANAGEMENT = 1 << 1, 1 << 19, 1 << 16
COMMAND_DONE = 0x0a


def is_empty(driver):
    return not held(driver.function) and not in_hardware(driver.function)


def test_other_commands_are_refused(guest):
    guest.refuses(*(with_mailbox(op, 1, p.PORT_SETTINGS) for op in FORBIDDEN))
    guest.run(NOP)


@pytest.mark.parametrize("kind", [1, 2, 3, ENABLE, POST + 1, 0xff])
def test_request_out_of_turn_takes_only_the_functions_own_objects(guest, theirs, kind):
    guest.populate()
    with pytest.raises(Evicted):
        guest.request(kind)
    assert is_empty(guest)
    with pytest.raises(Evicted):
        guest.status(NOP)
    guest.start()


@pytest.mark.parametrize("low_bits", [2, 0x7f, 0x100])
def test_low_bits_of_an_address_name_no_other_function(guest, neighbour, low_bits):
    """In ACCESS_MEM they would, and the neighbour is function 2 and has the same addresses."""
    neighbour.prepare(guest.new_cq())
    before = neighbour.read(VHCR, 3 * PAGE)

    def fails(command, **options):
        try:
            return guest.status(command, **options)
        except Evicted:
            return guest.start()

    assert fails(guest.new_cq(), inbox=INBOX | low_bits)
    assert fails(Command(Op.QUERY_FW), outbox=OUTBOX | low_bits)
    with pytest.raises(Evicted):
        guest.connect(VHCR | low_bits)
        guest.status(NOP)
    assert neighbour.read(VHCR, 3 * PAGE) == before
    guest.start()


@pytest.mark.parametrize("op_modifier", [0, 1, 2, 15])
def test_closing_commands_write_no_output_in_the_host(guest, op_modifier):
    """With modifier 0 the firmware wants a mailbox. The model and the IOMMU would see its use."""
    closing = [Command(Op.TO_RESET, guest.make(guest.new_qp())),
               Command(Op.HW2SW_CQ, guest.make(guest.new_cq())),
               Command(Op.HW2SW_SRQ, guest.make(guest.new_srq())),
               Command(Op.HW2SW_MPT, guest.make(guest.new_region())),
               Command(Op.HW2SW_EQ, guest.make(guest.new_eq(guest.eq + 1)))]
    for command in closing:
        if guest.status(command.but(op_modifier=op_modifier)):
            guest.run(command.but(op_modifier=2 if command.op == Op.TO_RESET else 1))
    assert in_hardware(guest.function) == {"objects.eq": 1, "objects.cq": 1, "objects.mpt": 1}


def test_ports_are_bounded(guest):
    for command in (Command(Op.QUERY_PORT, 1), Command(Op.QUERY_FUNC_CAP, 1, 1),
                    p.get_attribute(p.PORT_INFO), with_mailbox(Op.SET_PORT, 1, p.PORT_SETTINGS)):
        guest.accepts_only(command, modifier=NO_SUCH_PORTS)
    guest.accepts_only(Command(Op.QUERY_FUNC_CAP, 1, 1), modifier=[0x101, 0x10001, 1 << 31 | 1])


def test_requests_for_numbers_are_bounded(guest):
    guest.accepts_only(p.allocate(Kind.CQ), modifier=[8, 10, 0x80, 0xff], op_modifier=[3, 15])
    guest.accepts_only(p.allocate(Kind.MTT, 1), value=[31, 32, 33, 64, 0x101, 1 << 31, 2**32 - 1])
    first = guest.run(p.allocate(Kind.QP, 4 << 32 | 4))
    guest.refuses(*(p.allocate(Kind.QP, value) for value in (1 << 32, 1 << 32 | 0xffffff)))
    guest.accepts_only(p.free(Kind.QP, first, 4), value=[
        count << 32 | first for count in (5, 1 << 24, 1 << 31, 2**32 - 1, 2**32 - first)])
    guest.refuses(p.free(Kind.QP, first, 4))


def test_depths_are_bounded(guest):
    """A deeper responder would use the entries of the QP after it."""
    first = guest.new_qp()
    guest.run(first)
    deepest = guest.hca.log_responses
    guest.accepts_only(guest.transition(Op.INIT2RTR, first, log_responses=deepest),
                       log_responses=range(deepest + 1, 8))


def test_doorbell_pages_are_bounded(guest):
    end = 1 << guest.hca.log_uars
    for command in guest.new_cq(), guest.new_qp():
        guest.accepts_only(command.but(uar=end - 1),
                           uar=[0, p.FIRST_UAR - 1, end, end + p.FIRST_UAR, 0xffffff])


def test_eq_numbers_and_vectors_are_bounded(guest, theirs):
    own = guest.eq + 1
    wrong = [0, guest.caps.first_eq - 1, guest.caps.end_eq, 0x3ff, 1 << 10 | own, 2 << 10 | own,
             1 << 31 | own]
    guest.accepts_only(guest.new_eq(own), modifier=[*wrong, guest.eq], vector=[0x100, 0x3ff])
    guest.accepts_only(guest.new_cq().but(eq=own), eq=[0, own + 1, 0x100 | own, 0x1ff])
    for op in Op.QUERY_EQ, Op.HW2SW_EQ:
        guest.refuses(*(Command(op, number, op == Op.HW2SW_EQ) for number in [*wrong, own + 1]))
    guest.run(Command(Op.QUERY_EQ, own))


def test_events_go_only_to_an_eq_that_exists(guest):
    """The model reports GEN_EQE to any other."""
    gone = guest.make(guest.new_eq(guest.eq + 1))
    guest.run(Command(Op.MAP_EQ, gone, value=2**64 - 1))
    guest.run(Command(Op.HW2SW_EQ, gone, 1), event=True)
    for number in gone, 0, 0x3ff, 1 << 10 | guest.eq:
        guest.status(Command(Op.MAP_EQ, number, value=2**64 - 1))
        guest.run(NOP, event=True)
    guest.run(Command(Op.MAP_EQ, guest.eq, value=1 << COMMAND_DONE))
    guest.run(NOP, event=True)
    assert wait(guest.events)[-1][0] == COMMAND_DONE


def test_eq_that_is_never_read_harms_nobody_else(guest, neighbour):
    with careless(guest.function):
        guest.run(Command(Op.MAP_EQ, guest.eq, value=1 << COMMAND_DONE))
        for _ in range(PAGE // guest.eqe_bytes + 2):
            guest.run(NOP, event=True)
        assert guest.query(p.EQC, Op.QUERY_EQ, guest.eq).status
        guest.stop()
    neighbour.populate()


def unnamed_bits(layout):
    return (1 << 8 * layout.size) - 1 & ~layout.mask(*layout.fields)


@pytest.mark.parametrize("make", ["new_cq", "new_srq", "new_region", "new_qp"])
def test_other_bits_of_a_context_do_not_reach_the_firmware(guest, make):
    """The model reports a reserved bit, and one that would make the object more than its own."""
    command = getattr(guest, make)()
    undo = {Op.SW2HW_CQ: (Op.HW2SW_CQ, 1), Op.SW2HW_SRQ: (Op.HW2SW_SRQ, 1),
            Op.SW2HW_MPT: (Op.HW2SW_MPT, 1), Op.RST2INIT: (Op.TO_RESET, 2)}[command.op]
    for word in range(command.layout.size // 4):
        noise = unnamed_bits(command.layout) & 0xffffffff << 32 * word
        if noise and not guest.status(command.but(noise=noise)):
            guest.run(Command(undo[0], command.modifier, undo[1]))
    guest.run(command)


def test_windows_are_refused(guest):
    guest.accepts_only(guest.new_region(), region=[0])
    fast = guest.new_fast_region()
    if guest.status(fast.but(bind=1)):
        guest.run(fast)
    assert not guest.query(p.MPT, Op.QUERY_MPT, fast.modifier).bind


def test_services_are_listed(guest):
    guest.accepts_only(guest.new_qp(), service=[2, 4, 5, 8, 0x10, 0x13, 0xff])


def test_port_does_not_change(a, b, guest, neighbour):
    def views():
        return (a.diagnose("smpquery", "portinfo", b.lid), b.state, b.read("pkeys/0"),
                neighbour.attribute(p.PORT_INFO))

    before = views()
    everything = with_mailbox(Op.SET_PORT, p.INFINIBAND, p.PORT_SETTINGS, flags=0xfffffffe)
    for op_modifier in 0, 1, 4:
        guest.status(everything.but(op_modifier=op_modifier, noise=unnamed_bits(p.PORT_SETTINGS)))
    for op in Op.CLOSE_PORT, Op.INIT_PORT, Op.CLOSE_PORT, Op.CLOSE_PORT:
        guest.run(Command(op, p.INFINIBAND))
    guest.refuses(with_mailbox(Op.CONFIG_DEV, 0, p.PORT_SETTINGS, flags=1))
    assert views() == before


def test_management_is_not_the_functions(b, guest):
    before = b.read("cap_mask")
    guest.accepts_only(with_mailbox(Op.SET_PORT, p.INFINIBAND, p.PORT_SETTINGS,
                                    capabilities=CONNECTION_MANAGEMENT),
                       capabilities=[IS_SM, DEVICE_MANAGEMENT, 0xffffffff])
    assert b.read("cap_mask") == before
    guest.accepts_only(p.get_attribute(p.PORT_INFO), method=[p.SET, p.SEND, 5, 7, p.RESPONSE | 1],
                       group=[0x81, 0x03, 0x04, 0x09, 0x0a], op_modifier=[8, 11, 15])
    assert not guest.special_qps().may_use_qp0


def written(output):
    return output.rstrip(bytes([UNTOUCHED]))


def test_queries_show_nothing_of_the_hosts_layout(guest):
    firmware = written(guest.output(Command(Op.QUERY_FW)))
    assert any(firmware[2:8]) and not any(firmware[:2] + firmware[10:])
    hca = guest.output(Command(Op.QUERY_HCA))
    bases = {offset: int.from_bytes(hca[offset:offset + 8]) >> 5
             for offset in (0x30, 0x48, 0x50, 0x60, 0x70, 0x80, 0x90, 0xc0, 0xf0, 0x100, 0x108)}
    assert guest.hca.log_qps and not any(bases.values())


def test_features_that_cannot_be_confined_are_hidden(guest):
    caps = guest.output(Command(Op.QUERY_DEV_CAP))

    def bit(offset, number):
        return int.from_bytes(caps[offset:offset + 4]) >> number & 1

    reliable, windows, type_2_windows, blueflame, timestamps, managed_ipoib = (
        (0x44, 0), (0x44, 16), (0x94, 9), (0x4c, 31), (0x3c, 15), (0x74, 31))
    assert bit(*reliable)
    assert not any(bit(*at) for at in (windows, type_2_windows, blueflame, timestamps,
                                       managed_ipoib))


def test_output_has_nothing_left_from_another_command(guest, neighbour):
    queries = [Command(Op.QUERY_FW), Command(Op.QUERY_ADAPTER), Command(Op.QUERY_CQ, guest.cq),
               Command(Op.QUERY_FUNC_CAP, 1, 1), Command(Op.QUERY_DEV_CAP), Command(Op.QUERY_HCA)]
    first = [guest.output(query) for query in queries]
    for query, expected in zip(queries, first):
        for driver in neighbour, guest:
            driver.status(p.get_attribute(p.NODE_INFO).but(noise=unnamed_bits(p.MAD)))
        assert guest.output(query) == expected


def test_function_sees_only_its_own_guid(b, guest, neighbour):
    guids = [driver.attribute(p.GUID_INFO) for driver in (guest, neighbour)]
    host = bytes.fromhex(b.read("gids/0").replace(":", ""))[8:]
    assert len({guids[0][:8], guids[1][:8], host, bytes(8)}) == 4
    assert not any(guids[0][8:] + guest.attribute(p.GUID_INFO, 1))
    assert host not in guest.attribute(p.NODE_INFO)[12:28]


def test_refusals_do_not_fill_the_log(guest, neighbour, kernel_log):
    start = time.monotonic()
    for number in range(100):
        guest.refuses(Command(FORBIDDEN[number]), Command(Op.QUERY_QP, number),
                      p.allocate(Kind.MTT, 29), Command(Op.SQERR2RTS, number, layout=p.QPC))
    for _ in range(50):
        guest.connect()
        with pytest.raises(Evicted):
            guest.request(ENABLE)
    assert len(kernel_log.lines()) <= most_lines(time.monotonic() - start)
    assert kernel_log.lines(f"VF {guest.function.index}: ")
    neighbour.refuses(Command(FORBIDDEN[0]))
    assert kernel_log.lines(f"VF {neighbour.function.index}: ")
