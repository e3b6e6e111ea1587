# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the physical function passes on of the MADs that come through a function's proxy QP1."""
import pytest

from labkit.testing import eventually
from support.process import run

from . import protocol as p
from .endpoint import DATAGRAM, Endpoint
from .protocol import Kind, Service
from .standin import MULTICAST, wait

SMP, DIRECTED_SMP, SA, PERFORMANCE, BASEBOARD, CM, VENDOR = 0x01, 0x81, 0x03, 0x04, 0x05, 0x07, 0x0a
INFORM_INFO, REQ, REJ, GUID_RECORD, SERVICE_RECORD, MEMBER_RECORD = 3, 0x10, 0x12, 0x30, 0x31, 0x38
QP1_QKEY, HEADER_BYTES = 0x80010000, 0x38
BROADCAST, GROUP_PORT_AND_STATE = MULTICAST | 0xffffffff, 1 << 16 | 3

REQUEST = p.Layout(256, sender=(0x18, 31, 0), receiver=(0x1c, 31, 0), source=(0x50, 127, 0),
                   destination=(0x60, 127, 0))
MEMBER = p.Layout(256, components=(0x30, 63, 0), mgid=(0x38, 127, 0), port=(0x48, 127, 0),
                  state=(0x68, 27, 24))
for layout in REQUEST, MEMBER:
    layout.fields |= p.MAD.fields


def gid_of(port):
    return int(port.read("gids/0").replace(":", ""), 16)


class Proxy(Endpoint):
    """Its MADs are for port far."""

    def __init__(self, driver, far):
        qps = driver.special_qps()
        driver.run(p.back(Kind.QP, qps.proxy1))
        super().__init__(driver, Service.UD, number=qps.proxy1)
        self.tunnel, self.far, self.gid = qps.tunnel1, far, driver.gid
        self.bring_up()
        assert wait(lambda: driver.port(p.INFINIBAND).up)

    def post(self, mad, tunnel=None, pkey_index=0, **destination):
        header = DATAGRAM.pack(**dict(port=1, lid=self.far.lid, qp=1, qkey=QP1_QKEY) | destination)
        header += pkey_index.to_bytes(2)
        assert self.send(header.ljust(HEADER_BYTES, b"\0") + mad, loopback=1, lid=0,
                         qp=tunnel or self.tunnel, qkey=p.OWN_QKEY) == 0

    def answers(self, layout):
        return [layout.unpack(data[HEADER_BYTES:]) for data in self.received()]

    def connection_request(self, sender, **fields):
        return REQUEST.pack(**dict(version=1, group=CM, group_version=2, method=p.SEND,
                                   attribute=REQ, transaction=sender, sender=sender,
                                   source=self.gid, destination=gid_of(self.far)) | fields)

    def round_trip(self, sender=0x1234):
        """Nobody listens there, so it is rejected."""
        self.post(self.connection_request(sender))
        assert wait(lambda: any((answer.attribute, answer.receiver) == (REJ, sender)
                                for answer in self.answers(REQUEST)), 30)

    def membership(self, **fields):
        return MEMBER.pack(**dict(version=1, group=SA, group_version=2, method=p.SET, transaction=1,
                                  attribute=MEMBER_RECORD, components=GROUP_PORT_AND_STATE,
                                  mgid=BROADCAST, port=self.gid, state=1) | fields)


@pytest.fixture
def proxy(a, guest):
    run("modprobe", "ib_cm")
    return Proxy(guest, a)


@pytest.fixture
def nothing_leaves(b, proxy, no_sweeps):
    """But for one request afterwards, which follows the test's MADs through the tunnel."""
    proxy.round_trip(1)
    sent = b.adapter.get("port1.tx_packets")
    yield
    proxy.round_trip(2)
    assert b.adapter.get("port1.tx_packets") == sent + 1


def test_other_classes_are_dropped(proxy, nothing_leaves):
    for group in SMP, DIRECTED_SMP, PERFORMANCE, BASEBOARD, VENDOR, 0x30:
        for method in p.GET, p.SET:
            proxy.post(p.MAD.pack(version=1, group=group, group_version=1, method=method,
                                  attribute=p.PORT_INFO))
    proxy.post(p.MAD.pack(version=1, group=SMP, group_version=1, method=p.GET), qp=0)


def test_administrator_hears_only_of_own_memberships(b, neighbour, proxy, nothing_leaves):
    for method in p.SET, p.DELETE:
        for port in neighbour.gid, gid_of(b):
            proxy.post(proxy.membership(method=method, port=port))
        for attribute in GUID_RECORD, SERVICE_RECORD, INFORM_INFO:
            proxy.post(proxy.membership(method=method, attribute=attribute))


def test_transaction_id_names_no_other_function(proxy, nothing_leaves):
    """Its top byte says who gets the answer."""
    for function in 2, 0xff:
        proxy.post(proxy.membership(method=p.GET, transaction=function << 56))
    proxy.post(proxy.membership(method=p.RESPONSE | p.GET))


def test_connection_request_has_the_functions_gid(b, neighbour, proxy, nothing_leaves):
    for source in neighbour.gid, gid_of(b), 0:
        proxy.post(proxy.connection_request(3, source=source))


def test_header_is_checked(proxy, nothing_leaves):
    request = proxy.connection_request(3)
    for index in 1, 32, 0x7f, 0x100, 0xffff:
        proxy.post(request, pkey_index=index)
    for qp in 0, 2, 0xffffff:
        proxy.post(request, qp=qp)
    proxy.post(request[:100])


def test_anothers_tunnel_takes_nothing(a, b, proxy, neighbour, no_sweeps):
    other = Proxy(neighbour, a)
    other.round_trip(1)
    with b.adapter.growth() as grown:
        proxy.post(other.connection_request(2), tunnel=other.tunnel)
        other.round_trip(3)
    assert grown["port1.tx_packets"] == 1
    assert [answer.receiver for answer in other.answers(REQUEST)] == [1, 3]


def test_equal_communication_ids_stay_apart(a, proxy, neighbour):
    other = Proxy(neighbour, a)
    for each in proxy, other:
        each.round_trip(7)
    proxy.round_trip(8)
    assert [[answer.receiver for answer in each.answers(REQUEST)] for each in (proxy, other)] == \
        [[7, 8], [7]]


def test_membership_goes_with_the_function(a, guest, proxy):
    def is_member():
        guid = f"{proxy.gid >> 48 & 0xffff:x}:{proxy.gid >> 32 & 0xffff:x}"
        return guid in a.diagnose("saquery", "--smkey", 1, "MCMR")

    proxy.post(proxy.membership())
    [answer] = wait(lambda: proxy.answers(MEMBER), 30)
    assert (answer.status, answer.transaction) == (0, 1) and is_member()
    guest.reset()
    eventually(lambda: not is_member(), "the membership to end")
