# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""In a guest with --icount and Ethernet on port 1: print the figures of its driver, as JSON."""
import json
import statistics
import time

import load
from laps import BUILD, COLUMNS, kernel_memory, laps, summary
from support import lab
from support.net import Home, Interface, interface_name
from support.process import run
from support.rdma import Port

# As in traffic.c.
BURST = 64
XDP_VERDICTS = {"drop": 1, "return": 3}
IDLE_SECONDS = 10


def mean(work, count, *words, per=1):
    """The first tenth warms up, and lets adaptive moderation settle."""
    laps()
    run(BUILD / "traffic", work, count, *words, timeout=3600)
    figures = summary(laps()["whole"][count // 10:], statistics.mean)
    return {name: figures[name] / per for name in COLUMNS}


def main():
    ends = [Interface(Home(index + 1), interface_name(Port(index))) for index in (0, 1)]
    load.prepare_host()
    # With one CPU mlx4 has no RSS QP. The model's hash is then junk, which would defeat GRO.
    for end in ends:
        run("ethtool", "-K", end.name, "rxhash", "off")
    before = kernel_memory()
    for end in ends:
        end.set("up")
    figures = {"ethernet.up": {"bytes": (kernel_memory() - before) / len(ends)}}
    for index in 0, 1:
        load.address_interface(Port(index))
    with Port(0).adapter.growth() as grown:
        time.sleep(IDLE_SECONDS)
    figures["ethernet.idle"] = {"commands": grown["commands"] / IDLE_SECONDS}

    figures["ethernet.alone"] = mean("packets", 1000, *load.ADDRESSES)
    figures["ethernet.udp"] = mean("bursts", 300, *load.ADDRESSES, per=BURST)
    figures["ethernet.tcp"] = mean("stream", 256, *load.ADDRESSES)
    ends[1].set("xdpdrv", "object", lab.PROGRAMS / "verdicts.bpf.o", "section", "xdp")
    for end in ends:
        end.await_carrier()
    for name, verdict in XDP_VERDICTS.items():
        figures[f"ethernet.xdp.{name}"] = mean("verdicts", 300, *ends, verdict, per=BURST)
    print(json.dumps(figures, indent=1))


main()
