# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Port 1 of both adapters is Ethernet: see scripts/vm --model port1=eth."""
import pytest

from support import lab
from support.net import Host, moved, ping


@pytest.fixture(scope="module")
def hosts():
    with Host("left", 1) as left, Host("right", 2) as right:
        # Linux 6.12 sleeps under a spin lock if it opens or closes VXLAN's socket beside any device
        # that offloads VXLAN. This one is open before the interface comes, and until it has gone.
        for host in (left, right) if lab.KERNEL == "debug" else ():
            host.run("ip", "link", "add", "keeper", "up", "type", "vxlan", "id", 1, "dstport", 4789)
        yield left, right


@pytest.fixture(scope="module")
def cable(a, b, hosts):
    with moved(a, hosts[0]) as left, moved(b, hosts[1]) as right:
        for interface in left, right:
            interface.host.run("sysctl", "-w", "net.ipv6.conf.all.keep_addr_on_down=1")
        yield left, right


@pytest.fixture
def link(cable):
    """The two interfaces, with addresses and a carrier. A test undoes what else it changes."""
    for interface in cable:
        interface.number(0)
    for interface in cable:
        interface.await_carrier()
    ping(cable[0], cable[1].ipv4, count=1)
    return cable


@pytest.fixture
def left(link):
    return link[0]


@pytest.fixture
def right(link):
    return link[1]


@pytest.fixture
def four_queues(right):
    """mlx4 allows no more queues than CPUs: see scripts/vm --cpus."""
    with right.changed("-L", "rx 4", f"rx {len(right.queue_counts('rx'))}"):
        right.await_carrier()
        yield
