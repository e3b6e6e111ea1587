# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running stress-test and the kernel's cases, and what must hold afterwards."""
import time
from contextlib import nullcontext
from pathlib import Path

import pytest

from labkit.testing import eventually
from support import lab
from support.process import Background, run
from support.rdma import run_cases, run_kernel_case

# Only a hang takes this long: the programs give up on a completion or an event after TIMEOUT.
LONGEST = 600
TIMEOUT = 5
# A page of ICM that is no longer needed goes within this time.
IDLE_SECONDS = 1.1
# What the kernel logs of a refusal, and of many.
TABLE_FULL = "the table of .* is full|callbacks suppressed"
PARAMETERS = Path("/sys/module/kverbs/parameters")


def sizes(name, quick, slow, longest=LONGEST):
    """Run a test twice: briefly in make test, and at length in make test-full."""
    return pytest.mark.parametrize(name, [
        quick, pytest.param(slow, marks=[pytest.mark.slow, pytest.mark.timeout(longest)])])


def figures(output):
    return {name: int(number) for name, number in map(str.split, output.splitlines())}


def await_idle_pages_unmapped(port):
    def settled():
        with port.adapter.growth() as grown:
            time.sleep(IDLE_SECONDS)
        return not grown["pages.icm"]

    eventually(settled, "idle pages of ICM to go")


def await_pause(program, name):
    line = program.line(timeout=LONGEST)
    assert line == name, line


class Stress:
    def __init__(self, a, b, seed):
        self.a, self.b, self.seed = a, b, seed
        # What the kernel may log. Any user can break a queue.
        self.excused = [r"(QP|CQ|SRQ) 0x\w+: .*\(vendor byte"]
        # A newer RDMA core logs that a port has come up when it next looks, maybe tests later.
        self.excused.append(r"Port: \d Link (INIT|ARMED|ACTIVE)")
        # The IOMMU layer says this once, when the addresses below 4 GiB run out.
        self.excused.append(r"Using \d+-bit DMA addresses")

    def command(self, case, amount):
        return lab.PROGRAMS / "stress-test", self.a, self.b, case, self.seed, amount

    def run(self, case, amount=0):
        return figures(run(*self.command(case, amount), timeout=LONGEST))

    def flood(self, case, amount):
        """For a case that pauses around its flood. Adapter b's interrupts are lost meanwhile."""
        self.excused += ["an interrupt of .* was lost", "event queue .*overflow"]
        with nullcontext() if lab.ETHERNET else lab.opensm_paused(), \
                Background(*self.command(case, amount)) as program:
            await_pause(program, "ready")
            with self.b.adapter.setting("mute-msix"):
                program.tell()
                await_pause(program, "flooded")
            program.tell()
            output = program.finish(timeout=LONGEST)
        self.b.adapter.await_event_queues(TIMEOUT)
        # This also waits for the driver to finish a restart.
        run_cases(self.a, self.b, "cq.every_vector")
        return figures(output)

    def in_kernel(self, case, **parameters):
        lab.load_test_module("kverbs")
        for name, value in parameters.items():
            (PARAMETERS / name).write_text(str(value))
        run_kernel_case(self.a, self.b, case)

    def race_in_kernel(self, seconds):
        self.in_kernel("races", race_seed=self.seed, race_seconds=seconds)
        return {name: int((PARAMETERS / f"race_{name}").read_text())
                for name in ("rounds", "messages")}
