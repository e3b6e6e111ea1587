# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""RDMA devices as sysfs shows them, and the programs that run between two ports."""
import re
import time
from pathlib import Path

from labkit.testing import eventually

from . import lab
from .model import Adapter
from .process import Background, ask, fields, run


class Port:
    """A port of adapter 0 or 1, under whichever driver has it at the moment."""

    def __init__(self, adapter, number=1):
        self.adapter = Adapter(adapter)
        self.number = number
        self.pci = Path(f"/sys/bus/pci/devices/0000:0{adapter + 1}:00.0")

    @property
    def device_path(self):
        [path] = (self.pci / "infiniband").iterdir()
        return path

    @property
    def device(self):
        return self.device_path.name

    @property
    def path(self):
        return self.device_path / "ports" / str(self.number)

    def __str__(self):
        return f"{self.device}:{self.number}"

    def read(self, name):
        return (self.path / name).read_text().strip()

    @property
    def lid(self):
        return int(self.read("lid"), 16)

    @property
    def state(self):
        return self.read("state").split()[1]

    def await_state(self, state):
        eventually(lambda: self.state == state, f"{self} to be {state}")

    def event_count(self, name):
        """The RDMA core keeps a reading for 10 ms."""
        time.sleep(0.02)
        return int((self.device_path / "hw_counters" / f"event_{name}").read_text())

    def devinfo(self):
        return fields(run("ibv_devinfo", "-v", "-d", self.device, "-i", self.number))

    @property
    def handle(self):
        """devlink's name for the adapter."""
        return f"pci/{self.pci.name}"

    def tables(self):
        listed = ask("devlink", "resource", "show", self.handle)["resources"][self.handle]
        return {table["name"]: table for table in listed}

    def resources(self, kind):
        return [entry for entry in ask("rdma", "-dd", "resource", "show", kind)
                if entry["ifname"] == self.device]

    def diagnose(self, tool, *arguments):
        """Run a tool of infiniband-diags from this port."""
        return run(tool, "-C", self.device, "-P", self.number, "-t", 5000, *arguments)


def run_cases(a, b, *cases, timeout=150, user=()):
    """user is a command that runs another with other rights, such as those of users.py."""
    return run(*user, lab.PROGRAMS / "verbs-test", a, b, *cases, timeout=timeout)


def start_case(a, b, case):
    """For a case that pauses to let the test act."""
    return Background(lab.PROGRAMS / "verbs-test", a, b, case)


def check_traffic(a, b):
    run_cases(a, b, "transfer.both_ways", "cq.every_vector")


def kernel_cases():
    lab.load_test_module("kverbs")
    return Path("/proc/kverbs").read_text()


def run_kernel_case(a, b, case):
    """A failure raises OSError, and the kernel's log has the reason."""
    lab.load_test_module("kverbs")
    with open("/sys/module/kverbs/parameters/run", "wb", buffering=0) as request:
        request.write(f"{a.device} {a.number} {b.device} {b.number} {case}".encode())


def run_client_and_server(a, b, program, *options):
    """Run a program of perftest or ibverbs-utils, as a client on a; return its output."""
    tcp_port = 18515
    with Background(program, "-d", b.device, "-i", b.number, "-p", tcp_port, *options) as server:
        server.await_listening(tcp_port)
        output = run(program, "-d", a.device, "-i", a.number, "-p", tcp_port, *options,
                     "127.0.0.1")
        return output + server.finish()


class EventWatch(Background):
    """verbs/event-watch.c: objects to aim events at, and the events that user space gets."""

    def __init__(self, port):
        super().__init__(lab.PROGRAMS / "event-watch", port)
        self.read_numbers()

    def read_numbers(self):
        pairs = (word.split("=") for word in self.line().split())
        self.numbers = {kind: int(number) for kind, number in pairs}

    def replace_objects(self):
        self.tell("dc")
        line = self.line()
        assert line == "destroyed", f"event-watch said: {line}"
        self.read_numbers()

    def await_event(self, wanted):
        self.await_line(f"^{re.escape(wanted)}$")
