# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The connection manager with each version of RoCE, each family of address, and a VLAN."""
import pytest

from nodes import INTERFACE, over_verbs

pytestmark = pytest.mark.ethernet

ADDRESSES = {"ipv4": "203.0.113.{}", "ipv6": "2001:db8::{}"}
MODE = "/sys/kernel/config/rdma_cm/{}/ports/1/default_roce_mode"


@pytest.fixture(params=["IB/RoCE v1", pytest.param("RoCE v2", marks=pytest.mark.needs("roce_v2"))])
def version(request, nodes):
    for node in nodes:
        node.run(f"""modprobe configfs
            mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
            mkdir /sys/kernel/config/rdma_cm/{node.device}
            echo {request.param} >{MODE.format(node.device)}""")
    yield
    for node in nodes:
        node.run(f"rmdir /sys/kernel/config/rdma_cm/{node.device}")


@pytest.fixture(params=[INTERFACE, f"{INTERFACE}.9"])
def interface(request, nodes):
    name = request.param
    for node in nodes:
        if name != INTERFACE:
            node.run(f"ip link add {name} link {INTERFACE} up type vlan id 9")
        node.run(f"""ip address add 203.0.113.{node.number}/24 dev {name}
                     ip address add 2001:db8::{node.number}/64 dev {name} nodad""")
    yield
    for node in nodes:
        node.run(f"ip link delete {name}" if name != INTERFACE else
                 f"""ip address delete 203.0.113.{node.number}/24 dev {name}
                     ip address delete 2001:db8::{node.number}/64 dev {name}""")


@pytest.mark.parametrize("family", ADDRESSES)
def test_rping(version, interface, family, client, server):
    address = ADDRESSES[family].format(server.number)
    options = f"-a {address} -C 10 -S 4000 -V -v"
    client.wait_for(f"ping -c 1 -W 1 {address}")
    with server.background(f"rping -s {options}") as job, over_verbs(2 * 10 * 4000):
        server.await_rdma_listener()
        assert client.run(f"rping -c {options}").count("ping data") == 10
        job.finish()
