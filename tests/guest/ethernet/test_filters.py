# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Which frames the card lets in. Both drivers change the filters some time after the request."""
import socket
from contextlib import contextmanager

import pytest

from labkit.testing import eventually, expect
from support.net import arrives, ping

STRANGER, GROUP = "02:00:00:00:00:99", "03:00:00:00:00:99"


def await_arrival(left, right, destination, wanted, tag=None):
    eventually(lambda: arrives(left, right, destination, tag) == wanted,
               f"frames for {destination} {'to arrive' if wanted else 'to be kept out'}")


@contextmanager
def holding(interface, *addresses):
    def each(verb):
        script = "".join(f"fdb {verb} {address} dev {interface}\n" for address in addresses)
        with interface.host.entered():
            expect(0, "bridge", "-batch", "-", input=script)

    each("add")
    try:
        yield
    finally:
        each("del")


@pytest.mark.parametrize("address", [STRANGER, GROUP])
def test_listed_address(left, right, address):
    await_arrival(left, right, address, False)
    with holding(right, address):
        await_arrival(left, right, address, True)
    await_arrival(left, right, address, False)


@pytest.mark.parametrize("first, count", [("02", 140), ("03", 530)])
def test_more_addresses_than_the_card_holds(left, right, first, count):
    addresses = [f"{first}:00:00:01:{number.to_bytes(2).hex(':')}" for number in range(count)]
    with holding(right, *addresses):
        for address in addresses[0], addresses[-1]:
            await_arrival(left, right, address, True)
    await_arrival(left, right, addresses[0], False)


@pytest.mark.parametrize("mode, unicast", [("promisc", True), ("allmulticast", False)])
def test_mode(left, right, mode, unicast):
    right.set(mode, "on")
    try:
        await_arrival(left, right, GROUP, True)
        await_arrival(left, right, STRANGER, unicast)
    finally:
        right.set(mode, "off")
    await_arrival(left, right, GROUP, False)
    await_arrival(left, right, STRANGER, False)


def test_new_address(left, right):
    old = right.mac
    right.set("address", STRANGER)
    try:
        await_arrival(left, right, STRANGER, True)
        await_arrival(left, right, old, False)
    finally:
        right.set("address", old)


def test_vlan_filter(left, right):
    with right.host.link("vlan", "link", right, "type", "vlan", "id", 33):
        with right.port.adapter.growth() as grown:
            assert not arrives(left, right, right.mac, tag=34)
        assert grown["port1.dropped.vlan"] == 1


# mlx4 leaves its filter in force.
@pytest.mark.hermon
def test_promiscuous_mode_shows_every_vlan(left, right):
    right.set("promisc", "on")
    try:
        await_arrival(left, right, right.mac, True, tag=34)
    finally:
        right.set("promisc", "off")


@contextmanager
def rule(interface, words):
    with interface.changed("-N", f"flow-type {words} loc 5", "delete 5"):
        yield


def exchange(left, right, port):
    """Returns the datagrams that arrive of one to that port, and a later one to the next."""
    with right.host.socket(socket.AF_INET, socket.SOCK_DGRAM) as first, \
            right.host.socket(socket.AF_INET, socket.SOCK_DGRAM) as later, \
            left.host.socket(socket.AF_INET, socket.SOCK_DGRAM) as out:
        for into, number in (first, port), (later, port + 1):
            into.bind((right.ipv4, number))
            for _ in range(20):
                out.sendto(b"rule", (right.ipv4, number))
        for _ in range(20):
            later.recv(16)
        first.settimeout(0)
        try:
            return first.recv(16)
        except BlockingIOError:
            return None


@pytest.mark.needs("managed_steering")
@pytest.mark.parametrize("queue", [1, 3])
def test_rule_chooses_the_queue(left, right, four_queues, queue):
    with rule(right, f"udp4 dst-port 7000 action {queue}"):
        assert "Dest port: 7000" in right.ethtool("-n", "rule", 5)
        before = right.queue_counts("rx")[queue]
        exchange(left, right, 7000)
        eventually(lambda: right.queue_counts("rx")[queue] >= before + 20, "the queue to count")


@pytest.mark.needs("managed_steering")
def test_rule_drops(left, right):
    with right.port.adapter.growth() as grown, rule(right, "udp4 dst-port 7000 action -1"):
        assert not exchange(left, right, 7000)
    assert grown["port1.dropped.no-qp"] == 20
    ping(left, right.ipv4)


# mlx4 forgets its rules whenever it rebuilds its queues.
@pytest.mark.hermon
@pytest.mark.needs("managed_steering")
def test_rule_outlives_changes_and_keeps_its_queue(left, right, four_queues):
    with rule(right, "udp4 dst-port 7000 action 3"):
        with right.host.entered():
            expect(1, "ethtool", "-L", right, "rx", 2)
        right.set("down")
        right.set("up")
        with right.changed("-G", "rx 256", "rx 1024"):
            right.await_carrier()
            ping(left, right.ipv4)
            before = right.queue_counts("rx")[3]
            exchange(left, right, 7000)
            eventually(lambda: right.queue_counts("rx")[3] >= before + 20, "the queue to count")
