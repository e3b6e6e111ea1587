# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""On Ethernet: the MACs, VLANs, GIDs and frames that a function can have."""
import pytest

from support import sriov
from support.rdma import Port

from . import protocol as p
from .endpoint import Endpoint
from .machine import GUEST, careless
from .protocol import Command, Kind, Op, Service, with_mailbox
from .standin import wait

HOST, FAR = Port(1, p.ETHERNET), Port(0, p.ETHERNET)
ON_ETHERNET = sriov.Function(1, GUEST.index, p.ETHERNET)
OTHER_MAC, ETHERTYPE, VLAN, MTU_4096 = 0x02_00_00_12_34_00, b"\x88\xb5", 7, 5
UPDATE = p.Layout(24, masks=(0, 191, 0))


@pytest.fixture(scope="module", autouse=True)
def link():
    for port in HOST, FAR:
        sriov.interface_of(port).set("up")
    for port in HOST, FAR:
        port.await_state("ACTIVE")
    yield
    for port in HOST, FAR:
        sriov.interface_of(port).set("down")


@pytest.fixture
def configure(guest):
    """A change may make the function start again."""
    def change(*words):
        ON_ETHERNET.configure(*words)
        guest.start()

    yield change
    ON_ETHERNET.configure("spoofchk", "on", "vlan", 0, "state", "auto")


def mac_of(driver):
    return driver.port(p.ETHERNET).mac


def host_mac():
    return int(sriov.interface_of(HOST).show()["address"].replace(":", ""), 16)


def register(kind, value):
    return p.allocate(kind, value, p.ETHERNET)


def frame(destination, source, text, vlan=None):
    tag = b"\x81\x00" + vlan.to_bytes(2) if vlan else b""
    return (destination.to_bytes(6) + source.to_bytes(6) + tag + ETHERTYPE + text).ljust(64, b"\0")


def station(driver, **fields):
    """A QP that has its function's address."""
    mac = mac_of(driver)
    index = driver.run(register(Kind.MAC, mac))
    end = Endpoint(driver, Service.MLX).bring_up(**{"path_bits": index} | fields)
    driver.run(p.steer(end.number, mac))
    return end


def test_spoof_check_allows_only_the_given_mac(guest, neighbour):
    guest.accepts_only(register(Kind.MAC, mac_of(guest)),
                       value=[OTHER_MAC, mac_of(neighbour), host_mac(), 0, 2**48 - 1],
                       modifier=[Kind.MAC | port << 8 for port in (p.INFINIBAND, 3, 0xff)])


def test_anothers_mac_is_never_given(guest, neighbour, configure):
    configure("spoofchk", "off")
    taken = [mac_of(neighbour), host_mac()]
    guest.accepts_only(register(Kind.MAC, OTHER_MAC), value=[*taken, 1 << 48 | taken[0]])
    end = station(guest)
    guest.accepts_only(p.steer(end.number, OTHER_MAC), mac=[*taken, OTHER_MAC + 1])
    guest.refuses(*(p.steer(end.number, mac).but(unicast=0) for mac in taken))
    guest.accepts_only(register(Kind.MAC, OTHER_MAC).but(op=Op.FREE_RES), value=taken)


@pytest.mark.parametrize("kind, first", [(Kind.MAC, OTHER_MAC), (Kind.VLAN, 1)],
                         ids=["macs", "vlans"])
def test_table_entries_have_a_quota_and_return(guest, neighbour, configure, kind, first):
    def take_all(start):
        return sum(not guest.status(register(kind, start + count)) for count in range(130))

    configure("spoofchk", "off")
    taken = take_all(first)
    assert 2 <= taken <= 64
    neighbour.run(register(Kind.MAC, mac_of(neighbour)))
    neighbour.run(register(Kind.VLAN, 4000))
    guest.start()
    assert take_all(first + 0x100) == taken


def test_vlans_are_bounded_and_owned(guest, neighbour):
    theirs = neighbour.run(register(Kind.VLAN, VLAN + 1))
    guest.accepts_only(register(Kind.VLAN, VLAN), value=[4096, 1 << 16 | VLAN, 1 << 32 | VLAN])
    own, first = guest.result, guest.new_qp()
    guest.run(p.set_ethernet(p.GID_TABLE, p.LINK_LOCAL | 1))
    guest.run(first)
    guest.accepts_only(
        guest.transition(Op.INIT2RTR, first, schedule=p.schedule(p.ETHERNET), link=1, grh=1, lid=0,
                         tagged=1, vlan_index=own),
        vlan_index=[theirs, 0x7f], gid_index=[guest.port(p.ETHERNET).gids, 0x7f])
    guest.accepts_only(register(Kind.VLAN, VLAN).but(op=Op.FREE_RES), value=[VLAN + 1])


