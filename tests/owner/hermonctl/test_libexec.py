# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The udev rules and their scripts. ifquery is real; commands that change anything are logged."""
import re
import subprocess

import pytest

from conftest import CHECKOUT, put

MOCKS = r"""
log() { echo "$*" >>"$ROOT/log"; }
ip() { log ip "$@"; }
ifdown() { log ifdown "${@: -1}"; }
ifup() { log ifup "${@: -1}"; mkdir -p "$ROOT/sys/class/net/${@: -1}"; }
ifquery() { command ifquery --interfaces "$ROOT/interfaces" --state-dir "$ROOT/state" "$@"; }
systemctl() {
    case $1 in
    is-active) echo active ;;
    --no-block) log "${@:2}" ;;
    esac
}
"""


@pytest.fixture
def script(tmp_path):
    def run(name, *arguments):
        text = (CHECKOUT / "packaging/libexec" / name).read_text()
        (tmp_path / name).write_text(re.sub(r"/(?=sys/|run/|etc/)", f"{tmp_path}/", text))
        put(tmp_path, mocks=MOCKS)
        put(tmp_path / "state")
        subprocess.run(["bash", tmp_path / name, *arguments], check=True,
                       env={"ROOT": str(tmp_path), "BASH_ENV": str(tmp_path / "mocks")},
                       stdin=subprocess.DEVNULL)
        return (tmp_path / "log").read_text().splitlines()
    return run


@pytest.mark.parametrize("stanzas, existing, commands", [
    ("auto br0\niface br0 inet manual\nbridge_ports eno1 enp1s0 enp1s0d1", ["br0/bridge"],
     ["ip link set enp1s0 up", "ip link set enp1s0 master br0 up"]),
    ("auto br0\niface br0 inet manual\nbridge-ports enp1s0.10\nmtu 9000", ["br0/bridge"],
     ["ip link set enp1s0 mtu 9000", "ip link set enp1s0 up",
      "ip link add link enp1s0 name enp1s0.10 type vlan id 10",
      "ip link set enp1s0.10 master br0 up"]),
    ("auto br0\niface br0 inet manual\nbridge_ports enp1s0", ["br0/bridge", "enp1s0/master"], []),
    ("auto br0\niface br0 inet manual\nbridge_ports enp1s0d1", [], []),
    ("auto br0 vlan7\niface br0 inet manual\nbridge_ports vlan7\n"
     "iface vlan7 inet manual\nvlan-raw-device enp1s0", ["br0/bridge"],
     ["ifup vlan7", "ip link set vlan7 up", "ip link set vlan7 master br0 up"]),
    ("auto bond0 br0\niface bond0 inet manual\nbond-slaves enp1s0\n"
     "iface br0 inet manual\nbridge_ports bond0", ["bond0/bonding", "bond0/master", "br0/bridge"],
     ["ip link set enp1s0 down", "ip link set enp1s0 master bond0"]),
], ids=["bridge", "implied VLAN", "still bridged", "another port", "VLAN", "bond"])
def test_ifupdown_puts_an_ethernet_interface_back(script, tmp_path, stanzas, existing, commands):
    put(tmp_path, interfaces=stanzas)
    put(tmp_path / "sys/class/net/enp1s0", mtu=1500)
    for folder in existing:
        put(tmp_path / "sys/class/net" / folder)
    assert script("ifupdown", "up", "enp1s0") == ["ifup enp1s0", *commands]


@pytest.mark.parametrize("flags, stale", [("0x1002", True), ("0x1003", False)], ids=["down", "up"])
def test_ifupdown_forgets_an_earlier_interface_of_the_name(script, tmp_path, flags, stale):
    put(tmp_path, interfaces="auto ib0\niface ib0 inet manual")
    put(tmp_path / "state", ifstate="ib0=ib0", **{"ifstate.ib0": "ib0"})
    put(tmp_path / "sys/class/net/ib0", flags=flags)
    assert script("ifupdown", "up", "ib0") == ["ifdown ib0"] * stale + ["ifup ib0"]


def test_the_unit_of_an_interface_is_escaped(script):
    assert script("start-ifup", "lan-10g") == [r"start hermon-ifup@lan\x2d10g.service"]


def test_opensm_starts_only_on_infiniband_ports(script, tmp_path):
    put(tmp_path / "etc/default", opensm="PORTS=ALL")
    device = tmp_path / "sys/card/infiniband/ibp1s0"
    for port, layer in (1, "InfiniBand"), (2, "Ethernet"):
        put(device / f"ports/{port}", link_layer=layer)
        put(device / f"ports/{port}/gids", **{"0": f"fe80:0:0:0:0002:c903:00a1:b2c{port}"})
    assert script("opensm", device) == ["restart opensm@0x0002c90300a1b2c1.service"]


@pytest.mark.parametrize("ports, started", [("ALL", False), ("0x0202c90300a1b2c1", True)])
def test_opensm_starts_on_a_virtual_function_only_by_name(script, tmp_path, ports, started):
    put(tmp_path / "etc/default", opensm=f"PORTS={ports}")
    (tmp_path / "log").touch()
    put(tmp_path / "sys/function", device="0x1004")
    device = tmp_path / "sys/function/infiniband/ibp1s0v0"
    put(device / "ports/1", link_layer="InfiniBand")
    put(device / "ports/1/gids", **{"0": "fe80:0:0:0:0202:c903:00a1:b2c1"})
    assert script("opensm", device) == [f"restart opensm@{ports}.service"] * started


def test_udev_accepts_the_rules_and_their_scripts_exist():
    rules = CHECKOUT / "packaging/81-hermon.rules"
    subprocess.run(["udevadm", "verify", rules], check=True)
    for name in re.findall(r"/usr/libexec/hermon/([\w-]+)", rules.read_text()):
        assert (CHECKOUT / "packaging/libexec" / name).stat().st_mode & 0o100
