# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""IPoIB and NVMe over Fabrics, beside a process that takes all it can of adapter b."""
import re

import pytest

from load import ADDRESSES
from support import lab, users
from support.model import waived
from support.process import Background, all_answered, run
from support.users import ROOT, Hoarder

pytestmark = [pytest.mark.hermon, pytest.mark.slow, pytest.mark.timeout(900)]

# More than any EQ has before it grows.
ARMINGS = 10000
PINGS = 50
# Each comes before those that it needs one of.
KINDS = ["members", "groups", "xrcds", "srqs", "qps", "cqs", "contexts"]


@pytest.fixture(scope="module", autouse=True)
def small_tables(b):
    with users.small_tables(b):
        yield


def completion_eqs(port):
    return {int(cq["eq"], 16) for cq in port.adapter.listing("cqs")}


def overflow_unless_the_flood_has(port, eq):
    """Where CPUs run in parallel, the handler mostly keeps up with emulated doorbells."""
    try:
        port.adapter.overflow(eq)
    except AssertionError as refusal:
        assert re.search(f"EQ {eq} is (dead already|not live)", str(refusal))


def test_kernel_clients_start_with_every_table_full(b, load):
    with Hoarder(b, ROOT) as root:
        for kind in KINDS:
            assert root.take(kind), kind
        assert root.take("translations") and root.take("pds")
        load.start_kernel_clients()


@pytest.mark.needs("many_eqs")
def test_arming_cqs_in_a_loop_costs_the_kernel_nothing(b, load, kernel_log):
    load.start_kernel_clients()
    kernels = completion_eqs(b)
    with waived([b], ["events.6-eq-overflow"]), b.adapter.growth() as grown:
        with Background(lab.PROGRAMS / "stress-test", b, b, "flood_steadily", 0, ARMINGS) as flood:
            assert flood.line() == "ready"
            for eq in completion_eqs(b) - kernels:
                overflow_unless_the_flood_has(b, eq)
            pings = run("ping", "-c", PINGS, "-i", 0.05, "-w", 60, "-I", *ADDRESSES)
            load.goes_on()
            flood.tell()
            flood.finish()
        b.adapter.await_event_queues()
    assert all_answered(pings, PINGS), pings
    assert grown["doorbells.cq"] > ARMINGS and grown["resets"] == 0
    overflowed = {int(number) for number in
                  re.findall(r"event queue (\d+) overflowed", "\n".join(kernel_log.lines()))}
    assert overflowed and not overflowed & kernels
