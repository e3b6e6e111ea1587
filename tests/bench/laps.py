# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""In a guest with --icount: the meter's readings, profiles, and the kernel's memory."""
import json
import re
import statistics
import time
from collections import defaultdict
from pathlib import Path

from support.process import run

PROGRAMS = Path("/hermon/build/bench")
RESULTS = Path("/share")
# As in qemu/meter.c and kverbs/meter.h.
COLUMNS = ("instructions", "ns", "barriers", "commands", "reads", "writes", "interrupts",
           "send_completions", "send_doorbells", "blueflame", "cq_doorbells")
LABELS = dict(enumerate(["whole", "post_send", "post_recv", "poll_send", "poll_recv", "entry",
                         "exit"], start=2))
# The two loads and the write that end a lap.
METER_INSTRUCTIONS = 3


def laps():
    found = defaultdict(list)
    for line in run("hca-ctl", "laps").splitlines():
        label, *values = map(int, line.split())
        found[LABELS[label]].append(dict(zip(COLUMNS, values)))
    return found


def summary(records, choose=statistics.median, per=1):
    figures = {name: choose([record[name] for record in records]) for name in COLUMNS}
    figures["instructions"] -= METER_INSTRUCTIONS
    return {name: value / per for name, value in figures.items()}


def laps_of(program, *words):
    laps()
    run(PROGRAMS / program, *words, timeout=3600)
    return laps()


def profiled(*command, per=1, period=250, runs=1):
    """The mean of the command's laps, with the addresses at which the CPU was seen."""
    run("hca-ctl", "sample", period)
    records = [record for _ in range(runs) for record in laps_of(*command)["whole"]]
    figures = summary(records, statistics.mean, per)
    return {**figures, "samples": run("hca-ctl", "samples")}


def save(name, figures):
    """The symbols are those of the modules that are loaded now."""
    (RESULTS / f"{name}.json").write_text(json.dumps(figures, indent=1))
    if any("samples" in row for row in figures.values()):
        (RESULTS / f"{name}.symbols").write_bytes(Path("/proc/kallsyms").read_bytes())


def kernel_memory():
    """Bytes in use that are neither a process's nor a file's."""
    run("sync")
    Path("/proc/sys/vm/drop_caches").write_text("3")
    # Long enough for RCU, and for a driver to give back what it keeps for a while.
    time.sleep(3)
    for cache in {path.resolve() for path in Path("/sys/kernel/slab").iterdir()}:
        (cache / "shrink").write_text("1")
    Path("/proc/sys/vm/stat_refresh").write_text("1")
    zones = Path("/proc/zoneinfo").read_text()
    pages = [r"pages free", "count:", "nr_zone_(?:in)?active_(?:anon|file)", "nr_zone_unevictable",
             "nr_page_table_pages"]
    return -4096 * sum(int(count) for name in pages
                       for count in re.findall(name + r" +(\d+)", zones))
