# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""On InfiniBand: the partitions, the GID and the Q_Keys that a function's packets can have."""
import pytest

from labkit.testing import eventually
from support import sriov
from support.process import run

from . import protocol as p
from .endpoint import BAD_KEY, Endpoint
from .machine import GUEST, NEIGHBOUR, careless
from .protocol import Command, Kind, Op, Service
from .standin import MULTICAST, QKEY, Refused, wait

DEFAULT, PARTITION = 0x7fff, 0x7fff
# The neighbour has all the port's entries in their order. The guest has the first and the last.
PORT_ENTRIES, GRANTED, WITHHELD = 4, 3, 2
GUEST_GRANTED, GUEST_EMPTY = 1, 2
ALTERNATE = [Op.INIT2RTR, Op.RTR2RTS, Op.RTS2RTS, Op.SQD2SQD, Op.SQD2RTS]
STEPS = [Op.INIT2INIT, Op.INIT2RTR, Op.RTR2RTS, Op.RTS2RTS, Op.RTS2SQD, Op.SQD2SQD, Op.SQD2RTS]
ROUTES = [*((op, "") for op in (Op.RST2INIT, Op.INIT2INIT, Op.INIT2RTR, Op.SQD2SQD)),
          *((op, "alternate_") for op in ALTERNATE)]
routes = pytest.mark.parametrize("op, path", ROUTES, ids=[path + op.name for op, path in ROUTES])


def grant(function, *pkeys):
    sriov.store(function.pci / "hermon/port1_pkeys", " ".join(map(hex, pkeys)))


def pkeys_of(driver):
    table = driver.attribute(p.PKEY_TABLE)
    return [int.from_bytes(table[at:at + 2]) & PARTITION for at in range(0, len(table), 2)]


@pytest.fixture(scope="module")
def port_pkeys(b, tmp_path_factory):
    def table():
        return [int(b.read(f"pkeys/{index}"), 16) & PARTITION for index in range(PORT_ENTRIES)]

    path = tmp_path_factory.mktemp("manager") / "partitions.conf"
    path.write_text("Default=0x7fff,ipoib:ALL=full;\n" + "".join(
        f"P{number}={number * 0x11:#x}:ALL=full;\n" for number in range(1, PORT_ENTRIES)))
    run("lab-sm", "restart", "--Pconfig", path)
    eventually(lambda: all(table()), "the partitions")
    yield table()
    for function in GUEST, NEIGHBOUR:
        grant(function, DEFAULT)
    run("lab-sm", "restart")


@pytest.fixture(autouse=True)
def partitions(port_pkeys, guest, neighbour):
    grant(GUEST, DEFAULT, port_pkeys[GRANTED])
    grant(NEIGHBOUR, *port_pkeys)
    assert wait(lambda: pkeys_of(neighbour)[:PORT_ENTRIES] == port_pkeys)
    assert wait(lambda: guest.port(p.INFINIBAND).up and neighbour.port(p.INFINIBAND).up)


def migrate(end):
    for state in p.REARM, p.MIGRATED:
        end.driver.run(end.transition(Op.RTS2RTS, take=p.TAKE_MIGRATION, migration=state))


def take_route(end, op, path, common, **fields):
    """Through every state to RTS. Only op has the fields, and the QP ends up on that path."""
    fields = {path + name: value for name, value in fields.items()}
    fields["take"] = p.TAKE_ALTERNATE if path else \
        p.TAKE_PKEY | p.TAKE_PRIMARY | p.TAKE_SCHEDULE | p.TAKE_QKEY
    end.driver.run(end.first.but(**fields) if op == Op.RST2INIT else end.first)
    for step in STEPS:
        end.driver.run(end.transition(step, **common | (fields if step == op else {})))
    if path:
        migrate(end)
    return end


def listener(driver, index, service=Service.UC):
    return Endpoint(driver, service, pkey_index=index).bring_up()


def heard_so_far(end, index):
    """Its own function sends it a last packet."""
    sender = Endpoint(end.driver, end.service, pkey_index=index).bring_up(peer=end.number)
    assert sender.send(b"last", qp=end.number) == 0
    return end.received_up_to(b"last")[:-1]


def test_function_sees_only_its_partitions(guest, port_pkeys):
    assert [pkey for pkey in pkeys_of(guest) if pkey] == [DEFAULT, port_pkeys[GRANTED]]
    assert not any(guest.attribute(p.PKEY_TABLE, 1))


@routes
def test_pkey_index_is_mapped(guest, neighbour, op, path):
    far = listener(neighbour, GRANTED)
    near = take_route(Endpoint(guest, Service.UC), op, path, dict(peer=far.number),
                      pkey_index=GUEST_GRANTED)
    assert near.send(b"hello") == 0
    assert heard_so_far(far, GRANTED) == [b"hello"]
    assert guest.qp(near.number).pkey_index == GUEST_GRANTED


@routes
def test_empty_pkey_index_reaches_no_partition(guest, neighbour, op, path):
    """Unmapped, it would be the partition that is withheld."""
    far, near = listener(neighbour, WITHHELD), Endpoint(guest, Service.UC)
    try:
        take_route(near, op, path, dict(peer=far.number), pkey_index=GUEST_EMPTY)
    except Refused as refusal:
        assert f"pkey_index={GUEST_EMPTY:#x}" in str(refusal)
        return
    with careless(GUEST):
        near.send(b"hello")
    assert not heard_so_far(far, WITHHELD)


