# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An Ethernet port, with RoCE or without, must not keep a consumer from the card's other port."""
import pytest

import storage
from consumers import Connected, Datagram, Rds, Rping, Stored, agents_on, restart_sm
from support import lab
from support.process import run

pytestmark = [pytest.mark.slow, pytest.mark.hermon, pytest.mark.infiniband]


def become(nodes, command, port):
    """Both cards change between an unload and a load of their drivers."""
    run("lab-sm", "stop")
    for node in nodes:
        node.run(f"ip link set ib0 down; lab-driver unload; hca-ctl {command}")
    for node in nodes:
        node.run("lab-driver load")
        node.port = port
    restart_sm()
    for node in nodes:
        node.start_ip()
    nodes[0].wait_for(f"ping -c 1 -W 1 {nodes[1].address}")


@pytest.fixture(scope="module")
def cards_restored(nodes):
    yield
    become(nodes, f"card {lab.CARD}", 1)
    run("lab-sm", "restart")


@pytest.fixture(scope="module", params=[(2, 1), (1, 1), (1, 0)],
                ids=lambda pair: "port{}=eth-roce={}".format(*pair))
def ethernet_port(request, nodes, cards_restored):
    port, roce = request.param
    become(nodes, f"card {lab.CARD}; hca-ctl set port{port} eth; hca-ctl set roce {roce}", 3 - port)
    for node in nodes:
        assert node.run(f"cat /sys/class/infiniband/*/ports/{port}/link_layer") == "Ethernet\n"
    with agents_on(nodes):
        yield port


def check(consumer):
    with consumer:
        consumer.start()
        consumer.check()


@pytest.mark.parametrize("kind", [Datagram, Connected, Rds, Rping])
def test_network(ethernet_port, nodes, kind):
    check(kind(*nodes))


@pytest.mark.parametrize("kind", [storage.Nfs, storage.Nvme, storage.Iser])
def test_storage(ethernet_port, nodes, kind):
    check(Stored(kind(*nodes)))


def test_srp(ethernet_port, nodes):
    """ib_srpt listens for InfiniBand's own login only on a device whose port 1 is InfiniBand."""
    kind = storage.SrpByAddress if ethernet_port == 1 else storage.Srp
    check(Stored(kind(*nodes)))
