# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The two guests of --nodes 2, each driven through one shell, and the cable between them."""
import itertools
import re
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

from labkit.testing import eventually
from support import lab
from support.model import Adapter

TIMEOUT = 150
INTERFACE = "eth0" if lab.ETHERNET else "ib0"
serial = itertools.count()


class Node:
    def __init__(self, number):
        self.number = number
        self.address = f"198.51.100.{number}"
        self.port = 1
        self.shell = self.spawn("bash", stderr=subprocess.STDOUT)

    def spawn(self, *command, **options):
        return subprocess.Popen(command if self.number == 1 else ("lab-peer", *command), text=True,
                                errors="replace", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                **options)

    def ask(self, code):
        """Run code in the shell itself; return its status and output."""
        mark = f"@@ end {next(serial)} "
        print(f"{{ {code}\n}} </dev/null; echo \"{mark}$?\"", file=self.shell.stdin, flush=True)
        output = ""
        for line in self.shell.stdout:
            text, found, status = line.partition(mark)
            output += text
            if found:
                return int(status), output
        raise EOFError(f"the shell of node{self.number} has gone:\n{output}")

    def attempt(self, script):
        return self.ask(f"timeout -k 5 {TIMEOUT} sh -ec {shlex.quote(script)}")

    def run(self, script):
        """Return the output of a script that must succeed."""
        status, output = self.attempt(script)
        assert status == 0, f"node{self.number}: {script}: status {status}\n{output}"
        return output

    def holds(self, condition):
        return self.ask(condition)[0] == 0

    def wait_for(self, condition):
        eventually(lambda: self.holds(condition), f"node{self.number}: {condition}", timeout=60)

    def await_tcp_listener(self, port):
        self.wait_for(f"ss -Hltn sport = {port} | grep -q .")

    def await_rdma_listener(self):
        self.wait_for("rdma resource show cm_id | grep -q 'state LISTEN .* pid '")

    @property
    def device(self):
        return self.ask("(cd /sys/class/infiniband && echo *)")[1].strip()

    def start_ip(self):
        """As behind a switch, a node keeps its neighbours while its peer's adapter is away."""
        self.run(f"""[ {INTERFACE} != ib0 ] || modprobe ib_ipoib
                     echo 0 >/proc/sys/net/ipv4/conf/all/arp_evict_nocarrier
                     ip address replace {self.address}/24 dev {INTERFACE}
                     ip link set {INTERFACE} up""")

    @contextmanager
    def background(self, command):
        job = Job(self, command)
        try:
            yield job
        finally:
            job.kill()


class Job:
    def __init__(self, node, command):
        self.node, self.command = node, command
        self.log = f"/tmp/job{next(serial)}"
        self.pid = int(node.ask(f"stdbuf -oL {command} >{self.log} 2>&1 & echo $!")[1].split()[-1])

    def output(self):
        return self.node.ask(f"cat {self.log}")[1]

    def await_output(self, text):
        eventually(lambda: text in self.output(), f'"{text}" from {self.command}', timeout=60)

    def finish(self):
        """Wait for success, and return the output."""
        eventually(lambda: not self.node.holds(f"kill -0 {self.pid}"), f"the end of {self.command}",
                   timeout=TIMEOUT)
        status, self.pid = self.node.ask(f"wait {self.pid}")[0], None
        output = self.output()
        assert status == 0, f"{self.command}: status {status}\n{output}"
        return output

    def kill(self):
        if self.pid:
            self.node.ask(f"kill -KILL {self.pid}; wait {self.pid}")
            self.pid = None
            print(f"{self.command}:\n{self.output()}")


def cable_bytes():
    return sum(count for name, count in Adapter(0).counters().items()
               if re.fullmatch(r"port\d\.[rt]x_bytes", name))


def ip_bytes():
    return sum(int(path.read_text())
               for path in Path("/sys/class/net").glob(f"{INTERFACE[:-1]}*/statistics/[rt]x_bytes"))


@contextmanager
def over_the_cable(payload):
    before = cable_bytes()
    yield
    assert cable_bytes() - before >= payload, "the data took another way"


@contextmanager
def over_verbs(payload):
    """The cable carries the payload, and not as IP packets."""
    cable, ip = cable_bytes(), ip_bytes()
    yield
    assert cable_bytes() - cable - (ip_bytes() - ip) >= payload, "the data took another way"
