# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
The first guest's adapter fails, or is taken away, under every consumer at once. That guest is the
client of each and also its server, so one reset gives a verdict on each consumer at each end.
"""
import json
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

import storage
from consumers import (TIMEOUT, STEPS, Connected, Datagram, Rds, Rping, Stored, agents_on,
                       restart_sm)
from labkit.complaints import KERNEL_COMPLAINT
from labkit.testing import eventually
from support import lab
from support.process import run
from support.rdma import Port

pytestmark = [pytest.mark.infiniband, pytest.mark.timeout(600)]

PORT = Port(0)
HANDLE = f"pci/{PORT.pci.name}"
INTERFACE = Path("/sys/class/net/ib0")
DISTURBANCES = {
    "reload": f"devlink dev reload {HANDLE}",
    "unbind": f"""cd -P {PORT.pci}/driver
                  echo {PORT.pci.name} >unbind
                  echo {PORT.pci.name} >bind""",
    "fatal": "hca-ctl fatal",
}
LOG_LINES, REPEATS = 200, 20

PROTOCOLS = {"nfs": storage.Nfs, "nvme": storage.Nvme, "srp": storage.Srp, "iser": storage.Iser}
# Each is made of the guest that loses its adapter and the other. Where the ends are alike, the
# other speaks first, to the address that it remembers.
CONSUMERS = {
    **{f"{name}-client": lambda near, far, kind=kind: Stored(kind(near, far))
       for name, kind in PROTOCOLS.items()},
    **{f"{name}-server": lambda near, far, kind=kind: Stored(kind(far, near))
       for name, kind in PROTOCOLS.items()},
    "rping-client": lambda near, far: Rping(near, far),
    "rping-server": lambda near, far: Rping(far, near),
    "rds": lambda near, far: Rds(far, near),
    "ipoib-datagram": lambda near, far: Datagram(far, near),
    "ipoib-connected": lambda near, far: Connected(far, near),
}


def health():
    shown = json.loads(run("devlink", "-j", "health", "show", HANDLE, "reporter", "fw"))
    [[reporter]] = shown["health"].values()
    return reporter["state"]


class Consumers:
    """Connected consumers, and what became of them in the latest disturbance."""

    def __init__(self, nodes, session):
        self.nodes, self.session = nodes, session
        self.consumers = {}
        self.undo = ExitStack()
        self.hung = False

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if not self.hung:
            self.undo.close()

    def connect(self, names):
        self.undo.enter_context(agents_on(self.nodes))
        for name in names:
            consumer = self.consumers[name] = CONSUMERS[name](*self.nodes)
            self.undo.enter_context(consumer)
            consumer.start()
            consumer.check()

    def abandon(self, what):
        """Undoing the set-up would hang too, and so would later tests."""
        self.hung = True
        self.session.shouldfail = what
        for node in self.nodes:
            print(f"node{node.number}:", *node.agent("new_log_lines"), sep="\n")
        pytest.fail(f"{what}\n{self.blocked_tasks()}", pytrace=False)

    def blocked_tasks(self):
        return "".join(f"blocked on node{node.number}:\n{node.agent('blocked_tasks')}"
                       for node in self.nodes)

    def get_busy(self):
        goals = {consumer: consumer.worker("status")["done"] + 2
                 for consumer in self.consumers.values()}
        for consumer in goals:
            consumer.allow(None)
        for consumer, goal in goals.items():
            eventually(lambda: consumer.worker("status")["done"] >= goal, consumer.name, TIMEOUT)

    def replace_device(self, command):
        old = (INTERFACE / "ifindex").read_text()
        process = subprocess.Popen(["sh", "-ec", command])

        def is_back():
            time.sleep(0.2)
            try:
                return process.poll() is not None and (INTERFACE / "ifindex").read_text() != old
            except OSError:
                return False

        try:
            eventually(is_back, "the device", TIMEOUT)
        except AssertionError:
            self.abandon("the device has not come back")
        assert process.returncode == 0

    def resume(self):
        """The consumers wait out their time-outs side by side."""
        near, far = self.nodes
        # mlx4's IPoIB addresses may change, and ARP can take a minute to notice. hermon's stay.
        if lab.DRIVER == "mlx4":
            far.run("ip neighbour flush all")
        for consumer in self.consumers.values():
            consumer.allow(STEPS)
        restart_sm()
        near.start_ip()
        self.errors = {}
        # Those whose repair waits for I/O come first in CONSUMERS.
        for name, consumer in reversed(self.consumers.items()):
            try:
                consumer.repair(near)
                consumer.allow(STEPS)
            except AssertionError as error:
                self.errors[name] = error
        deadline = time.monotonic() + TIMEOUT
        while time.monotonic() < deadline and not all(
                consumer.at_rest() for consumer in self.consumers.values()):
            time.sleep(0.5)

    def disturb(self, disturbance, busy):
        if busy:
            self.get_busy()
        for node in self.nodes:
            node.agent("new_log_lines")
        self.old_address = (INTERFACE / "address").read_text()
        with PORT.adapter.growth() as self.grown:
            self.replace_device(DISTURBANCES[disturbance])
            self.resume()
        self.logs = [node.agent("new_log_lines") for node in self.nodes]

    def show_logs(self):
        for node, log in zip(self.nodes, self.logs):
            print(f"the log of node{node.number}:", *log, sep="\n")

    def check_adapter(self):
        self.show_logs()
        for log in self.logs:
            assert not list(filter(KERNEL_COMPLAINT.search, log))
        if lab.DRIVER == "hermon":
            assert self.grown["resets"] == 1
            assert health() == "healthy"
            assert len(self.logs[0]) < LOG_LINES
            # RDS logs each connection that it refuses while the device is being removed.
            repeats = Counter(line for line in self.logs[0] if not line.startswith("RDS/"))
            assert max(repeats.values()) < REPEATS
            assert (INTERFACE / "address").read_text() == self.old_address

    def check(self, name):
        try:
            if name in self.errors:
                raise self.errors[name]
            self.consumers[name].check()
        except AssertionError:
            self.show_logs()
            print(self.blocked_tasks())
            raise


@pytest.mark.smoke
@pytest.mark.hermon
def test_failure_under_an_idle_nfs_mount(nodes, request):
    with Consumers(nodes, request.session) as connected:
        connected.connect(["nfs-client"])
        connected.disturb("fatal", busy=False)
        connected.check("nfs-client")
        connected.check_adapter()
    run("lab-sm", "restart")


@pytest.mark.slow
class TestEveryConsumer:
    @pytest.fixture(scope="class")
    def connected(self, nodes, request):
        restart_sm()
        with Consumers(nodes, request.session) as connected:
            connected.connect(CONSUMERS)
            yield connected
        if not connected.hung:
            run("lab-sm", "restart")

    # mlx4 warns when a consumer drains a queue of a failed adapter.
    @pytest.fixture(scope="class", params=[
        pytest.param((disturbance, busy), id=f"{disturbance}-{'busy' if busy else 'idle'}",
                     marks=[pytest.mark.hermon] if disturbance == "fatal" else [])
        for disturbance in DISTURBANCES for busy in (False, True)])
    def disturbed(self, connected, request):
        connected.disturb(*request.param)
        return connected

    def test_adapter(self, disturbed):
        disturbed.check_adapter()

    @pytest.mark.parametrize("name", CONSUMERS)
    def test_resumes(self, disturbed, name):
        disturbed.check(name)
