# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Variants of a card, each put in place between an unload and a load of the driver."""
import errno

import pytest

from support import lab
from support.process import ask, run
from support.rdma import Port, check_traffic, run_cases, run_kernel_case

MANAGEMENT = [f"management.{case}" for case in (
    "lid_change", "client_reregister", "pkey_change", "guid_change", "sl_to_vl_change")]


def become(settings):
    lab.unload_driver()
    for port in Port(0), Port(1):
        port.adapter.control("card", lab.CARD)
        for name, value in {"mcg-collide": 0, **settings}.items():
            port.adapter.control("set", name, value)
    lab.load_driver()
    run("lab-sm", "start")


@pytest.fixture(scope="module")
def variant():
    yield become
    become({})


def test_traffic_on_port_2(second_ports):
    a, b = second_ports
    with a.adapter.growth() as grown:
        run_cases(a, b, "transfer.rc_write", "transfer.ud_global_route", "state.query",
                  "multicast.members_come_and_go")
        run_kernel_case(a, b, "ud")
    assert grown["port2.tx_packets"] > 1000 > grown["port1.tx_packets"]


def test_one_port(a, b, variant):
    variant({"ports": 1})
    assert b.devinfo()["phys_port_cnt"] == "1"
    check_traffic(a, b)


def test_plain_firmware(a, b, variant):
    """32-byte entries, no BlueFlame, no management event, and a hash that always collides."""
    variant({"cqe64": 0, "eqe64": 0, "software-cq-init": 0, "blueflame": 0,
             "port-management-event": 0, "mcg-collide": 1})
    with a.adapter.growth() as grown:
        run_cases(a, b, "cq.resize", "transfer.rc_inline_write", "multicast.colliding_groups")
    assert grown["blueflame.writes"] == 0
    run_kernel_case(a, b, "purge_on_destroy")
    with lab.opensm_paused():
        run_cases(a, b, *MANAGEMENT)
        if lab.DRIVER == "hermon":
            run_cases(a, b, "management.prefix_change")


def test_port_1_is_ethernet(variant):
    variant({"port1": "eth"})
    a, b = Port(0, 2), Port(1, 2)
    assert "State: Active" in run("ibstat", b.device, 2)
    with a.adapter.growth() as grown:
        check_traffic(a, b)
    assert grown["port2.tx_packets"] > 0 == grown["port1.tx_packets"]


def unreadable_files(port):
    """By name, with the error. A table's unused entries fail under any port."""
    errors = {}
    for path in port.path.rglob("*"):
        try:
            if path.is_file():
                path.read_text()
        except OSError as error:
            errors[str(path.relative_to(port.path))] = errno.errorcode[error.errno]
    return errors


@pytest.mark.hermon
def test_a_port_without_roce_spoils_nothing(a, b, variant):
    """Programs and kernel consumers walk all ports, and many give up at the first error."""
    variant({"port2": "eth", "roce-v2": 0, "roce": 0})
    declined = Port(1, 2)
    assert not unreadable_files(declined).items() - unreadable_files(b).items()
    assert {path.read_text() for path in (declined.path / "counters").iterdir()} == {"0\n"}
    assert int(declined.read("gids/0").replace(":", ""), 16)

    assert declined.devinfo()["state"] == "PORT_DOWN (1)"
    assert run("ibv_devinfo", "-v", "-d", b.device).count("phys_state") == 2
    assert run("ibstat", b.device).count("Physical state") == 2
    for words in ["link", "show"], ["statistic", "show"]:
        links = ask("rdma", *words)
        assert [link["port"] for link in links if link["ifname"] == b.device] == [1, 2]
    assert [port["type"] for name, port in ask("devlink", "port", "show")["port"].items()
            if name.startswith(b.handle)] == ["ib", "eth"]
    run("modprobe", "ib_ipoib")
    try:
        assert sorted(int(path.read_text()) for path in b.pci.glob("net/*/type")) == [1, 32]
    finally:
        run("rmmod", "ib_ipoib")
    check_traffic(a, b)
