# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Bad frames, cut cables, stalled queues and a firmware that dies."""
import pytest

from labkit.testing import eventually
from support.net import BROADCAST, arrives, check_both_ways, frame, ping
from support.process import ask, run


def recoveries(port):
    [reporter] = [each for each in ask("devlink", "health", "show")["health"][port.handle]
                  if each["reporter"] == "fw"]
    return reporter["recover"]


def await_recovery(interface, before):
    eventually(lambda: recoveries(interface.port) > before, "a recovery", 90, interval=0.5)
    interface.await_carrier()


@pytest.mark.parametrize("words, reason", [
    (["length=20"], "malformed"), (["bad-fcs"], "bad-fcs"), (["length=1600"], "too-long"),
    (["length=9000"], "too-long")])
def test_bad_frames_are_counted_and_dropped(left, right, words, reason):
    def errors():
        return right.show()["stats64"]["rx"]["errors"]

    before = errors()
    with right.frames() as into, right.port.adapter.growth() as grown:
        right.port.adapter.control("frame", 1, frame(BROADCAST, b"bad").hex(), "count=5", *words)
        right.port.adapter.control("frame", 1, frame(BROADCAST, b"good").hex())
        assert b"good" in into.recv(16384)
    assert grown[f"port1.dropped.{reason}"] == 5
    eventually(lambda: errors() == before + 5, "the errors to be counted")
    ping(left, right.ipv4)


def test_cut_cable(left, right):
    with left.port.adapter.cable_cut(1):
        for interface in left, right:
            interface.await_carrier(False)
    for interface in left, right:
        interface.await_carrier()
    check_both_ways(left, right)


@pytest.mark.hermon
@pytest.mark.sample
def test_the_interface_outlives_a_reset(left, right):
    with left.host.link("vlan", "link", left, "type", "vlan", "id", 9) as near, \
            right.host.link("vlan", "link", right, "type", "vlan", "id", 9) as far, \
            right.changed("-G", "rx 512", "rx 1024"):
        check_both_ways(near.number(1), far.number(1))
        before, count = right.show(), recoveries(right.port)
        right.port.adapter.control("fatal")
        await_recovery(right, count)
        after = right.show()
        assert (after["ifindex"], after["address"]) == (before["ifindex"], before["address"])
        assert after["stats64"]["rx"]["packets"] >= before["stats64"]["rx"]["packets"] > 100
        assert right.ask("-g")["rx"] == 512
        check_both_ways(near, far)
        assert not arrives(left, right, right.mac, tag=10)


@pytest.mark.hermon
def test_settings_are_taken_while_the_adapter_is_down(left, right):
    def auto_recover(value):
        run("devlink", "health", "set", right.port.handle, "reporter", "fw", "auto_recover", value)

    auto_recover("false")
    try:
        right.port.adapter.control("fatal")
        right.await_carrier(False)
        right.set("down")
        right.set("mtu", 9000, "up")
        right.ethtool("-L", "rx", 2)
    finally:
        auto_recover("true")
        run("devlink", "health", "recover", right.port.handle, "reporter", "fw")
    left.set("mtu", 9000)
    try:
        right.await_carrier()
        ping(left, right.ipv4, "-M", "do", "-s", 8972)
        assert len(right.queue_counts("rx")) == 2
    finally:
        for interface in left, right:
            interface.set("mtu", 1500)


@pytest.mark.hermon
@pytest.mark.slow
def test_a_stalled_send_queue_is_a_failure(left, right, kernel_log):
    count = recoveries(left.port)
    left.port.adapter.control("stall", 1)
    with left.frames() as out:
        out.settimeout(0)

        def send_and_look():
            try:
                out.send(frame(BROADCAST, bytes(1400)))
            except OSError:
                pass
            return kernel_log.lines("send queue .* has stalled")

        eventually(send_and_look, "the time-out", 90)
    await_recovery(left, count)
    check_both_ways(left, right)
    # The stack's own report of it is a warning on some kernels.
    kernel_log.clear()
