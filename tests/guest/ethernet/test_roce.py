# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The verbs cases over RoCE."""
import pytest

from support import lab
from support.cases import self_contained
from support.net import interface_name
from support.process import run
from support.rdma import run_cases

pytestmark = [pytest.mark.needs("roce"), pytest.mark.usefixtures("roce")]


@pytest.mark.parametrize("case", self_contained(run(lab.PROGRAMS / "verbs-test", "--list")))
def test_case(a, b, case):
    run_cases(a, b, case)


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
