# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Hardware time stamps, and the PTP clock that they are read against."""
import array
import fcntl
import socket
import struct
import time
from contextlib import contextmanager

import pytest

from labkit.testing import eventually
from support.net import BROADCAST, frame
from support.process import fields

pytestmark = pytest.mark.needs("timestamps")

SIOCSHWTSTAMP, SO_TIMESTAMPING = 0x89b0, 37
TX_HARDWARE, RX_HARDWARE, RAW_HARDWARE = 1, 4, 64


def switch_stamps(interface, on):
    config = array.array("i", [0, on, on])
    with interface.host.socket() as handle:
        fcntl.ioctl(handle, SIOCSHWTSTAMP,
                    struct.pack("16sP16x", interface.name.encode(), config.buffer_info()[0]))


@contextmanager
def clock_of(interface):
    """Its id for clock_gettime()."""
    shown = fields(interface.ethtool("-T"))
    index = shown.get("PTP Hardware Clock") or shown["Hardware timestamp provider index"]
    with open(f"/dev/ptp{index}", "r+b", buffering=0) as device:
        yield ~device.fileno() << 3 | 3


@pytest.fixture
def stamping(link):
    for interface in link:
        switch_stamps(interface, True)
    for interface in link:
        interface.await_carrier()
    yield
    for interface in link:
        switch_stamps(interface, False)


def stamp_of(handle, flags=0):
    [times] = [data for level, kind, data in handle.recvmsg(2048, 1024, flags)[1]
               if (level, kind) == (socket.SOL_SOCKET, SO_TIMESTAMPING)]
    seconds, nanoseconds = struct.unpack("6q", times)[4:]
    return seconds * 10**9 + nanoseconds


def test_stamps_lie_between_readings_of_the_clock(left, right, stamping):
    with left.frames() as out, right.frames() as into, clock_of(left) as near, \
            clock_of(right) as far:
        out.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPING, TX_HARDWARE | RAW_HARDWARE)
        into.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPING, RX_HARDWARE | RAW_HARDWARE)
        time.clock_settime_ns(far, 10**15)
        before = time.clock_gettime_ns(near), time.clock_gettime_ns(far)
        out.send(frame(BROADCAST, b"time"))
        received, sent = stamp_of(into), stamp_of(out, socket.MSG_ERRQUEUE)
        assert before[0] <= sent <= time.clock_gettime_ns(near)
        assert 10**15 <= before[1] <= received <= time.clock_gettime_ns(far) < 2 * 10**15


@pytest.mark.hermon
def test_the_clock_runs_on_through_a_reset(right):
    with clock_of(right) as clock:
        time.clock_settime_ns(clock, 10**15)
        start = time.monotonic_ns()
        right.port.adapter.control("fatal")
        right.await_carrier(False)
        right.await_carrier()
        eventually(lambda: abs(time.clock_gettime_ns(clock) - 10**15 -
                               (time.monotonic_ns() - start)) < 10**8, "the clocks to agree", 1)
