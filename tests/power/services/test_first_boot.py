# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The package is installed, and the services follow a reset. The tests build on one another."""
from contextlib import suppress
from pathlib import Path

import pytest

from host import CARDS, GUIDS, NAMES, await_interfaces, opensm_of, run, start_opensm, wait_for

# The three ways to write a bond: it names its ports, they name it, and one that outlives a card.
IFUPDOWN = """\
auto ibp1s0 ibp1s0.8123 bond0 ibp1s0.8124 bond1 ibp1s0.8125 ibp2s0.8125 across
iface ibp1s0 inet static
address 198.51.0.1/24
iface ibp1s0.8123 inet static
address 198.51.1.1/24
iface bond0 inet static
address 198.51.2.1/24
bond-slaves ibp1s0d1
bond-mode active-backup
bond-miimon 100
iface ibp1s0.8124 inet manual
bond-master bond1
iface bond1 inet static
address 198.51.3.1/24
bond-slaves none
bond-mode active-backup
bond-miimon 100
iface ibp1s0.8125 inet manual
iface ibp2s0.8125 inet manual
iface across inet static
address 198.51.4.1/24
bond-slaves ibp1s0.8125 ibp2s0.8125
bond-mode active-backup
bond-miimon 100
"""
NETWORKS = {
    "ibp2s0": "Address=198.51.5.1/24 IPoIB=storage",
    "storage": "Address=198.51.6.1/24",
    "ibp2s0d1": "Bond=bond2",
    # networkd cannot start a DHCPv6 client on an IPoIB bond, and then gives the bond no address.
    "bond2": "Address=198.51.7.1/24 IPv6AcceptRA=no",
}
NETDEVS = {
    "storage": "Kind=ipoib [IPoIB] PartitionKey=0x8123",
    "bond2": "Kind=bond [Bond] Mode=active-backup MIIMonitorSec=100ms",
}
PARTITIONS = "Default=0x7fff", "a=0x0123", "b=0x0124", "c=0x0125"


def configure_networkd():
    def write(file, words):
        Path("/etc/systemd/network", f"50-{file}").write_text("\n".join(words.split()) + "\n")

    for name, words in NETWORKS.items():
        write(f"{name}.network", f"[Match] Name={name} [Network] {words}")
    for name, words in NETDEVS.items():
        write(f"{name}.netdev", f"[NetDev] Name={name} {words}")


def configure_opensm():
    wait_for(Path("/sys/class/infiniband", NAMES[1]).exists, "udev to name the devices")
    first, second = (run("ibstat", "-p", name).split() for name in NAMES)
    GUIDS.write_text(f"{first[0]} {second[-1]}")
    Path("/etc/default/opensm").write_text(f"PORTS='{GUIDS.read_text()}'\n")
    # Of two opensms that both try to make this, one fails.
    Path("/var/cache/opensm").mkdir(exist_ok=True)
    Path("/etc/opensm/opensm.conf").write_text("sweep_interval 2\n")
    Path("/etc/opensm/partitions.conf").write_text(
        "".join(f"{partition},ipoib:ALL=full;\n" for partition in PARTITIONS))


def test_install_the_package():
    # The lab supplies the module.
    Path("/etc/dkms/no-autoinstall").touch()
    [package] = Path("build").glob("hermon-dkms_*.deb")
    run("dpkg", "--install", package)
    Path("/etc/network/interfaces.d/ipoib").write_text(IFUPDOWN)
    configure_networkd()
    configure_opensm()
    run("systemctl", "enable", "--now", "systemd-networkd")
    # The devices came before their rules. Nothing but those rules loads IPoIB.
    run("udevadm", "trigger", "--subsystem-match=infiniband")


def test_services_start():
    start_opensm()
    await_interfaces()


def interface_index(adapter):
    with suppress(OSError):
        return Path("/sys/class/net", NAMES[adapter], "ifindex").read_text()


@pytest.mark.parametrize("adapter", [0, 1], ids=["ifupdown", "networkd"])
def test_interfaces_follow_a_reset(adapter):
    index, other = interface_index(adapter), opensm_of(1 - adapter)
    assert index
    run("hca-ctl", "-a", adapter, "fatal")
    wait_for(lambda: interface_index(adapter) not in (None, index), "a new interface")
    await_interfaces()
    assert opensm_of(1 - adapter) == other, "the other card's opensm was restarted"


def test_a_reset_before_the_unit_has_started():
    """As during a boot, when only networking.service has configured the interface."""
    run("systemctl", "stop", f"hermon-ifup@{NAMES[0]}")
    run("ifup", NAMES[0])
    test_interfaces_follow_a_reset(0)


def test_opensm_waits_for_its_adapter():
    def set_auto_recover(value):
        run("devlink", "health", "set", f"pci/{CARDS[0]}", "reporter", "fw", "auto_recover", value)

    other = opensm_of(1)
    set_auto_recover("false")
    run("hca-ctl", "-a", 0, "fatal")
    wait_for(lambda: not opensm_of(0), "opensm to stop")
    run("hermonctl", "take", CARDS[0])
    set_auto_recover("true")
    await_interfaces()
    assert opensm_of(1) == other, "the other card's opensm was restarted"


def test_save_the_cards():
    run("hermonctl", "take", "--persist", "--all")
