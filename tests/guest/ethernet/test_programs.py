# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""DPDK, xdp-tools and ptp4l on adapter b, whose interface stays beside its RDMA device."""
import os
import re
import signal
from contextlib import contextmanager

import pytest

from labkit.testing import eventually
from support.net import Home, Interface, frame, interface_name, mac_bytes, moved
from support.process import Background, run

pytestmark = pytest.mark.slow

FRAMES = 200


@pytest.fixture
def cable(a, b, hosts):
    with moved(a, hosts[0]) as left:
        right = Interface(Home(2), interface_name(b), b)
        yield left, right
        run("ip", "address", "flush", "dev", right)
        right.set("down")


def check_mirrored(left, right):
    """Each frame returns with its addresses swapped. The first ones may come too early."""
    def comes_back():
        payload = os.urandom(100)
        both.send(frame(right.mac, payload, source=own))
        try:
            while payload not in (got := both.recv(2048)):
                pass
        except TimeoutError:
            return False
        assert got == frame(own, payload, source=other)
        return True

    own, other = left.mac, right.mac
    with left.frames() as both:
        both.settimeout(1)
        eventually(comes_back, "a frame to return", 60)
        both.settimeout(30)
        sent = [frame(other, os.urandom(46 + 7 * number), source=own) for number in range(FRAMES)]
        for each in sent:
            both.send(each)
            wanted = mac_bytes(own) + mac_bytes(other) + each[12:]
            while both.recv(2048) != wanted:
                pass


@pytest.mark.needs("managed_steering")
@pytest.mark.parametrize("queues", [1, 2])
def test_testpmd_forwards(left, right, queues):
    with Background("stdbuf", "-oL", "dpdk-testpmd", "--no-huge", "-m", 256, "--no-shconf",
                    "--no-telemetry", "-l", "0,1", "-a", f"{right.port.pci.name},port=0", "--",
                    "--forward-mode=macswap", "--total-num-mbufs=4096", f"--rxq={queues}",
                    f"--txq={queues}") as testpmd:
        testpmd.await_line("Press enter to exit", 150)
        check_mirrored(left, right)
        testpmd.tell()
        assert int(re.findall(r"TX-packets: (\d+)", testpmd.finish())[-1]) > FRAMES


@pytest.fixture(scope="module")
def bpffs():
    run("mount", "-t", "bpf", "bpf", "/sys/fs/bpf")
    yield
    run("umount", "/sys/fs/bpf")


@contextmanager
def xdp_bench(link, *words):
    """Gives a dictionary that, after the block, holds the program's totals."""
    totals = {}
    with Background("xdp-bench", *words, "-m", "native") as program:
        eventually(lambda: "xdp" in link[1].show() or program.process.poll() is not None,
                   "the program to be attached", 90)
        assert program.process.poll() is None, program.finish()
        for interface in link:
            interface.await_carrier()
        yield totals
        program.process.send_signal(signal.SIGINT)
        lines = re.findall(r"^ +(\w[\w ]*?) +: ([\d,]+)", program.finish(), re.MULTILINE)
    totals.update((name, int(count.replace(",", ""))) for name, count in lines)


def test_xdp_bench_drops(link, left, right, bpffs):
    def dropped():
        return sum(right.queue_counts("rx", "xdp_drop"))

    with right.frames() as into, left.frames() as out:
        with xdp_bench(link, "drop", right) as totals:
            before = dropped()
            for _ in range(FRAMES):
                out.send(frame(right.mac, b"dropped"))
            eventually(lambda: dropped() >= before + FRAMES, "the frames")
        for interface in link:
            interface.await_carrier()
        out.send(frame(right.mac, b"passed"))
        assert b"passed" in into.recv(2048)
    assert totals["Rx dropped"] >= FRAMES


def test_xdp_bench_returns(link, left, right, bpffs):
    with xdp_bench(link, "tx", right, "--packet-operation", "swap-macs"):
        check_mirrored(left, right)


def test_xdp_bench_redirects(link, left, right, bpffs):
    """With GRO on, the far end of a veth takes redirected frames."""
    with right.host.link("near", "type", "veth", "peer", "name", "far") as near:
        far = Interface(right.host, "far")
        for end in near, far:
            end.set("up")
        far.ethtool("-K", "gro", "on")
        with xdp_bench(link, "redirect", right, near), left.frames() as out, far.frames() as into:
            for _ in range(FRAMES):
                payload = os.urandom(100)
                out.send(frame(right.mac, payload))
                assert payload in into.recv(2048)


def ptp4l(interface, *words):
    with interface.host.entered():
        return Background("ptp4l", "-H", "-2", "-m", "-q", "-i", interface, *words,
                          "--uds_address", f"/run/ptp4l.{interface.host.number}",
                          "--tx_timestamp_timeout", 1000, "--logAnnounceInterval", -1,
                          "--logSyncInterval", -2, "--summary_interval", -2)


@pytest.mark.needs("timestamps")
def test_ptp4l_locks_one_clock_to_the_other(left, right):
    with ptp4l(left, "--serverOnly", 1), ptp4l(right, "-s") as client:
        client.await_line(r"master offset +-?\d+ s2 .* path delay +-?[1-9]", 120)
