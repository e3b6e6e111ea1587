# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""How a port gets its type, and cards that differ in what their Ethernet can do."""
import json
from contextlib import ExitStack, contextmanager

import pytest

from labkit.testing import eventually, expect
from support import lab
from support.net import arrives, check_both_ways, check_programs_too, interface_name, moved, ping
from support.process import ask, run
from support.rdma import Port, check_traffic, run_cases


def become(first, second=None):
    """The settings of each adapter, as words."""
    lab.unload_driver()
    for port, words in (Port(0), first), (Port(1), second or first):
        port.adapter.control("card", lab.CARD)
        for word in words.split():
            port.adapter.control("set", *word.split("="))
    lab.load_driver()


@pytest.fixture(scope="module")
def variant():
    yield become
    become(" ".join(word for word in lab.MODEL if word.startswith("port")))


def type_of(port):
    """mlx4 has no devlink port for a moment while it changes a type."""
    ports = ask("devlink", "port", "show")["port"]
    return ports.get(f"{port.handle}/{port.number}", {}).get("type")


@contextmanager
def linked(hosts, number=1, network=0):
    with moved(Port(0, number), hosts[0]) as left, moved(Port(1, number), hosts[1]) as right:
        for interface in left, right:
            interface.number(network)
        for interface in left, right:
            interface.await_carrier()
        yield left, right


def test_a_port_starts_as_the_card_stores(a, variant):
    variant("port1=vpi-eth port2=vpi")
    assert [type_of(Port(0, number)) for number in (1, 2)] == ["eth", "ib"]


def test_devlink_changes_the_type(a, b, hosts, variant):
    variant("port1=vpi port2=vpi")
    if lab.DRIVER == "mlx4":
        # As udev would.
        run("modprobe", "mlx4_en")
    for port in a, b:
        run("devlink", "port", "set", f"{port.handle}/1", "type", "eth")
    with linked(hosts) as link:
        check_both_ways(*link)
    for port in a, b:
        run("devlink", "port", "set", f"{port.handle}/1", "type", "ib")
    assert not list(a.pci.glob("net/*"))
    run("lab-sm", "start")
    check_traffic(a, b)


@pytest.mark.hermon
def test_closing_a_port_restores_the_others_macs_while_that_is_ethernet(a, variant):
    """Older firmware drops them."""
    def settings_made_by_closing():
        name = interface_name(Port(0, 2))
        run("ip", "link", "set", name, "up")
        with a.adapter.growth() as grown:
            run("ip", "link", "set", name, "down")
        assert grown["commands.CLOSE_PORT"] == 1 and grown["failed-commands"] == 0
        return grown["commands.SET_PORT"]

    variant("port1=vpi-eth port2=vpi-eth close-one-port=0")
    beside_ethernet = settings_made_by_closing()
    run("devlink", "port", "set", f"{a.handle}/1", "type", "ib")
    assert settings_made_by_closing() == beside_ethernet - 1


def test_a_type_that_the_port_lacks_is_refused(a, variant):
    variant("port1=eth")
    expect(1, "devlink", "port", "set", f"{a.handle}/1", "type", "ib")
    assert type_of(a) == "eth"


@pytest.mark.hermon
def test_ports_that_must_agree_change_together(a, variant):
    variant("port1=vpi port2=vpi mixed-ports=0")
    run("devlink", "port", "set", f"{a.handle}/2", "type", "eth")
    assert type_of(a) == type_of(Port(0, 2)) == "eth"


def test_a_port_follows_the_far_end(a, b, variant):
    variant("port1=vpi sense1=1", "port1=eth")
    run("ip", "link", "set", interface_name(b), "up")
    eventually(lambda: type_of(a) == "eth", "the port to become Ethernet", 60, interval=0.5)


@pytest.mark.hermon
def test_a_chosen_type_stays_and_the_far_end_is_named(a, b, variant):
    variant("port1=vpi sense1=1", "port1=vpi")
    run("devlink", "dev", "param", "set", a.handle, "name", "port1_type", "value", "eth",
        "cmode", "runtime")
    run("ip", "link", "set", interface_name(a), "up")
    eventually(lambda: ask("devlink", "health", "diagnose", a.handle, "reporter", "fw")
               ["port1_far_end"] == "ib", "InfiniBand to be sensed")
    assert type_of(a) == "eth"


def by_loading(port, variant):
    variant("port1=eth")


def by_reloading(port, variant):
    variant("port1=eth")
    run("devlink", "dev", "reload", port.handle)


