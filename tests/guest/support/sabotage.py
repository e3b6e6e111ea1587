# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Fails a driver's requests to the kernel, with the module of kverbs/sabotage.c."""
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from . import lab
from .process import run

PARAMETERS = Path("/sys/module/sabotage/parameters")


class KernelFault:
    def targets(self, counters):
        yield

    def arm(self, nth):
        (PARAMETERS / "left").write_text(str(nth))

    def has_struck(self):
        left = int((PARAMETERS / "left").read_text())
        self.arm(0)
        return not left

    def refused(self):
        return int((PARAMETERS / "refused").read_text())

    def requests(self):
        """By call stack, since the module was loaded."""
        listing = Path("/proc/sabotage").read_text()
        print(listing)
        return Counter({stack: int(count)
                        for stack, count, *_ in map(str.split, listing.splitlines())})

    def count_only(self, stack):
        print(f"call stack {stack}")
        (PARAMETERS / "stack").write_text(stack)


@contextmanager
def saboteur(port, kind):
    run("insmod", lab.MODULES / "sabotage.ko", f"device={port.pci.name}", f"kind={kind}")
    try:
        yield KernelFault()
    finally:
        run("rmmod", "sabotage")