def test_forged_source_does_not_arrive(guest, neighbour):
    far = station(neighbour)
    near = station(guest, path_bits=neighbour.run(register(Kind.MAC, mac_of(neighbour))))
    frames = [frame(mac_of(neighbour), source, b"hello")
              for source in (mac_of(neighbour), host_mac(), OTHER_MAC, mac_of(guest))]
    for each in frames:
        assert near.send(each) == 0
    assert far.received_up_to(frames[-1]) == frames[-1:]


def test_promiscuous_function_gets_no_other_unicast(guest, neighbour, spare):
    near, far, sender = station(guest), station(neighbour), station(spare)
    for unicast in 1, 0:
        guest.accepts_only(Command(Op.PROMISC, unicast, 1, p.ETHERNET << 62 | near.number),
                           value=[p.ETHERNET << 62 | far.number, 3 << 62 | near.number])
    frames = [frame(mac_of(driver), mac_of(spare), b"hello") for driver in (neighbour, guest)]
    for each in frames:
        assert sender.send(each) == 0
    assert (far.received_up_to(frames[0]), near.received_up_to(frames[1])) == \
        (frames[:1], frames[1:])


@pytest.mark.parametrize("setting", [("vlan", VLAN), ("state", "disable")], ids=["vlan", "link"])
def test_administrators_setting_outlasts_the_functions_contexts(guest, neighbour, spare, configure,
                                                                setting):
    """A function on a VLAN cannot choose another, and one whose link is down sends nothing."""
    far, sender = station(neighbour), station(spare)
    tagged = frame(mac_of(neighbour), mac_of(guest), b"hello", vlan=VLAN + 1)
    assert station(guest).send(tagged) == 0
    before = wait(far.received, 30)
    assert len(before) == 1
    configure(*setting)
    near = station(guest)
    for op in Op.RTS2RTS, Op.RTS2SQD, Op.SQD2SQD, Op.SQD2RTS:
        guest.status(near.transition(op, take=0xffffffff & ~p.TAKE_ALTERNATE))
    guest.status(with_mailbox(Op.UPDATE_QP, near.number, UPDATE, masks=2**192 - 1))
    assert guest.qp(near.number).state == p.State.RTS
    assert near.send(tagged) == 0
    last = frame(mac_of(neighbour), mac_of(spare), b"last")
    assert sender.send(last) == 0
    assert far.received_up_to(last) == [*before, last]


def test_rss_spreads_only_over_own_qps(guest, neighbour):
    own, theirs = (driver.run(p.allocate(Kind.QP, 4 << 32 | 4)) for driver in (guest, neighbour))
    first = guest.new_qp(Service.MLX, rss=1).but(layout=p.RSS, log_qps=2, first_qp=own,
                                                 default_qp=own, udp_qp=own, log_receives=0)
    guest.accepts_only(first, first_qp=[theirs, own + 2, 0], log_qps=[3, 8, 15])
    guest.refuses(p.free(Kind.QP, own, 4))


def test_port_settings_are_the_hosts(guest, neighbour):
    guest.accepts_only(p.set_ethernet(p.GENERAL_SETTINGS), op_modifier=[0, 4], modifier=[
        kind << 8 | p.ETHERNET for kind in (1, 2, 3, 4, 8, 9, 0xb, 0xd, 0x105)])
    host = int(HOST.read("gids/0").replace(":", ""), 16)
    theirs = p.LINK_LOCAL | 2
    neighbour.run(p.set_ethernet(p.GID_TABLE, theirs))
    guest.accepts_only(p.set_ethernet(p.GID_TABLE, theirs + 1), gid=[theirs, host])
    guest.run(Command(Op.CLOSE_PORT, p.ETHERNET))
    assert wait(lambda: neighbour.port(p.ETHERNET).up) and HOST.state == "ACTIVE"


def test_path_mtu_above_the_ports_loses_only_the_functions_long_packets(guest, theirs):
    gid, mac = p.LINK_LOCAL | 1, mac_of(guest)
    guest.run(p.set_ethernet(p.GID_TABLE, gid))
    with careless(GUEST):
        end = Endpoint(guest, Service.UC, mtu=MTU_4096, log_message=12).bring_up(
            schedule=p.schedule(p.ETHERNET), link=1, grh=1, lid=0, gid=gid, mac=mac,
            path_bits=guest.run(register(Kind.MAC, mac)))
        assert end.send(bytes(2048)) == end.send(b"last") == 0
        assert end.received_up_to(b"last") == [b"last"]
    assert len(end.completions(sent=0)) == 1
