# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The verbs cases over RoCE, and those of raw packet QPs."""
from contextlib import ExitStack
from ipaddress import ip_address

import pytest

from labkit.testing import eventually
from support import lab
from support.cases import self_contained
from support.net import Home, Interface, interface_name
from support.process import run
from support.rdma import run_cases
from support.users import FIRST_USER

pytestmark = [pytest.mark.needs("roce"), pytest.mark.usefixtures("roce")]

V1, V2 = "IB/RoCE v1", "RoCE v2"
EACH_SERVICE = "transfer.rc_write", "transfer.rc_read", "transfer.uc_send", "transfer.ud_send"


@pytest.mark.parametrize("case", self_contained(run(lab.PROGRAMS / "verbs-test", "--list")))
def test_case(a, b, case):
    run_cases(a, b, case)


# mlx4 gives anyone a work queue.
@pytest.mark.hermon
@pytest.mark.needs("managed_steering")
def test_raw_packets_need_a_right(a, b):
    run_cases(a, b, "raw.forbidden", user=FIRST_USER)


def with_gid(interface, address, version):
    """The port as verbs-test takes it, with that source GID."""
    def is_it(index):
        port = interface.port
        return ip_address(port.read(f"gids/{index}")) == address and \
            port.read(f"gid_attrs/types/{index}") == version and \
            port.read(f"gid_attrs/ndevs/{index}") == interface.name

    return f"{interface.port}:{eventually(lambda: list(filter(is_it, range(16))), 'the GID')[0]}"


def link_local(port):
    return ip_address(port.read("gids/0"))


@pytest.mark.parametrize("vlan", [0, 7], ids=["untagged", "vlan"])
@pytest.mark.parametrize("family", ["ipv4", "ipv6"])
@pytest.mark.parametrize("version", [V1, pytest.param(V2, marks=pytest.mark.needs("roce_v2"))])
def test_addressing(a, b, version, family, vlan):
    """In one namespace, a global IPv6 address would be reached through lo: see clients/pair."""
    with ExitStack() as stack:
        ends = []
        for number, port in enumerate((a, b), start=1):
            end = Interface(Home(number), interface_name(port))
            if vlan:
                # For a datagram's tag, libibverbs asks the first interface with the source address.
                shared = f"{link_local(port)}/64", "dev", end
                run("ip", "address", "delete", *shared)
                stack.callback(run, "ip", "address", "add", *shared, "nodad")
                end = stack.enter_context(end.host.link(f"vlan{number}", "link", end, "type",
                                                        "vlan", "id", vlan))
            end.port = port
            ends.append(end.number(0))
            stack.callback(run, "ip", "address", "flush", "dev", end, "scope", "global")
        for near, far in ends, ends[::-1]:
            for address in far.ipv4, link_local(far.port):
                run("ip", "neighbour", "replace", address, "lladdr", far.mac, "dev", near)
            stack.callback(run, "ip", "neighbour", "flush", "dev", near, "nud", "permanent")
        sides = [with_gid(end, ip_address(f"::ffff:{end.ipv4}") if family == "ipv4"
                          else link_local(end.port), version) for end in ends]
        with b.adapter.growth() as grown:
            run_cases(*sides, *EACH_SERVICE)
    assert grown["port1.rx_roce"] > 0
    assert grown["port1.rx_roce_tagged"] == (grown["port1.rx_roce"] if vlan else 0)


def test_the_port_follows_its_interface(a, b):
    name = interface_name(a)
    assert a.devinfo()["active_mtu"] == "4096 (5)"
    run("ip", "link", "set", name, "down")
    for port in a, b:
        port.await_state("DOWN")
    run("ip", "link", "set", name, "up")
    for port in a, b:
        port.await_state("ACTIVE")


def test_the_port_counts_its_packets(a, b):
    before = int(a.read("counters/port_xmit_packets"))
    run_cases(a, b, "transfer.rc_write")
    assert int(a.read("counters/port_xmit_packets")) - before >= 5 * 256