def by_choice(port, variant):
    variant("port1=vpi port2=vpi")
    run("devlink", "port", "set", f"{port.handle}/1", "type", "eth")


def by_sensing(port, variant):
    variant("port1=vpi sense1=1", "port1=eth")
    run("ip", "link", "set", interface_name(Port(1)), "up")


def by_recovery(port, variant):
    variant("port1=vpi port2=vpi")
    port.adapter.control("set", "port1", "vpi-eth")
    port.adapter.control("fatal")


@pytest.mark.hermon
@pytest.mark.needs("roce")
@pytest.mark.parametrize("start", [by_loading, by_reloading, by_choice, by_sensing, by_recovery])
def test_consumers_find_a_gid_on_a_new_ethernet_port(a, variant, start):
    """ib_srpt rejects the whole card if a port has none."""
    with ExitStack() as stack:
        run("modprobe", "ib_srpt")
        stack.callback(run, "rmmod", "ib_srpt")
        start(a, variant)
        eventually(lambda: type_of(a) == "eth", "the port to become Ethernet", 60, interval=0.5)
        assert "ib_srpt" in [pd["comm"] for pd in a.resources("pd")]


def test_udev_names_the_interfaces_as_ever(variant):
    variant("port1=eth port2=eth")
    for number, suffix in (1, ""), (2, "d1"):
        path = f"/sys/class/net/{interface_name(Port(0, number))}"
        names = run("udevadm", "test-builtin", "net_id", path)
        assert f"ID_NET_NAME_PATH=enp1s0{suffix}\n" in names


def test_a_card_without_roce_has_no_rdma_device(a, hosts, variant):
    variant("port1=eth port2=eth roce-v2=0 roce=0")
    assert not list(a.pci.glob("infiniband/*"))
    with linked(hosts) as link:
        check_both_ways(*link)


@pytest.mark.parametrize("steering", ["", "unicast-steering=0 multicast-steering=0"])
def test_older_steering(hosts, variant, steering):
    variant(f"port1=eth managed-steering=0 {steering}")
    with linked(hosts) as (left, right):
        check_both_ways(left, right)
        assert not arrives(left, right, "02:00:00:00:00:99")
        with right.changed("-G", "rx 512", "rx 1024"):
            right.await_carrier()
            check_both_ways(left, right)


def await_active(bond, member):
    def active():
        shown = json.loads(bond.host.run("ip", "-j", "-d", "link", "show", bond))
        return shown[0]["linkinfo"]["info_data"].get("active_slave")

    eventually(lambda: active() == member.name, f"the bond to turn to {member}")


def test_a_bond_whose_cable_is_cut(a, hosts, variant):
    variant("port1=eth port2=eth")
    with ExitStack() as stack:
        bonds = {}
        for adapter, host in enumerate(hosts):
            members = [stack.enter_context(moved(Port(adapter, number), host)) for number in (1, 2)]
            bond = stack.enter_context(host.link("bond", "type", "bond", "mode", "active-backup",
                                                 "miimon", 100))
            for member in members:
                member.set("master", bond)
            bonds[bond.number(0)] = members
        left, right = bonds
        for members in bonds.values():
            for member in members:
                member.await_carrier()
        for cut, other in (1, 2), (2, 1):
            with a.adapter.cable_cut(cut):
                for bond, members in bonds.items():
                    await_active(bond, members[other - 1])
                ping(left, right.ipv4)
                check_programs_too(left, right)
        shown = json.loads(hosts[0].run("ip", "-j", "-d", "link", "show", "master", "bond"))
        assert all(each["linkinfo"]["info_slave_data"]["link_failure_count"] for each in shown)


@pytest.mark.hermon
@pytest.mark.needs("roce")
def test_datagram_qps_on_a_card_with_both_protocols(variant):
    variant("port2=eth")
    run_cases(Port(0), Port(1), "multicast.member_on_unused_port", "multicast.member_without_lid")


@pytest.mark.hermon
def test_both_protocols_through_a_firmware_death(hosts, variant, ipoib):
    def check_infiniband():
        check_traffic(a, b)
        run_cases(a, b, "multicast.members_come_and_go", "multicast.many_groups")
        with linked(hosts, 1, network=1) as link:
            check_both_ways(*link)

    variant("port2=eth")
    run("lab-sm", "start")
    a, b = Port(0), Port(1)
    with linked(hosts, 2) as (left, right):
        check_infiniband()
        b.adapter.control("fatal")
        right.await_carrier(False)
        right.await_carrier()
        check_both_ways(left, right)
        run("lab-sm", "restart")
        check_infiniband()
