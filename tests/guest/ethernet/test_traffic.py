# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""IP over the cable, with checked data: offloads, sizes, queues and the interfaces above."""
import socket
from contextlib import ExitStack

import pytest

from labkit.testing import eventually
from support.net import BROADCAST, check_both_ways, check_programs_too, frame, ping, transfer

OFFLOADS = [pytest.param("tso", marks=pytest.mark.needs("segmentation")),
            "tx", "rx", "sg", "gro", "rxhash"]


@pytest.mark.smoke
@pytest.mark.sample
def test_tcp(left, right):
    check_both_ways(left, right)


@pytest.mark.parametrize("offload", OFFLOADS)
def test_without_an_offload(left, right, offload):
    with left.changed("-K", f"{offload} off", f"{offload} on"):
        check_both_ways(left, right)


@pytest.mark.needs("segmentation")
@pytest.mark.parametrize("family", ["ipv4", "ipv6"])
def test_the_card_segments(left, right, family):
    with left.port.adapter.growth() as grown:
        transfer(left, right, getattr(right, family))
    assert grown["wqes.lso"] > 0


def test_every_short_length(left, right):
    """Below 17 bytes the driver must pad, and below 60 the card."""
    with left.frames() as out, right.frames() as into:
        whole = frame(right.mac, bytes(range(1, 200)))
        for length in range(15, 140):
            out.send(whole[:length])
            assert into.recv(2048) == whole[:length].ljust(60, b"\0")


@pytest.mark.parametrize("mtu", [1280, 1700, 4000, 9000, 9600])
def test_largest_packet(left, right, mtu):
    try:
        for interface in left, right:
            interface.set("mtu", mtu)
        for interface in left, right:
            interface.await_carrier()
        ping(left, right.ipv4, "-M", "do", "-s", mtu - 28)
        check_both_ways(left, right)
    finally:
        for interface in left, right:
            interface.set("mtu", 1500)


@pytest.mark.needs("loopback")
def test_loopback(left, right):
    looped, sent = frame(BROADCAST, b"looped"), frame(BROADCAST, b"sent")
    with left.frames() as near, right.frames() as far:
        with left.changed("-K", "loopback on", "loopback off"):
            near.send(looped)
            assert near.recv(2048) == looped
        near.send(sent)
        assert far.recv(2048) == sent


def test_fragments(left, right):
    for address in right.ipv4, right.ipv6:
        ping(left, address, "-s", 20000)


def send_flows(source, target, count):
    with target.host.socket(socket.AF_INET, socket.SOCK_DGRAM) as into:
        into.bind((target.ipv4, 0))
        for _ in range(count):
            with source.host.socket(socket.AF_INET, socket.SOCK_DGRAM) as out:
                out.sendto(b"flow", into.getsockname())
            assert into.recv(16) == b"flow"


@pytest.mark.needs("udp_rss")
def test_flows_spread_over_the_queues(left, right, four_queues):
    start = right.queue_counts("rx")
    send_flows(left, right, 100)
    eventually(lambda: all(now - then >= 5
                           for now, then in zip(right.queue_counts("rx"), start, strict=True)),
               "each queue to get a share")


@pytest.mark.parametrize("protocol, offloads", [
    ("802.1Q", "on"), ("802.1Q", "off"), ("802.1ad", "on")])
def test_vlan(link, protocol, offloads):
    with ExitStack() as stack:
        ends = []
        for interface in link:
            stack.enter_context(interface.changed(
                "-K", f"rxvlan {offloads} txvlan {offloads}", "rxvlan on txvlan on"))
            ends.append(stack.enter_context(interface.host.link(
                "vlan", "link", interface, "type", "vlan", "protocol", protocol, "id", 4094
            )).number(1))
        for end in ends:
            end.await_carrier()
        check_programs_too(*ends)


def test_bridge(left, right):
    with right.host.link("bridge", "type", "bridge") as bridge, \
            left.host.link("other", "link", left, "type", "macvlan") as other:
        bridge.set("address", "02:00:00:00:00:77")
        right.set("master", bridge)
        check_programs_too(other.number(1), bridge.number(1))


# mlx4 refuses the 127th.
@pytest.mark.hermon
@pytest.mark.slow
def test_bridge_with_every_vlan(left, right):
    with right.host.link("bridge", "type", "bridge", "vlan_filtering", 1) as bridge:
        right.set("master", bridge)
        bridge.set("up")
        right.host.run("bridge", "vlan", "add", "dev", right, "vid", "2-4094")
        for vlan in 2, 127, 4094:
            right.host.run("bridge", "vlan", "add", "dev", bridge, "vid", vlan, "self")
            with left.host.link("vlan", "link", left, "type", "vlan", "id", vlan) as near, \
                    right.host.link("vlan", "link", bridge, "type", "vlan", "id", vlan) as far:
                ping(near.number(1), far.number(1).ipv4)


@pytest.mark.parametrize("checksum", ["udpcsum", "noudpcsum"])
def test_vxlan(link, checksum):
    with ExitStack() as stack:
        ends = [stack.enter_context(near.host.link(
            "vxlan", "type", "vxlan", "id", 7, "dev", near, "remote", far.ipv4, "dstport", 4789,
            checksum)).number(1) for near, far in (link, link[::-1])]
        check_programs_too(*ends)
        if link[0].ask("-k")["tx-udp_tnl-segmentation"]["active"]:
            with link[0].port.adapter.growth() as grown:
                transfer(*ends, ends[1].ipv4)
            assert grown["wqes.lso"] > 0