def test_index_0_is_mapped_too(guest, neighbour, port_pkeys):
    """No transition names it, and to the adapter it is the default partition."""
    grant(GUEST, port_pkeys[GRANTED])
    near = Endpoint(guest, Service.UD).bring_up()
    default, granted = (listener(neighbour, index, Service.UD) for index in (0, GRANTED))
    for far in default, granted:
        assert near.send(b"hello", qp=far.number) == 0
    assert (heard_so_far(default, 0), heard_so_far(granted, GRANTED)) == ([], [b"hello"])


def test_path_that_was_never_loaded_cannot_be_reached(guest, neighbour, port_pkeys):
    """It is all zeros: the default partition and the host's GID. SQERR2RTS_QP loads none."""
    grant(GUEST, port_pkeys[GRANTED])
    near = Endpoint(guest, Service.UC).bring_up()
    assert near.send(b"fails", BAD_KEY)
    guest.run(near.transition(Op.SQERR2RTS, take=p.TAKE_ALTERNATE))
    for state in p.REARM, p.MIGRATED:
        guest.status(near.transition(Op.RTS2RTS, take=p.TAKE_MIGRATION, migration=state))
        assert guest.qp(near.number).migration == p.MIGRATED
    assert guest.qp(near.number).lid == guest.lid


@pytest.mark.parametrize("path", ["", "alternate_"], ids=["primary", "alternate"])
def test_withdrawn_partition_stops_its_qps(guest, path):
    stays = Endpoint(guest, Service.UC).bring_up()
    goes = Endpoint(guest, Service.UC, **{path + "pkey_index": GUEST_GRANTED})
    goes.bring_up(take=p.TAKE_ALTERNATE)
    grant(GUEST, DEFAULT)
    assert wait(lambda: guest.qp(goes.number).state == p.State.ERROR, 30)
    assert stays.send(b"hello") == 0


@routes
def test_gid_index_is_the_functions(guest, op, path):
    """The model reports a path with any other. The service that a later context claims is a lie."""
    for service in Service.UC, Service.UD:
        try:
            take_route(Endpoint(guest, Service.UC), op, path, dict(service=service, grh=1),
                       gid_index=NEIGHBOUR.index + 1)
        except Refused as refusal:
            assert "gid_index" in str(refusal)
    end = take_route(Endpoint(guest, Service.UC), op, path, dict(service=Service.UD), gid_index=0)
    assert guest.qp(end.number).service == Service.UC


@pytest.mark.parametrize("claimed", [Service.UD, Service.RC], ids=lambda service: service.name)
def test_datagrams_have_the_functions_gid(guest, neighbour, claimed):
    far = listener(neighbour, 0, Service.UD)
    near = take_route(Endpoint(guest, Service.UD), Op.SQD2SQD, "", dict(service=claimed))
    for index in 0, NEIGHBOUR.index + 1:
        assert near.send(b"%d" % index, qp=far.number, grh=1, gid_index=index, hops=1,
                         gid=neighbour.gid) == 0
    far.received_up_to(b"%d" % index)
    assert [packet.source_gid for packet in far.packets()] == [guest.gid] * 2


@routes
@pytest.mark.parametrize("privilege", ["loopback", "any_pkey"])
def test_only_a_proxy_has_its_privileges(guest, op, path, privilege):
    """The model reports a QP that gets one."""
    end = Endpoint(guest, Service.UC)
    try:
        take_route(end, op, path, {}, **{privilege: 1})
    except Refused as refusal:
        assert f"{privilege}=0x1" in str(refusal)
    else:
        assert not getattr(guest.qp(end.number), privilege)


@routes
def test_path_has_no_ethernet_fields(guest, op, path):
    """The model reports them as reserved bits."""
    end = take_route(Endpoint(guest, Service.UC), op, path, {}, mac=2**48 - 1, vlan_index=1)
    assert guest.qp(end.number).mac == 0


def test_function_builds_no_infiniband_headers(guest):
    first = guest.new_qp(Service.MLX)
    guest.run(first)
    guest.accepts_only(guest.transition(Op.INIT2RTR, first), schedule=[p.schedule(1), 0x3f])


def test_reserved_qkeys_are_refused_in_every_transition(guest):
    first = guest.new_qp(Service.UD)
    wrong = [p.FIRST_RESERVED_QKEY, p.FIRST_RESERVED_QKEY + 8 * (NEIGHBOUR.index + 1) + 2,
             0xffffffff]
    guest.accepts_only(first, qkey=wrong)
    for op in STEPS:
        command = guest.transition(op, first, take=p.TAKE_QKEY, qkey=p.FIRST_RESERVED_QKEY - 1)
        if op != Op.RTS2SQD:
            guest.refuses(*(command.but(qkey=qkey, service=service) for qkey in wrong
                            for service in (Service.UD, Service.RC)))
        guest.run(command)


def test_proxy_cannot_take_anothers_qkey(guest):
    number = guest.special_qps().proxy1
    guest.run(p.back(Kind.QP, number))
    own, other = (p.FIRST_RESERVED_QKEY + 8 * (function.index + 1) + 2
                  for function in (GUEST, NEIGHBOUR))
    first = guest.new_qp(Service.UD, number, qkey=other)
    guest.bring_up(first, take=p.TAKE_QKEY)
    guest.run(guest.transition(Op.RTS2RTS, first, take=p.TAKE_QKEY))
    assert guest.qp(number).qkey == own


def test_only_multicast_gids_can_be_attached(b, guest, neighbour):
    end = Endpoint(guest, Service.UD, qkey=QKEY).bring_up()
    host = int(b.read("gids/0").replace(":", ""), 16)
    guest.accepts_only(p.attach(end.number, MULTICAST | 1), gid=[0, host, neighbour.gid])
    guest.run(Command(Op.TO_RESET, end.number, 2))
