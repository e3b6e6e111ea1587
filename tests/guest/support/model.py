# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The model of an adapter, through hca-ctl."""
from contextlib import ExitStack, contextmanager

from labkit.testing import eventually

from .process import run

GOOD, ARMED = "0x0", "0x9"
COMPLETION, UNUSED_CQ = 0x00, 0xfff0


class Adapter:
    def __init__(self, index):
        self.index = index

    def control(self, *words):
        return run("hca-ctl", "-a", self.index, *words)

    def counters(self):
        words = self.control("counters").split()
        return dict(zip(words[::2], map(int, words[1::2])))

    def get(self, name):
        return int(self.control("get", name))

    def violations(self):
        return self.get("violations")

    def held(self):
        """The objects, and the pages of the host's, that the model holds."""
        return {name: count for name, count in self.counters().items()
                if name.startswith(("objects.", "pages.")) and count}

    @contextmanager
    def setting(self, name, value=1, otherwise=0):
        self.control("set", name, value)
        try:
            yield
        finally:
            self.control("set", name, otherwise)

    @contextmanager
    def settings(self, *words):
        """Each word is NAME=VALUE, or NAME for 1. The old values return after the block."""
        with ExitStack() as stack:
            for name, _, value in (word.partition("=") for word in words):
                before = self.control("get", name).strip()
                stack.enter_context(self.setting(name, value or 1, before))
            yield

    @contextmanager
    def growth(self):
        """Give a dictionary that, after the block, holds how much each counter grew."""
        before, grown = self.counters(), {}
        yield grown
        grown.update((name, value - before.get(name, 0))
                     for name, value in self.counters().items())

    def inject(self, event_type, subtype=0, *words):
        """Raise an event; words are those of the entry from offset 4 on."""
        self.control("event", event_type, subtype, *words)

    def listing(self, name):
        """The lines of "eqs" or "cqs", as dictionaries."""
        return [dict(word.split("=") for word in line.split())
                for line in self.control(name).splitlines()]

    def eq_works(self, queue):
        """
        Good, and armed. A spurious interrupt may have spent the arming only if the driver cannot
        know, as it was lost, or need not care, as nothing names the EQ.
        """
        if queue["status"] != GOOD or queue["state"] == ARMED:
            return queue["status"] == GOOD
        if not int(queue["spurious"], 0) or queue["consumer"] != queue["producer"]:
            return False
        return bool(int(queue["lost"], 0)) or not (
            int(queue["types"], 0) or any(cq["eq"] == queue["eq"] for cq in self.listing("cqs")))

    def await_event_queues(self, timeout=30):
        def work():
            silent[:] = [queue for queue in self.listing("eqs") if not self.eq_works(queue)]
            return not silent

        silent = []
        try:
            eventually(work, "every EQ to be armed again", timeout)
        except AssertionError as error:
            error.add_note(f"These are not: {silent}")
            raise

    def overflow(self, *event_queues):
        for queue in event_queues:
            self.control("overflow", queue, COMPLETION, 0, UNUSED_CQ)

    @contextmanager
    def cable_cut(self, port):
        self.control("cable", port, "cut")
        try:
            yield
        finally:
            self.control("cable", port, "plug")


@contextmanager
def waived(ports, rules):
    for port in ports:
        port.adapter.control("waive", *rules)
    try:
        yield
    finally:
        for port in ports:
            port.adapter.control("enforce", *rules)
