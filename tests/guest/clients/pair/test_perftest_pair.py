# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""perftest and pingpong from one guest to the other."""
import re

import pytest

from nodes import over_verbs

pytestmark = pytest.mark.smoke

PORT = 18515
ITERATIONS = 20
SIZE = 65536


def exchange(client, server, command):
    with server.background(command) as job, over_verbs(ITERATIONS * SIZE):
        server.await_tcp_listener(PORT)
        return client.run(f"{command} node{server.number}") + job.finish()


@pytest.mark.parametrize("program", ["ib_write_bw", "ib_read_bw", "ib_send_bw"])
def test_perftest(both_ways, program):
    output = exchange(*both_ways, f"{program} -F -n {ITERATIONS} -s {SIZE}")
    assert re.search(rf"^ {SIZE} +{ITERATIONS} +\d", output, re.MULTILINE), output


def test_pingpong_checks_the_data(nodes):
    output = exchange(*nodes, f"ibv_rc_pingpong -c -e -g 0 -n {ITERATIONS} -s {SIZE}")
    assert output.count(f"{ITERATIONS} iters in") == 2
    assert "invalid data" not in output
