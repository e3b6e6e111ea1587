# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Few sends ask for a completion, and interrupts are delayed only under load."""
import fcntl
import socket
import termios
from contextlib import contextmanager

import pytest

from labkit.testing import eventually
from support.net import check_both_ways, ping
from support.process import Background, run

pytestmark = pytest.mark.hermon

PACKETS = 70
ECN_CAPABLE = 2


def held_by_the_driver(sender):
    return int.from_bytes(fcntl.ioctl(sender, termios.TIOCOUTQ, bytes(4)), "little")


def send_burst(source, target):
    """Returns how many completions it took, with slow interrupts."""
    with source.changed("-C", "tx-usecs 65535", "tx-usecs 50"), \
            source.host.socket(socket.AF_INET, socket.SOCK_DGRAM) as out, \
            target.host.socket(socket.AF_INET, socket.SOCK_DGRAM) as into, \
            source.port.adapter.growth() as grown:
        # CoDel would otherwise drop some of the packets that wait.
        out.setsockopt(socket.IPPROTO_IP, socket.IP_TOS, ECN_CAPABLE)
        into.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**20)
        into.bind((target.ipv4, 0))
        for _ in range(PACKETS):
            out.sendto(b"?", into.getsockname())
        for _ in range(PACKETS):
            into.recv(1)
        eventually(lambda: not held_by_the_driver(out), "the last packets to be freed")
    return grown["cqes.send"]


def test_the_end_of_a_burst_completes(left, right):
    assert send_burst(left, right) < PACKETS / 2


@pytest.mark.slow
def test_a_card_that_refuses_nops(left, right, kernel_log):
    with left.port.adapter.setting("refuse-nop"):
        left.set("down")
        left.set("up")
        eventually(lambda: kernel_log.lines("falling back to a completion"), "the message")
        left.await_carrier()
        ping(left, right.ipv4)
        assert send_burst(left, right) >= PACKETS
        check_both_ways(left, right)
    assert not kernel_log.lines("the adapter has failed")
    # Only a new interface forgets the refusal.
    left.host.run("ip", "link", "set", left, "netns", 1)
    run("devlink", "dev", "reload", left.port.handle)
    run("ip", "link", "set", left, "netns", left.host.name)


def delays(interface):
    """Of the CQs that wait for as many frames as a receive ring does."""
    return {int(cq["usecs"]) for cq in interface.port.adapter.listing("cqs") if cq["count"] == "44"}


@contextmanager
def stream(source, target):
    with target.host.entered():
        server = Background("iperf3", "--server", "--forceflush")
    with server:
        server.await_line("Server listening")
        with source.host.entered():
            client = Background("iperf3", "--time", 0, "-c", target.ipv4)
        with client:
            yield


@pytest.mark.icount
def test_moderation_comes_and_goes_with_the_load(left, right):
    assert delays(right) == {0}
    with stream(left, right):
        eventually(lambda: max(delays(right)), "moderation", 5)
    eventually(lambda: delays(right) == {0}, "interrupts to come at once again", 1)
    with right.port.adapter.growth() as grown:
        ping(left, right.ipv4, "-i", 0.002, count=1500)
    assert not grown["commands.MODIFY_CQ"]
