# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What the operator and the subnet manager do to a virtual function on InfiniBand."""
import errno
import subprocess
from ipaddress import ip_address

import pytest

from labkit.testing import eventually
from support import lab
from support.process import run
from support.rdma import start_case
from support.sriov import PHYSICAL, TIMEOUT, await_active, state_of, store
from traffic import check_everything, check_verbs, linked

pytestmark = [pytest.mark.hermon, pytest.mark.infiniband]

NEAR, FAR = PHYSICAL
GUID = "02:11:22:33:44:55:66:77"
DEFAULT, RED, BLUE, FULL_MEMBER = 0x7fff, 0x0111, 0x0123, 0x8000


def manager_lists(port, *query):
    """Whether the port's GID is in the subnet administrator's answer. opensm's key is 1."""
    answer = subprocess.run(["saquery", "-C", NEAR.device, "--smkey", "1", *query],
                            capture_output=True, text=True).stdout
    return f"{ip_address(port.read('gids/0'))}\n" in answer


def await_path(port):
    ends = (ip_address(end.read("gids/0")) for end in (NEAR, port))
    query = "-p", "--sgid-to-dgid", "{}-{}".format(*ends)
    eventually(lambda: manager_lists(port, *query), "a path to the function")


def await_guid(vf, guid):
    eventually(lambda: (vf.port_guid, vf.state) == (guid, "ACTIVE"), f"the GUID {guid}", TIMEOUT,
               interval=0.1)


@pytest.fixture
def first_guid(vf):
    """Zero asks for it again."""
    first = vf.port_guid
    yield first
    vf.configure("port_guid", bytes(8).hex(":"))
    await_guid(vf, first)


def test_node_guid(vf, driver):
    first = vf.node_guid
    for given, wanted in (GUID, GUID), (bytes(8).hex(":"), first):
        vf.configure("node_guid", given)
        assert vf.settings["node guid"] == wanted
        await_active(vf.bind(driver))
        assert vf.node_guid == wanted
        check_verbs(vf, FAR)


def test_port_guid(vf, first_guid):
    linked(vf, FAR)
    vf.configure("port_guid", GUID)
    assert vf.settings["port guid"] == GUID
    await_guid(vf, GUID)
    await_path(vf)
    check_everything(vf, FAR)


def test_a_neighbours_guid_is_refused(vf, neighbour):
    with pytest.raises(AssertionError, match="Address already in use"):
        vf.configure("port_guid", neighbour.port_guid)
    assert vf.settings["port guid"] == vf.port_guid != neighbour.port_guid
    check_verbs(vf, neighbour)


def test_link_state(vf, neighbour):
    """A connection that was made before does not outlast "disable"."""
    assert vf.settings["link_state"] == "auto"
    with start_case(vf, FAR, "fault.carry_on") as user:
        assert user.line() == "running"
        vf.configure("state", "disable")
        try:
            assert vf.settings["link_state"] == "disable"
            vf.await_state("DOWN")
            with pytest.raises(AssertionError, match=r"\.c:\d+: "):
                user.finish()
            check_verbs(neighbour, FAR)
        finally:
            vf.configure("state", "auto")
    check_everything(vf, FAR)


def test_the_link_cannot_be_forced_up(own):
    """Without a subnet manager the port has no address."""
    vf = own("hermon")
    with pytest.raises(AssertionError, match="Operation not supported"):
        vf.configure("state", "enable")
    assert vf.settings["link_state"] == "auto"


def pkeys_of(port):
    """By index, without the empty entries."""
    table = {int(path.name): int(path.read_text(), 16) for path in (port.path / "pkeys").iterdir()}
    return {index: pkey for index, pkey in table.items() if pkey & ~FULL_MEMBER}


def index_of(port, partition):
    [index] = eventually(lambda: [index for index, pkey in pkeys_of(port).items()
                                  if pkey == partition | FULL_MEMBER], f"{partition:#x} at {port}")
    return index


def delivers(source, source_index, target, target_index):
    """A QP that is refused its P_Key index delivers nothing either."""
    done = subprocess.run([lab.PROGRAMS / "fabric-test", "datagram",
                           *map(str, (source, source_index, target, target_index))],
                          capture_output=True, text=True)
    assert done.returncode == 0 or "ibv_modify_qp" in done.stderr, done.stderr
    return done.stdout == "delivered\n"


