# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""In a guest: measure IP traffic between its two adapters. Usage: network.py GROUP

The figures go to /share/DRIVER.GROUP.json. tests/bench/run knows which guest each group needs.
"""
import socket
import statistics
import struct
import sys
import time
from collections import Counter
from contextlib import ExitStack

import load
from laps import kernel_memory, laps_of, profiled, save, summary
from support import lab
from support.ipoib import set_offload
from support.net import Home, Interface, frame, interface_name, mac_bytes
from support.process import run
from support.rdma import Port

# As in traffic.c.
BURST, PORT = 64, 5000
# Of a UDP packet whose frame has 64 bytes.
SHORTEST = 18
XDP_VERDICTS = {"drop": 1, "return": 3}
IDLE_SECONDS = 10
FLOWS = 16
# The two ends of a stream settle into long or short turns on the CPU, which differ in cost.
ETHERNET_STREAMS = 8
NOBODY = "198.51.100.9"


def interfaces():
    return [Interface(Home(index + 1), interface_name(Port(index))) for index in (0, 1)]


def connect():
    for index in 0, 1:
        load.address_interface(Port(index))


def end_to_end(link, streams=1):
    def datagrams(count, size, each, pause=0):
        return "traffic", "datagrams", count, *load.ADDRESSES, size, each, pause

    figures = {f"{link}.alone": profiled(*datagrams(1000, 1024, 1)),
               f"{link}.paused": profiled(*datagrams(1000, 1024, 1, 1000)),
               f"{link}.udp": profiled(*datagrams(300, SHORTEST, BURST), per=BURST, period=1000),
               f"{link}.tcp": profiled("traffic", "stream", 256, *load.ADDRESSES,
                                       period=2000 * streams, runs=streams)}
    time.sleep(1)
    return {**figures, f"{link}.after": summary(laps_of(*datagrams(9, 1024, 1, 1000))["whole"])}


def udp_frame(destination):
    header = struct.pack("!BxH4xBBxx4s4s", 0x45, 28 + SHORTEST, 64, socket.IPPROTO_UDP,
                         *map(socket.inet_aton, load.ADDRESSES))
    checksum = -int.from_bytes(header) % 0xffff
    return b"".join([mac_bytes(destination), mac_bytes("02:00:00:00:00:01"), b"\x08\x00",
                     header[:10], checksum.to_bytes(2), header[12:],
                     struct.pack("!HHHxx", PORT, PORT, 8 + SHORTEST), bytes(SHORTEST)])


def arrivals(data, datagrams=0):
    return profiled("traffic", "arrivals", 300, load.ADDRESSES[1], data.hex(), datagrams,
                    per=BURST, period=100)


def one_end(ends):
    """The far port's filter drops what is sent."""
    run("ip", "neighbour", "add", NOBODY, "lladdr", "02:00:00:00:00:09", "dev", ends[0])
    run("ip", "route", "add", NOBODY, "dev", ends[0])
    return {"ethernet.receive": arrivals(udp_frame(ends[1].mac), BURST),
            **{f"ethernet.send.{name}":
               profiled("traffic", "sends", 300, load.ADDRESSES[0], NOBODY, size, per=BURST)
               for name, size in (("short", SHORTEST), ("long", 1024))}}


def xdp(ends):
    ends[1].set("xdpdrv", "object", lab.PROGRAMS / "verdicts.bpf.o", "section", "xdp")
    for end in ends:
        end.await_carrier()
    figures = {}
    for name, verdict in XDP_VERDICTS.items():
        figures[f"ethernet.xdp.{name}"] = profiled("traffic", "verdicts", 300, *ends, verdict,
                                                   per=BURST, period=1000)
        figures[f"ethernet.{name}"] = arrivals(frame(ends[1].mac, bytes([verdict])))
    return figures


def ethernet():
    ends = interfaces()
    load.prepare_host()
    # With one CPU mlx4 has no RSS QP. The model's hash is then junk, which would defeat GRO.
    for end in ends:
        run("ethtool", "-K", end.name, "rxhash", "off")
    before = kernel_memory()
    for end in ends:
        end.set("up")
    figures = {"ethernet.up": {"bytes": (kernel_memory() - before) / len(ends)}}
    connect()
    figures |= end_to_end("ethernet", ETHERNET_STREAMS) | one_end(ends)
    time.sleep(1)
    with Port(1).adapter.growth() as grown:
        time.sleep(IDLE_SECONDS)
    figures["ethernet.idle"] = {"commands": grown["commands"] / IDLE_SECONDS}
    return figures | xdp(ends)


def start_ipoib(offload):
    """Stock mlx4 has no offload, and is measured as it is."""
    if offload and lab.DRIVER == "hermon":
        set_offload([Port(0), Port(1)], "true")
    run("lab-sm", "restart", "--sweep", "0")
    load.prepare_host()
    connect()


def ipoib():
    start_ipoib(offload=False)
    return end_to_end("ipoib")


def offload():
    start_ipoib(offload=True)
    return end_to_end("offload")


def busiest_share():
    """Each flow is a TCP connection from a port that the kernel picks, with as many packets."""
    cpus = Counter()
    with socket.create_server((load.ADDRESSES[1], 0)) as server, ExitStack() as ends:
        for _ in range(FLOWS):
            near = ends.enter_context(
                socket.create_connection(server.getsockname(), 30, (load.ADDRESSES[0], 0)))
            far = ends.enter_context(server.accept()[0])
            for _ in range(4):
                near.send(b"x")
                far.recv(1)
                cpus[far.getsockopt(socket.SOL_SOCKET, socket.SO_INCOMING_CPU)] += 1
    return max(cpus.values()) / cpus.total()


def spread():
    start_ipoib(offload=True)
    return {"spread": {"percent": 100 * statistics.mean(busiest_share() for _ in range(200))}}


GROUPS = {group.__name__: group for group in (ethernet, ipoib, offload, spread)}
save(f"{lab.DRIVER}.{sys.argv[1]}", GROUPS[sys.argv[1]]())
