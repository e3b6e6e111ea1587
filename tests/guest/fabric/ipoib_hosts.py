# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Four hosts: each is a network namespace with the IPoIB interface of one adapter."""
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from labkit.testing import eventually
from subnet import PORTS
from support import lab
from support.ipoib import offloaded
from support.net import Host, Interface, interface_name
from support.process import run

HOSTS = 4
MTUS = {"datagram": 2044, "connected": 65520}
OFFLOAD = pytest.param("offload", marks=pytest.mark.hermon)


def adopt(host, port, mode):
    """Move the port's interface to the host, and configure it."""
    name = interface_name(port)
    (port.pci / "net" / name / "mode").write_text(f"{mode}\n")
    run("ip", "link", "set", name, "mtu", MTUS[mode], "netns", host.name)
    return Interface(host, name, port).number(0)


def disconnect(interfaces):
    """Under mlx4, ib_ipoib can free an interface's CQs while its connections still use them."""
    for interface in interfaces:
        interface.set("down")
    eventually(lambda: not any((qp["type"], qp.get("comm")) == ("RC", "ib_ipoib")
                               for port in PORTS[:HOSTS] for qp in port.resources("qp")),
               "IPoIB's connections to go")


@contextmanager
def ipoib_hosts(mode="datagram"):
    """Gives the interfaces, once each has joined the broadcast group.

    With "offload", all hosts but the last have hermon's data path.
    """
    with ExitStack() as stack:
        if mode == "offload":
            stack.enter_context(offloaded(*PORTS[:HOSTS - 1]))
            mode = "datagram"
        hosts = [stack.enter_context(Host(f"host{index}", index + 1)) for index in range(HOSTS)]
        run("modprobe", "ib_ipoib")
        stack.callback(run, "rmmod", "ib_ipoib")
        interfaces = [adopt(host, port, mode) for host, port in zip(hosts, PORTS)]
        if lab.DRIVER == "mlx4":
            stack.callback(disconnect, interfaces)
        for interface in interfaces:
            interface.await_carrier()
        yield interfaces


def await_answer(source, target):
    """A group's first packets are lost while the manager still writes the switch's table."""
    def answered():
        with source.host.entered():
            return not subprocess.run(["ping", "-c", "1", "-W", "1", target.ipv4],
                                      stdout=subprocess.DEVNULL).returncode

    eventually(answered, f"{target.ipv4} to answer {source.ipv4}")
