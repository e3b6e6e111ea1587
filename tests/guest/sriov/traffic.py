# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Checked traffic between two ports, of virtual functions or physical ones.

All interfaces stay in the first namespace: the kernel's NVMe knows no other, and rdma_cm does not
follow an Ethernet interface into one. Routing by source address keeps the traffic off lo.
"""
import os
import socket
import struct
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from labkit.testing import eventually
from support import lab, nvme
from support.net import TIMEOUT, ip, transfer
from support.process import Background, run
from support.rdma import run_cases
from support.sriov import Function, await_active, count_of, interface_of
from support.workers import BLOCK, Writer, lost_writes

SETTINGS = Path("/proc/sys/net/ipv4/conf/all")
NETWORK = "198.51.100"
GROUP = "233.252.0.1", 5000
LARGEST_PACKET = 4096
IP_MULTICAST_ALL = 49


@contextmanager
def routed_by_source():
    (SETTINGS / "accept_local").write_text("1")
    ip("rule add preference 100 lookup local", "rule delete preference 0")
    # libibverbs cannot resolve a link-local GID while its address is tentative.
    for path in Path("/proc/sys/net/ipv6/conf").glob("*/accept_dad"):
        path.write_text("0")
    if not lab.ETHERNET:
        run("modprobe", "ib_ipoib")
    try:
        yield
    finally:
        ip("rule add preference 0 lookup local", "rule delete preference 100",
           "rule flush preference 20", "rule flush preference 10")
        if not lab.ETHERNET:
            run("rmmod", "ib_ipoib")


def prefer_roce_v1(port):
    """What the manual asks of a card with RoCE v2 that calls any card without."""
    lab.mount_configfs()
    device = lab.CONFIGFS / "rdma_cm" / port.device
    device.mkdir()
    (device / "ports" / str(port.number) / "default_roce_mode").write_text("IB/RoCE v1")
    device.rmdir()


def address(interface):
    """Bring it up with its port's address, and with no memory of its neighbours."""
    port = interface.port
    number = 1 + 100 * port.adapter.index + (port.index + 1 if isinstance(port, Function) else 0)
    own = interface.ipv4 = f"{NETWORK}.{number}"
    if lab.ETHERNET and not isinstance(port, Function) and not count_of(port):
        prefer_roce_v1(port)
    ip(f"address replace {own}/24 dev {interface}", f"link set {interface} up",
       f"route replace {NETWORK}.0/24 dev {interface} table {number}",
       f"rule flush to {own} preference 10", f"rule flush from {own} preference 20",
       f"rule add preference 10 to {own} iif {interface} lookup local",
       f"rule add preference 20 from {own} lookup {number}", f"neighbour flush dev {interface}")
    return interface


def await_answer(source, target):
    """The first packets are lost while an interface is still joining its groups."""
    eventually(lambda: not subprocess.run(["ping", "-c1", "-W1", "-I", source.ipv4, target.ipv4],
                                          stdout=subprocess.DEVNULL).returncode,
               f"{target.ipv4} to answer {source.ipv4}")


def linked(*ports):
    """Their interfaces, once the first reaches each of the others."""
    await_active(*ports)
    first, *others = interfaces = [address(interface_of(port)) for port in ports]
    for interface in interfaces:
        interface.await_carrier()
    for other in others:
        await_answer(first, other)
    return interfaces


@contextmanager
def carried(one, other, payload):
    """Each virtual function moves that many bytes by its own DMA, and so does a cable between."""
    def accesses():
        return [sum(port.counters("dma").values()) for port in (one, other)
                if isinstance(port, Function)]

    def cable_bytes():
        return sum(one.adapter.get(f"port{one.number}.{way}_bytes") for way in ("tx", "rx"))

    crosses = one.adapter.index != other.adapter.index
    before, cable = accesses(), crosses and cable_bytes()
    yield
    for earlier, later in zip(before, accesses()):
        assert later - earlier >= payload // LARGEST_PACKET, "the data took another way"
    assert not crosses or cable_bytes() - cable >= payload, "the data did not cross the cable"


def check_verbs(one, other):
    """The last two name each function by its GID."""
    run_cases(one, other, "transfer.both_ways", "cq.every_vector", "transfer.rc_global_route",
              "transfer.ud_global_route")


def check_tcp(source, target, size=2**19):
    with carried(source.port, target.port, size):
        transfer(source, target, target.ipv4, size, origin=source.ipv4)


def check_rping(client, server, count=10, size=16000):
    def listens():
        return f" pid {serving.process.pid} " in run("rdma", "resource", "show", "cm_id", "state",
                                                     "LISTEN")

    options = "-a", server.ipv4, "-C", count, "-S", size, "-V"
    with carried(client.port, server.port, 2 * count * size), \
            Background("rping", "-s", *options) as serving:
        eventually(listens, "rping to listen")
        run("rping", "-c", "-I", client.ipv4, *options, timeout=TIMEOUT)
        serving.finish(TIMEOUT)


def check_nvme(host, target, blocks=32):
    nvme.load_modules()
    disk, writer = nvme.Target(0), Writer()
    controller = disk.connect(target.ipv4, host.ipv4)
    with ExitStack() as stack:
        stack.callback(nvme.disconnect, controller)
        writer.fd = eventually(lambda: nvme.open_disk(controller), "the disk")
        stack.callback(os.close, writer.fd)
        with carried(host.port, target.port, 2 * blocks * BLOCK):
            while writer.done < blocks:
                assert writer.step(), f"block {writer.done} came back changed"
                writer.done += 1
    assert not lost_writes(disk.backing, writer.seed, blocks)


def group_socket(interface):
    """It hears the group only through that interface, and what it sends goes only to the port."""
    made = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    own = socket.inet_aton(interface.ipv4)
    made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.name.encode())
    for option, value in [(IP_MULTICAST_ALL, 0), (socket.IP_MULTICAST_LOOP, 0),
                          (socket.IP_MULTICAST_IF, own),
                          (socket.IP_ADD_MEMBERSHIP, socket.inet_aton(GROUP[0]) + own)]:
        made.setsockopt(socket.IPPROTO_IP, option, value)
    made.bind(GROUP)
    made.setblocking(False)
    return made


def check_multicast(*interfaces):
    """Each hears each of the others. Nothing tells when a join is complete, so all repeat."""
    def all_heard():
        for number, member in enumerate(members):
            member.sendto(struct.pack("B", number), GROUP)
        for number, member in enumerate(members):
            with suppress(BlockingIOError):
                while True:
                    unheard.discard((member.recv(1)[0], number))
        return not unheard

    numbers = range(len(interfaces))
    unheard = {(sender, hearer) for sender in numbers for hearer in numbers if sender != hearer}
    with ExitStack() as stack:
        members = [stack.enter_context(group_socket(interface)) for interface in interfaces]
        with suppress(AssertionError):
            eventually(all_heard, "the group", interval=0.1)
    assert not unheard, f"these senders did not reach these members: {sorted(unheard)}"


def check_everything(one, other):
    """Verbs, IP with multicast, and the connection manager from each side."""
    ends = linked(one, other)
    check_verbs(one, other)
    check_multicast(*ends)
    check_rping(*ends)
    check_rping(*reversed(ends))
