# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""As test_sweeps.py, with port 2 as Ethernet: its interface is opened, changed and closed."""
import subprocess

import pytest

import card
from support.net import interface_name
from support.process import run
from support.rdma import Port
from sweeps import EVERY_KIND, Recoveries, holdings, prober, returns_to, sweep, sweep_ends

pytestmark = [pytest.mark.hermon, pytest.mark.timeout(3600)]

STEPS = [
    "ip link set {} up", "ip link set {} mtu 4000", "ip link set {} address 02:00:00:00:00:42",
    "bridge fdb replace 02:00:00:00:00:43 dev {}", "ip link set {} promisc on",
    "ethtool -N {} flow-type udp4 dst-port 7 action 0 loc 1",
]
UNDO = ["ip link set {} down promisc off mtu 1500", "ethtool -N {} delete 1"]


@pytest.fixture
def ethernet_port(b, fault):
    b.adapter.control("set", "port2", "eth")
    yield Port(b.adapter.index, 2)
    if card.is_bound(b):
        card.unbind(b)
    b.adapter.control("set", "port2", "ib")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["command"])
def test_probe(b, ethernet_port, kernel_log, fault, report_points):
    """Only the commands of which an Ethernet port changes the number."""
    with b.adapter.growth() as grown:
        card.bind(b)
    card.unbind(b)
    names = [f"commands.{name}" for name in ("QUERY_PORT", "SET_PORT", "SW2HW_MPT", "CONFIG_DEV")]
    attempt = prober(b, kernel_log, fault)
    report_points(sum(sweep(fault, attempt)
                      for _ in fault.targets({name: grown.get(name) for name in names})), least=5)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["memory"])
def test_probe_allocations(b, ethernet_port, kernel_log, fault, report_points):
    """Only the call stacks that a probe of two InfiniBand ports lacks."""
    attempt = prober(b, kernel_log, fault)
    stacks = []
    for port2 in "ib", "eth":
        b.adapter.control("set", "port2", port2)
        card.bind(b)
        stacks.append(fault.requests())
        card.unbind(b)
    added = {stack: count for stack, count in stacks[1].items() if stack not in stacks[0]}
    report_points(sweep_ends(fault, attempt, added), least=5)


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_interface(b, ethernet_port, kernel_log, fault, kind, report_points):
    def succeed(steps):
        return [subprocess.run(step.format(name).split()).returncode == 0 for step in steps]

    def attempt():
        succeeded = succeed(STEPS)
        succeed(UNDO)
        struck = fault.has_struck()
        assert struck or all(succeeded)
        if recoveries.happened():
            shrink()
        succeed(UNDO)
        returns_to(b, before)
        return struck

    def shrink():
        run("ethtool", "-L", name, "rx", 1, "tx", 1)
        run("ethtool", "-G", name, "rx", 128, "tx", 128)

    card.bind(b)
    name, recoveries = interface_name(ethernet_port), Recoveries(b, kernel_log, fault)
    shrink()
    before, earlier = holdings(b), fault.requests()
    assert all(succeed(STEPS + UNDO))
    returns_to(b, before)
    report_points(sweep_ends(fault, attempt, fault.requests() - earlier))
