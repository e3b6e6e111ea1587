# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""hermonctl status, selftest and report for cards with Ethernet ports, on the mock machine."""
import json
import re
import shutil

import pytest

from conftest import A, Port, put, status
from hermonctl import system

NO_CARRIER = {"flags": "0x1003", "carrier": 0, "speed": -1}
CARRIER = {"flags": "0x1003", "carrier": 1, "speed": 40000}


def row(machine, number):
    return re.search(rf"(?m)^  port {number} +(.*)", machine("status", A))[1]


@pytest.fixture
def mixed(machine):
    machine.fit(A, Port(), Port(stored="eth"))
    return machine


@pytest.fixture
def ethernet_only(machine):
    machine.roce = False
    put(machine.path(A), device="0x6750")
    machine.fit(A, Port("eth"), Port("eth"))
    machine("take", A)
    return machine


@pytest.mark.parametrize("command", ["take", "release"])
@pytest.mark.parametrize("speed, shown", [(40000, ", 40 Gb/s"), (100, ", 0.1 Gb/s"), (-1, "")])
def test_a_port_with_a_link(mixed, command, speed, shown):
    mixed(command, A)
    put(mixed.interface(A, 2), **CARRIER | {"speed": speed})
    put(mixed.path(A) / "net/ibp1s0", type=32, dev_port=0, **CARRIER)
    assert row(mixed, 1) == "ACTIVE, 56 Gb/sec (4X FDR), LID 26"
    assert row(mixed, 2) == f"ACTIVE, Ethernet, enp1s0d1{shown}"
    assert [(port["type"], port["interface"], port["carrier"], port["speed"], port["why"])
            for port in status(mixed)["ports"]] == [
        ("ib", None, None, None, None), ("eth", "enp1s0d1", True, speed if shown else None, None)]


@pytest.mark.parametrize("files, far_end, uid, why", [
    ({}, "eth", 0, "not up, so the link is off; run `ip link set enp1s0d1 up`"),
    (NO_CARRIER, "none", 0, "no carrier; nothing answers: check the cable"),
    (NO_CARRIER, "eth", 0, "no carrier; the far end runs Ethernet too"),
    (NO_CARRIER, "ib", 1000, "no carrier; check the cable, and that the far port is up and in Eth"),
    ({}, "ib", 0, "the far end runs InfiniBand"),
])
def test_why_there_is_no_link(mixed, files, far_end, uid, why):
    mixed("take", A)
    put(mixed.interface(A, 2), **files)
    mixed.ports[A][2].far_end, mixed.uid = far_end, uid
    assert re.match(f"DOWN, Ethernet, enp1s0d1: .*{re.escape(why)}", row(mixed, 2))


@pytest.mark.parametrize("number, far_end", [(1, "eth"), (2, "ib")])
@pytest.mark.parametrize("persist", [[], ["--persist"]])
def test_the_command_for_the_other_protocol_works(mixed, number, far_end, persist):
    mixed("take", *persist, A)
    mixed.ports[A][number].far_end = far_end
    put(mixed.port(A, 1), state="1: DOWN", phys_state="2: Polling")
    if number == 2:
        put(mixed.interface(A, 2), **NO_CARRIER)
    mixed(*re.search("`hermonctl (.*)`", row(mixed, number))[1].split())
    assert mixed.types(A) == [far_end] * 2
    assert system.SAVED.exists() == bool(persist) and status(mixed)["notes"] == []


def test_that_command_does_not_cut_the_other_port_unasked(mixed):
    mixed("take", A)
    mixed.ports[A][1].far_end = "eth"
    put(mixed.port(A, 1), state="1: DOWN", phys_state="2: Polling")
    put(mixed.interface(A, 2), **CARRIER)
    assert row(mixed, 1).endswith(f"`hermonctl port {A} 1 eth`")


def test_a_port_without_an_interface(mixed):
    shutil.rmtree(mixed.interface(A, 2))
    assert "in another network namespace" in row(mixed, 2)
    system.MLX4_EN.rmdir()
    assert "modprobe mlx4_en" in row(mixed, 2)
    mixed("take", A)
    shutil.rmtree(mixed.path(A) / "net")
    assert row(mixed, 2) == "DOWN, Ethernet: it has no interface; see dmesg"


def test_a_card_without_rdma_is_healthy(ethernet_only):
    put(ethernet_only.interface(A, 1), **CARRIER)
    shown = status(ethernet_only)
    assert (shown["device"], shown["notes"]) == (None, [])
    assert (shown["firmware"], shown["board_id"]) == ("2.9.1000", "MT_0F60110010")
    assert [port["state"] for port in shown["ports"]] == ["ACTIVE", "DOWN"]
    assert not [command for command in ethernet_only.commands if "recover" in command]


def test_a_failed_card_without_rdma_is_restarted(ethernet_only):
    ethernet_only.health, ethernet_only.recovers = "error", False
    put(ethernet_only.interface(A, 1), **NO_CARRIER)
    assert row(ethernet_only, 1).endswith("the adapter does not answer")
    assert "does not start: it is still in error" in ethernet_only("take", A, status=1)
    ethernet_only.recovers = True
    ethernet_only("take", A)
    assert ethernet_only.health == "healthy"


def test_selftest_checks_the_links(ethernet_only):
    ethernet_only.answers["selftest"] = {"commands": "passed"}
    put(ethernet_only.interface(A, 1), **CARRIER)
    text = ethernet_only("selftest")
    assert re.search("link_1 +passed\n +link_2 +inconclusive: the interface is not up", text)
    assert "2 passed, 0 failed, 1 inconclusive" in text


def test_report(mixed):
    mixed.interface(A, 2).rename(mixed.path(A) / "net/enx0002c9a1b2c3")
    mixed.log("mlx4_en: enx0002c9a1b2c3: Link Down")
    text = mixed("report", "-o", "-", A)
    assert "mlx4_en: enx<masked>: Link Down" in text and "a1b2c3" not in text
    mixed("take", A)
    report = json.loads(mixed("report", "-o", "-", A))
    assert report["format"] == 1 and len(report["cards"][0]["capabilities"]) == 4
    port = report["cards"][0]["ports"][1]
    assert (port["type"], port["protocols"], port["far_end"]) == ("eth", ["ib", "eth"], "none")
