# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""
Two functions send wrong commands as fast as they are answered, while the others work.
STRESS_SEED gives a seed again, and STRESS_COMMANDS the count for each function.
"""
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import pytest

from labkit.testing import eventually
from support import lab
from support.rdma import EventWatch, check_traffic, start_case

from .machine import careless, most_lines
from .mutation import NAMES, Mutator
from .protocol import Kind

COMMANDS = int(os.environ.get("STRESS_COMMANDS", 5000))


def counts(port):
    return ({name: table["occ"] for name, table in port.tables().items()},
            {name: count for name, count in port.adapter.held().items() if "objects" in name})


def numbers_of(theirs, hosts):
    return {Kind.QP: [theirs.qp, theirs.idle[Kind.QP], hosts["qp"]],
            Kind.CQ: [theirs.cq, theirs.idle[Kind.CQ], hosts["cq"]],
            Kind.SRQ: [theirs.srq, theirs.idle[Kind.SRQ], hosts["srq"]],
            Kind.KEY: [theirs.key, theirs.idle[Kind.KEY]], Kind.XRCD: [theirs.xrcd],
            Kind.MTT: [theirs.mtt, theirs.idle_mtt, 0, 0x200]}


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_wrong_commands_harm_only_the_sender(a, b, guest, spare, neighbour, theirs, driven,
                                             kernel_log, capsys):
    def say(text):
        with capsys.disabled():
            print(f"\n{text}", end=" ", flush=True)

    seed = int(os.environ.get("STRESS_SEED", random.getrandbits(32)))
    say(f"STRESS_SEED={seed}")
    with ExitStack() as stack:
        watch = stack.enter_context(EventWatch(b))
        traffic = [stack.enter_context(start_case(a, far, "fault.carry_on")) for far in (b, driven)]
        for each in traffic:
            assert each.line(120) == "running"
        mutators = [Mutator(driver, seed + index, numbers_of(theirs, watch.numbers))
                    for index, driver in enumerate((guest, spare))]
        for mutator in mutators:
            mutator.driver.stop()
            stack.enter_context(careless(mutator.driver.function))
        before, view, rounds = counts(b), neighbour.inspect(theirs), 0
        kernel_log.clear()
        start = time.monotonic()
        with ThreadPoolExecutor() as pool:
            runs = [pool.submit(mutator.run, COMMANDS) for mutator in mutators]
            while wait(runs, timeout=0.5).not_done:
                assert neighbour.inspect(theirs) == view
                rounds += 1
        seconds = time.monotonic() - start
        for run in runs:
            run.result()
        accepted, refused = (getattr(mutators[0], name) + getattr(mutators[1], name)
                             for name in ("accepted", "refused"))
        say(f"{2 * COMMANDS} commands in {seconds:.0f} s on {lab.KERNEL}; of those changed, "
            f"{accepted.total()} were run and {refused.total()} refused; "
            f"{sum(mutator.resets for mutator in mutators)} resets, "
            f"{len(kernel_log.lines())} lines in the log")
        assert rounds and len(kernel_log.lines()) <= len(mutators) * most_lines(seconds)
        assert NAMES.keys() <= (accepted + refused).keys(), "the run was too shallow"
        eventually(lambda: counts(b) == before, f"the counts to be {before} again")
        for each in traffic:
            each.tell()
            each.finish()
        watch.replace_objects()
    check_traffic(driven, b)
