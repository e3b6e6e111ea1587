# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each advertised limit can be reached; one more is refused, and hermon names the table."""
import errno
import re
from pathlib import Path

import pytest

from support import lab
from support.process import fields
from support.rdma import check_traffic, run_cases

pytestmark = pytest.mark.timeout(1500)

# Under mlx4 the kernel's own clients hold a few of the advertised objects of every kind.
KERNEL_SHARE = 32
# What a case holds before it starts to count.
OWN = {"pds": 1, "cqs": 2, "srqs": 1, "regions": 1, "qps": 1}


def table(case, name, *marks):
    return pytest.param(case, name, id=case, marks=marks)


@pytest.mark.parametrize("case, name", [
    table("pds", "PDs", pytest.mark.slow),
    table("cqs", "CQs", pytest.mark.slow),
    table("srqs", "SRQs", pytest.mark.slow),
    table("regions", "memory regions", pytest.mark.slow),
    table("qps", "QPs", pytest.mark.slow),
    table("multicast_groups", "multicast groups", pytest.mark.slow),
    table("multicast_members", "QPs in multicast group"),
])
def test_limit(a, b, kernel_log, capsys, case, name):
    if case == "qps":
        memory = fields(Path("/proc/meminfo").read_text())
        available_kib = int(memory["MemAvailable"].split()[0])
        assert available_kib > 8 * int(b.devinfo()["max_qp"]), "run with --memory 4G"
    output = run_cases(a, b, f"limit.{case}", timeout=1400)
    with capsys.disabled():
        print(f"\n{case}: {output}", end="")
    reached, limit, error = map(int, re.findall(r"\d+", output))

    # Half of mlx4's multicast entries are hash buckets, some of which stay empty.
    unreachable = limit // 2 if (lab.DRIVER, case) == ("mlx4", "multicast_groups") else 0
    # And it gives one QP more than it advertises.
    surplus = (lab.DRIVER, case) == ("mlx4", "qps")
    assert limit - unreachable - KERNEL_SHARE <= reached <= limit + surplus
    assert error == (errno.ENOSPC if (lab.DRIVER, case) == ("mlx4", "qps") else errno.ENOMEM)
    if lab.DRIVER == "hermon":
        assert reached + OWN.get(case, 0) == limit
        assert kernel_log.lines(f"table of {name}.* is full")
    check_traffic(a, b)


@pytest.mark.slow
@pytest.mark.hermon
def test_all_memory_can_be_registered_twice(a, b, kernel_log):
    output = run_cases(a, b, "limit.translations")
    reached, twice, error = map(int, re.findall(r"\d+", output))
    assert reached >= twice and error == errno.ENOMEM
    assert kernel_log.lines("table of page translations is full")
    check_traffic(a, b)
