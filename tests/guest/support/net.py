# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Network interfaces, each in a namespace of its own so that traffic must cross the cable."""
import hashlib
import json
import os
import random
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

from labkit.testing import eventually, expect

from .process import Background, all_answered, run

# IEEE's Ethertype for experiments.
TEST_TYPE = 0x88b5
BROADCAST = "ff:ff:ff:ff:ff:ff"
TIMEOUT = 30


def ip(*commands):
    expect(0, "ip", "-batch", "-", input="\n".join(commands))


class Host:
    """A network namespace. Its number is the last part of each of its addresses."""

    def __init__(self, name, number):
        self.name, self.number = name, number

    def __enter__(self):
        run("ip", "netns", "add", self.name)
        return self

    def __exit__(self, *exception):
        run("ip", "netns", "delete", self.name)

    @contextmanager
    def entered(self):
        """Sockets and processes that are made in the block stay in the namespace."""
        with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{self.name}") as there:
            os.setns(there, os.CLONE_NEWNET)
            try:
                yield
            finally:
                os.setns(home, os.CLONE_NEWNET)

    def run(self, *command):
        with self.entered():
            return run(*command)

    def socket(self, *arguments):
        with self.entered():
            made = socket.socket(*arguments)
        made.settimeout(TIMEOUT)
        return made

    @contextmanager
    def link(self, name, *words):
        """A virtual interface, for the time of the block."""
        self.run("ip", "link", "add", "name", name, *words)
        try:
            yield Interface(self, name)
        finally:
            self.run("ip", "link", "delete", name)


class Home(Host):
    """The first namespace, where the RDMA devices are."""

    def __init__(self, number):
        super().__init__(None, number)

    def entered(self):
        return nullcontext()


class Interface:
    def __init__(self, host, name, port=None):
        self.host, self.name, self.port = host, name, port

    def __str__(self):
        return self.name

    def show(self):
        return json.loads(self.host.run("ip", "-j", "-s", "-s", "link", "show", self))[0]

    def set(self, *words):
        self.host.run("ip", "link", "set", self, *words)

    def ethtool(self, option, *words):
        return self.host.run("ethtool", option, self, *words)

    def ask(self, option, *words):
        return json.loads(self.host.run("ethtool", "--json", option, self, *words))[0]

    @contextmanager
    def changed(self, option, words, back):
        """Both are words for ethtool's option."""
        self.ethtool(option, *words.split())
        try:
            yield
        finally:
            self.ethtool(option, *back.split())

    @property
    def mac(self):
        return self.show()["address"]

    @property
    def has_carrier(self):
        return "LOWER_UP" in self.show()["flags"]

    @property
    def carrier_changes(self):
        return self.show()["stats64"]["tx"]["carrier_changes"]

    def await_carrier(self, wanted=True):
        eventually(lambda: self.has_carrier == wanted, f"the carrier of {self} to be {wanted}")

    def number(self, network):
        """Give it an address of each family in that network, and bring it up."""
        self.ipv4 = f"192.0.2.{16 * network + self.host.number}"
        self.ipv6 = f"2001:db8:{network}::{self.host.number}"
        self.host.run("ip", "address", "replace", f"{self.ipv4}/28", "dev", self)
        self.host.run("ip", "address", "replace", f"{self.ipv6}/64", "dev", self, "nodad")
        self.set("up")
        return self

    def frames(self):
        """A socket for frames of TEST_TYPE."""
        made = self.host.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        made.bind((self.name, TEST_TYPE))
        return made

    def queue_counts(self, direction, counter="packets"):
        """One count for each queue. Both drivers name these counters alike."""
        pairs = (line.strip().split(": ") for line in self.ethtool("-S").splitlines()[1:])
        return [int(value) for name, value in pairs
                if name.removeprefix(direction).removesuffix(f"_{counter}").isdigit()]


def interface_name(port):
    [name] = eventually(lambda: [path.parent.name for path in port.pci.glob("net/*/dev_port")
                                 if int(path.read_text()) == port.number - 1], "an interface")
    return name


@contextmanager
def moved(port, host):
    """The port's interface, in the host's namespace for the time of the block."""
    name = interface_name(port)
    run("ip", "link", "set", name, "netns", host.name)
    try:
        yield Interface(host, name, port)
    finally:
        host.run("ip", "link", "set", name, "netns", 1)


def mac_bytes(mac):
    return bytes.fromhex(mac.replace(":", ""))


def frame(destination, payload, tag=None, source="02:00:00:00:00:01"):
    tag_bytes = b"" if tag is None else struct.pack("!HH", 0x8100, tag)
    return mac_bytes(destination) + mac_bytes(source) + tag_bytes + \
        struct.pack("!H", TEST_TYPE) + payload.ljust(46, b".")


def arrives(sender, receiver, destination, tag=None):
    """Whether such a frame gets through: a broadcast that follows it always does."""
    probe, marker = os.urandom(16), os.urandom(16)
    with sender.frames() as out, receiver.frames() as into:
        out.send(frame(destination, probe, tag))
        out.send(frame(BROADCAST, marker))
        seen = b""
        while marker not in seen:
            seen += into.recv(2048)
    return probe in seen


def ping(source, address, *options, count=3):
    output = source.host.run("ping", "-c", count, "-i", 0.02, "-w", TIMEOUT, *options, address)
    assert all_answered(output, count), output


def transfer(source, target, address, size=2**20, origin=None):
    """Send data over TCP, and check what arrives. origin is an address to send from."""
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    data = random.randbytes(size)
    with target.host.socket(family) as listener, source.host.socket(family) as client, \
            ThreadPoolExecutor() as pool:
        listener.bind((address, 0))
        listener.listen()
        if origin:
            client.bind((origin, 0))
        client.connect(listener.getsockname())
        server = listener.accept()[0]
        server.settimeout(TIMEOUT)
        with server, server.makefile("rb") as stream:
            received = pool.submit(stream.read, size)
            client.sendall(data)
            assert hashlib.md5(received.result()).digest() == hashlib.md5(data).digest()


def check_both_ways(one, other):
    transfer(one, other, other.ipv4)
    transfer(other, one, one.ipv6)


def iperf3(source, target):
    with target.host.entered():
        server = Background("iperf3", "--server", "--one-off", "--forceflush")
    with server:
        server.await_line("Server listening")
        report = json.loads(source.host.run("iperf3", "--json", "-n", "4M", "-c", target.ipv4))
        server.finish()
    assert report["end"]["sum_received"]["bytes"] >= 2**20


def check_programs_too(one, other):
    check_both_ways(one, other)
    iperf3(one, other)
