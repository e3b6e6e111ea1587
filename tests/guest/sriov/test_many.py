# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Many virtual functions at once."""
from contextlib import ExitStack

import pytest

from support.process import run
from support.rdma import Port, run_cases, start_case
from support.sriov import (DRIVERS, PHYSICAL, PHYSICAL_DRIVER, Function, await_active, enabled,
                           functions_of)
from traffic import check_multicast, check_rping, linked, routed_by_source

pytestmark = pytest.mark.timeout(900)

NEAR, FAR = PHYSICAL


def check_identities(functions):
    ports = *functions, *PHYSICAL
    assert len({port.read("gids/0") for port in ports}) == len(ports)


def test_sixteen_at_once():
    """The drivers alternate. Each function is busy with the next while it serves the far port."""
    with routed_by_source(), enabled(16), ExitStack() as stack:
        functions = [function.bind(DRIVERS[function.index % 2]) for function in functions_of(NEAR)]
        assert len(functions) == 16
        far, *interfaces = linked(FAR, *functions)
        check_identities(functions)
        users = [stack.enter_context(start_case(one, other, "fault.carry_on"))
                 for one, other in zip(functions[::2], functions[1::2])]
        assert [user.line() for user in users] == ["running"] * 8
        check_multicast(far, *interfaces)
        for interface in interfaces:
            check_rping(far, interface, count=2)
        for user in users:
            user.tell()
            user.finish()


def test_the_largest_count():
    """
    hermon drives them all. mlx4 serves only 63 on a port, so there each has one port, which it
    calls port 1. IPoIB must not be loaded: its buffers for so many ports would not fit in 4 GiB.
    """
    total = int((NEAR.pci / "sriov_totalvfs").read_text())
    on_port_1 = total if PHYSICAL_DRIVER == "hermon" else min(total, 63)
    with enabled(total if on_port_1 == total else f"{on_port_1},{total - on_port_1},0"):
        assert NEAR.adapter.control("vfs").split() == \
            [f"{word}={total}" for word in ("offered", "enabled", "served")]
        if on_port_1 < total:
            run("lab-sm", "start", "-P", 2)
        functions = [Function(0, index).bind("hermon") for index in range(total)]
        for function in functions:
            await_active(function)
        check_identities(functions)
        for function in functions:
            far = FAR if function.index < on_port_1 else Port(1, 2)
            run_cases(function, far, "transfer.ud_global_route")
