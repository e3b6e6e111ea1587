# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
A host with two cards. Adapter 0 belongs to ifupdown, and adapter 1 to systemd-networkd. Adapter 0
manages the subnet of the first ports, and adapter 1 that of the second.
"""
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from labkit.testing import eventually, expect

CARDS = "0000:01:00.0", "0000:02:00.0"
# As udev names both the RDMA devices and their first interfaces.
NAMES = "ibp1s0", "ibp2s0"
# Each has the address 198.51.N.1, where N is its place here.
INTERFACES = "ibp1s0", "ibp1s0.8123", "bond0", "bond1", "across", "ibp2s0", "storage", "bond2"
# Of the ports that run opensm.
GUIDS = Path("/root/guids")
# Emulated, ifupdown can take a minute over both cards' interfaces.
TIMEOUT = 150

DIAGNOSIS = """
    journalctl --no-pager -n 200 | grep -Ev 'OpenSM|VLAN challenged' | tail -n 80
    systemctl --no-pager list-jobs
    ps -L -o pid,stat,wchan:32,args -C opensm
    grep -h ERR /var/log/opensm.*.log | cut -d ' ' -f 7- | uniq | tail -n 20
    ip -br address
    ip -br link
    grep . /sys/class/infiniband/*/ports/*/state"""


def run(*command: object) -> str:
    return expect(0, *command).stdout


def wait_for(condition: Callable[[], object], what: str) -> None:
    def after_a_pause() -> object:
        """It leaves the emulated CPUs to the services."""
        time.sleep(1)
        return condition()

    try:
        eventually(after_a_pause, what, TIMEOUT)
    except AssertionError:
        subprocess.run(DIAGNOSIS, shell=True)
        raise


def all_is_up() -> bool:
    """IPoIB has a carrier only once opensm has let it join its broadcast group."""
    addresses = run("ip", "-br", "-4", "address")
    return all(re.search(rf"^{re.escape(name)}(@\S+)? +UP +198\.51\.{index}\.1/24", addresses, re.M)
               for index, name in enumerate(INTERFACES)) and \
        len(Path("/sys/class/net/across/bonding/slaves").read_text().split()) == 2


def await_interfaces() -> None:
    wait_for(all_is_up, "every interface to be up")


def drivers() -> list[str]:
    return [Path("/sys/bus/pci/devices", card, "driver").resolve().name for card in CARDS]


def opensm_of(adapter: int) -> int:
    """Its process, or 0."""
    unit = f"opensm@{GUIDS.read_text().split()[adapter]}"
    return int(run("systemctl", "show", "--value", "--property=MainPID", unit))


def start_opensm() -> None:
    """The lab masks it at each boot."""
    Path("/run/systemd/system/opensm.service").unlink()
    run("systemctl", "daemon-reload")
    run("systemctl", "start", "opensm")
