# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
The far end is virtio-net without offloads, so the kernel checks each of our checksums, and
Soft-RoCE each ICRC.
"""
from contextlib import ExitStack

import pytest

from labkit.testing import eventually
from support.net import Host, Interface, check_both_ways, interface_name, moved
from support.process import Background, ask, run

TCP_PORT = 18515


@pytest.fixture(scope="module")
def hosts():
    with Host("left", 1) as left, Host("right", 2) as right:
        yield left, right


@pytest.fixture
def link(a, hosts):
    run("ip", "link", "set", "virtio", "netns", hosts[1].name)
    with moved(a, hosts[0]) as ours:
        theirs = Interface(hosts[1], "virtio").number(0)
        ours.number(0).await_carrier()
        yield ours, theirs
        assert "InCsumErrors" not in theirs.host.run("nstat", "-a", "-s")
    theirs.set("netns", 1)


def test_tcp(link):
    check_both_ways(*link)
    check_both_ways(*link[::-1])


@pytest.mark.parametrize("kind", ["vlan", "vxlan"])
def test_above(link, kind):
    with ExitStack() as stack:
        ends = []
        for near, far in link, link[::-1]:
            words = (["link", near, "type", "vlan", "id", 5] if kind == "vlan" else
                     ["type", "vxlan", "id", 5, "dev", near, "remote", far.ipv4, "dstport", 4789])
            ends.append(stack.enter_context(near.host.link(kind, *words)).number(1))
        check_both_ways(*ends)
        check_both_ways(*ends[::-1])


@pytest.fixture
def soft_roce(a):
    """Both stay in the first namespace, with link-local addresses, which name their interface."""
    for name in interface_name(a), "virtio":
        run("ip", "link", "set", name, "up")
    run("modprobe", "rdma_rxe")
    run("rdma", "link", "add", "rxe0", "type", "rxe", "netdev", "virtio")
    a.await_state("ACTIVE")
    eventually(lambda: not run("ip", "-6", "-o", "address", "show", "tentative"), "addresses")
    yield
    run("rdma", "link", "delete", "rxe0")


@pytest.mark.needs("roce_v2")
@pytest.mark.parametrize("program", ["ib_send_bw", "ib_write_bw", "ib_read_bw"])
def test_perftest_with_soft_roce(a, soft_roce, program):
    """The card's second GID is the link-local one for v2."""
    options = "-p", TCP_PORT, "-n", 100, "-s", 3000, "-F", "--ipv6"
    with a.adapter.growth() as grown, \
            Background(program, "-d", "rxe0", "-x", 0, *options) as server:
        server.await_listening(TCP_PORT)
        run(program, "-d", a.device, "-x", 1, *options, "127.0.0.1")
        server.finish()
    assert grown["port1.rx_roce"] > 0 == grown["port1.dropped.icrc"]


@pytest.mark.needs("roce_v2")
@pytest.mark.parametrize("we_listen", [True, False], ids=["server", "client"])
def test_rping_with_soft_roce(a, soft_roce, we_listen):
    near, far = ("virtio", interface_name(a)) if we_listen else (interface_name(a), "virtio")
    address = ask("ip", "-6", "address", "show", far)[0]["addr_info"][0]["local"]
    options = "-C", 10, "-S", 3000, "-V", "-v"
    with a.adapter.growth() as grown, \
            Background("rping", "-s", "-a", f"{address}%{far}", *options) as server:
        eventually(lambda: "LISTEN" in run("rdma", "resource", "show", "cm_id"), "a listener")
        assert run("rping", "-c", "-a", f"{address}%{near}", *options).count("ping data") == 10
        server.finish()
    assert grown["port1.rx_roce"] > 0 == grown["port1.dropped.icrc"]
