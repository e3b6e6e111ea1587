# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The ports, as the tools of iproute2 show them."""
from support.net import interface_name
from support.process import ask, run
from support.rdma import Port


def netdevs(port):
    return [link.get("netdev") for link in ask("rdma", "link", "show")
            if link["ifname"] == port.device]


def test_rdma_link_names_the_ipoib_interface(a, b, ipoib):
    for adapter in 0, 1:
        names = [interface_name(Port(adapter, number)) for number in (1, 2)]
        assert netdevs(Port(adapter)) == names
    before, name = netdevs(b), interface_name(b)
    run("ip", "link", "add", "link", name, "name", "child", "type", "ipoib", "pkey", "0x8001")
    assert netdevs(b) == before
    run("ip", "link", "set", name, "name", "renamed")
    assert netdevs(b) == ["renamed", before[1]]


def test_devlink_lists_the_ports(b):
    ports = [port for name, port in ask("devlink", "port", "show")["port"].items()
             if name.startswith(f"{b.handle}/")]
    assert [(port["type"], port["ibdev"]) for port in ports] == [("ib", b.device)] * 2