@pytest.fixture
def partitions(vf, tmp_path):
    """Both physical ports are full members of two more. Gives the function's file."""
    path = tmp_path / "partitions.conf"
    path.write_text("".join(f"P{pkey:x}={pkey:#x},ipoib:ALL=full;\n"
                            for pkey in (DEFAULT, RED, BLUE)))
    run("lab-sm", "restart", "--Pconfig", path)
    for port in PHYSICAL:
        index_of(port, BLUE)
    yield vf.pci / "hermon/port1_pkeys"
    store(vf.pci / "hermon/port1_pkeys", hex(DEFAULT))
    run("lab-sm", "restart")
    eventually(lambda: all(len(pkeys_of(port)) == 1 for port in PHYSICAL), "one partition")


def check_only_default(vf):
    eventually(lambda: pkeys_of(vf) == {0: DEFAULT | FULL_MEMBER}, "only the default partition")
    await_active(vf)
    assert delivers(vf, 0, FAR, 0)
    for index in {1, index_of(NEAR, BLUE)}:
        assert not delivers(vf, index, FAR, index_of(FAR, BLUE))
        assert not delivers(FAR, index_of(FAR, BLUE), vf, index)


def test_partitions_are_given_and_taken(vf, neighbour, partitions):
    assert partitions.read_text() == "0x7fff\n"
    check_only_default(vf)
    for partition, other in (RED, BLUE), (BLUE, RED):
        store(partitions, f"0x7fff {partition | FULL_MEMBER:#x}")
        assert partitions.read_text() == f"0x7fff {partition:#06x}\n"
        eventually(lambda: pkeys_of(vf) == {0: 0xffff, 1: partition | FULL_MEMBER}, "the P_Key")
        assert delivers(vf, 1, FAR, index_of(FAR, partition))
        assert delivers(FAR, index_of(FAR, partition), vf, 1)
        assert not delivers(vf, 1, FAR, index_of(FAR, other))
    check_only_default(neighbour)
    store(partitions, "0x7fff")
    check_only_default(vf)


@pytest.mark.parametrize("text, error", [
    ("blue", errno.EINVAL), ("0x7fff 0x12g", errno.EINVAL), ("0x10123", errno.EINVAL),
    ("-1", errno.EINVAL), ("0", errno.EINVAL), ("0x123 0x8000", errno.EINVAL),
    pytest.param(" ".join(map(hex, range(1, 200))), errno.E2BIG, id="too_many"),
])
def test_bad_partitions_are_refused(own, kernel_log, text, error):
    vf = own("hermon")
    path = vf.pci / "hermon/port1_pkeys"
    with pytest.raises(OSError) as refusal:
        store(path, text)
    assert refusal.value.errno == error
    assert kernel_log.lines(f"{vf.pci.name}: partitions are up to")
    assert path.read_text() == "0x7fff\n"


def test_the_manager_restarts(own, driver, vf):
    """The new one must learn each function's GUID and groups."""
    far = own(driver, 1)
    linked(vf, far)
    run("lab-sm", "restart")
    for function in vf, far:
        await_path(function)
        eventually(lambda: manager_lists(function, "MCMR"), "the function to join again")
    check_everything(vf, far)


def test_the_cable_is_pulled(own, driver, vf):
    far = own(driver, 1)
    linked(vf, far)
    with NEAR.adapter.cable_cut(1):
        for function in vf, far:
            function.await_state("DOWN")
    check_everything(vf, far)


@pytest.mark.parametrize("delay", [2000, 8000])
def test_the_guid_table_is_filled_late(vf, first_guid, delay):
    """Once the port is ACTIVE with that GUID, the adapter must take packets for it."""
    with NEAR.adapter.setting("guid-delay", delay):
        vf.configure("port_guid", GUID)
        await_guid(vf, GUID)
        check_verbs(FAR, vf)
    check_everything(vf, FAR)


def test_the_guid_table_is_not_filled(vf, neighbour, first_guid, kernel_log):
    complaint = rf"VF {vf.index}: port 1 is down until .* GUID {GUID.replace(':', '')}"
    with NEAR.adapter.setting("ignore-guids"):
        vf.configure("port_guid", GUID)
        eventually(lambda: kernel_log.lines(complaint), "the complaint", TIMEOUT, interval=0.5)
        assert state_of(vf) == "DOWN"
        check_everything(neighbour, FAR)
    await_guid(vf, GUID)
    check_everything(vf, FAR)
