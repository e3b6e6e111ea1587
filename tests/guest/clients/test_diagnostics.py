# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""opensm and infiniband-diags: what a asks over the cable must be what b knows of itself."""
import re
import subprocess

import pytest

from labkit.testing import eventually
from support.process import Background, fields, run
from support.rdma import check_traffic

pytestmark = pytest.mark.infiniband


def node_guid(port):
    return int((port.device_path / "node_guid").read_text().replace(":", ""), 16)


def port_guid(port):
    return int(port.read("gids/0").replace(":", "")[16:], 16)


def record(text):
    """saquery writes "name....value"."""
    return dict(re.findall(r"^\s*(\w[\w ]*?)\.{2,}(.*)$", text, re.MULTILINE))


def test_ibnetdiscover(a, b):
    with b.adapter.growth() as grown:
        topology = a.diagnose("ibnetdiscover")
    links = re.findall(r'^\[1\]\((\w+)\)\s+"H-(\w+)"\[1\].*# lid (\d+) ', topology, re.MULTILINE)
    assert {(int(port, 16), int(peer, 16), int(lid)) for port, peer, lid in links} == {
        (port_guid(a), node_guid(b), a.lid), (port_guid(b), node_guid(a), b.lid)}
    assert grown["port1.tx_packets"] > 0


def test_smpquery(a, b):
    with b.adapter.growth() as grown:
        node = fields(a.diagnose("smpquery", "nodeinfo", b.lid))
        port = fields(a.diagnose("smpquery", "--Direct", "portinfo", "0,1", 1))
    assert (int(node["Guid"], 16), int(node["PortGuid"], 16)) == (node_guid(b), port_guid(b))
    assert (int(port["Lid"]), int(port["SMLid"]), port["LinkState"]) == (b.lid, a.lid, "Active")
    assert grown["port1.tx_packets"] >= 2


def test_perfquery(a, b):
    before = b.adapter.counters()["port1.tx_packets"]
    sent = int(fields(a.diagnose("perfquery", b.lid, 1))["PortXmitPkts"])
    assert 0 < sent < b.adapter.counters()["port1.tx_packets"]
    check_traffic(a, b)
    grown = int(fields(a.diagnose("perfquery", b.lid, 1))["PortXmitPkts"]) - sent
    assert 2 < grown <= b.adapter.counters()["port1.tx_packets"] - before


def test_ibping(a, b):
    def ping():
        return subprocess.run(["ibping", "-C", a.device, "-P", "1", "-c", "5", "-f", str(b.lid)],
                              capture_output=True, text=True).stdout

    with Background("ibping", "-C", b.device, "-P", 1, "--Server"), b.adapter.growth() as grown:
        eventually(lambda: "5 packets transmitted, 5 received" in ping(), "five answers")
    assert grown["port1.tx_packets"] >= 5


def test_saquery(a, b):
    with b.adapter.growth() as grown:
        node = record(b.diagnose("saquery", "NR", a.lid))
        path = record(b.diagnose("saquery", "--src-to-dst", f"{b.lid}:{a.lid}"))
    assert int(node["node_guid"], 16) == node_guid(a)
    assert (int(path["slid"]), int(path["dlid"])) == (b.lid, a.lid)
    assert grown["port1.rx_packets"] >= 2


def assign_lids(a, b, lids):
    """opensm takes them from its cache, which it reads only when it starts."""
    run("lab-sm", "stop")
    with open("/run/opensm.1/guid2lid", "w") as cache:
        for port, lid in zip((a, b), lids):
            print(f"{port_guid(port):#018x} {lid:#06x} {lid:#06x}\n", file=cache)
    run("lab-sm", "start", "--honor_guid2lid")
    eventually(lambda: (a.lid, b.lid) == lids, f"the LIDs {lids}")
    eventually(lambda: int(b.read("sm_lid"), 16) == a.lid, "the manager's new LID")


def test_a_restart_of_opensm_with_new_lids_is_followed(a, b):
    old = a.lid, b.lid
    for lids in (0x123, 0x456), old:
        assign_lids(a, b, lids)
        check_traffic(a, b)
        assert int(record(b.diagnose("saquery", "NR", lids[1]))["node_guid"], 16) == node_guid(b)
