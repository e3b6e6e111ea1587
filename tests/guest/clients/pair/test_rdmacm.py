# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""librdmacm's example programs."""
import re

import pytest

from nodes import over_verbs
from labkit.testing import eventually
from support.model import Adapter
from support.process import run

STALE_CONNECTION = "RDMA_CM_EVENT_REJECTED, error 10"


def exchange(client, server, serve, connect):
    with server.background(serve) as job:
        server.await_rdma_listener()
        return client.run(connect), job.finish()


@pytest.mark.smoke
def test_rping(both_ways):
    client, server = both_ways
    options = f"-a {server.address} -C 20 -S 4000 -V -v"
    with over_verbs(2 * 20 * 4000):
        outputs = exchange(client, server, f"rping -s {options}", f"rping -c {options}")
    assert [output.count("ping data: rdma-ping-") for output in outputs] == [20, 20]


@pytest.mark.parametrize("program", ["ucmatose", "udaddy"])
def test_several_connections(client, server, program):
    options = "-c 4 -C 10 -S 1000"
    with over_verbs(2 * 4 * 10 * 1000):
        outputs = exchange(client, server, f"{program} {options} -b {server.address}",
                           f"{program} {options} -s {server.address}")
    for output in outputs:
        assert "data transfers complete" in output and "return status 0" in output


def test_mckey(client, server):
    options = "-m 233.252.0.1 -C 10 -S 1000"
    with server.background(f"mckey {options} -b {server.address}") as job, over_verbs(10 * 1000):
        job.await_output("joined dgid")
        outputs = client.run(f"mckey {options} -b {client.address} -s"), job.finish()
    for output in outputs:
        assert "data transfers complete" in output and "return status 0" in output


def test_cmtime(client, server):
    connections, mad_bytes = 20, 256
    with server.background(f"cmtime -c {connections} -b {server.address}"):
        server.await_rdma_listener()
        with over_verbs(connections * 3 * mad_bytes):
            output = client.run(f"cmtime -c {connections} -s {server.address}")
    assert re.search(r"^full connect +\d", output, re.MULTILINE), output


def restart(node, peer):
    """As after a power cut: whatever the node says while going down is lost."""
    # IPoIB warns if it loses its device while it is handling the loss of the link.
    node.run("ip link set ib0 down")
    with Adapter(0).cable_cut(1):
        node.run("killall -q -KILL rping || true; lab-driver unload; lab-driver load")
    run("lab-sm", "restart")
    node.start_ip()
    for near, far in (peer, node), (node, peer):
        near.wait_for(f"ping -c 1 -W 1 {far.address}")


@pytest.mark.slow
@pytest.mark.infiniband
@pytest.mark.timeout(600)
def test_a_restarted_peer_is_stale_and_then_connects(nodes):
    """After two restarts alike, the driver hands out the same QP number both times."""
    server, client = nodes
    rping = f"rping -c -a {server.address} -V -v"
    # Earlier tests may leave RDS reconnecting, and its QP could take that number.
    for node in nodes:
        node.run("modprobe -r rds_rdma")
    restart(client, server)
    with server.background(f"rping -s -P -a {server.address}"):
        server.await_rdma_listener()
        with client.background(rping) as first:
            first.await_output("ping data")
            client.run(f"kill -STOP {first.pid}")
            restart(client, server)

        assert STALE_CONNECTION in client.attempt(f"{rping} -C 10")[1]
        with over_verbs(10 * 64):
            eventually(lambda: client.attempt(f"{rping} -C 10")[1].count("ping data") == 10,
                       "a new connection")
