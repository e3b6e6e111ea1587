# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A user takes all that it can of a table of adapter b. Others, and the kernel, carry on."""
import os
from pathlib import Path

import pytest

from harness import TIMEOUT, TABLE_FULL, await_idle_pages_unmapped
from labkit.testing import eventually
from support import lab, users
from support.net import interface_name
from support.process import run
from support.rdma import run_cases, run_kernel_case, start_case
from support.users import FIRST_USER, LARGEST_REGION_PAGES, ROOT, SECOND_USER, Hoarder

pytestmark = [pytest.mark.hermon, pytest.mark.timeout(900)]
slow = pytest.mark.slow

# A kind of object of hoard.c, and where the size of its table is told.
ADVERTISED = {
    "pds": "max_pd", "cqs": "max_cq", "qps": "max_qp", "xrc_targets": "max_qp", "srqs": "max_srq",
    "regions": "max_mr", "windows": "max_mw", "groups": "max_mcast_grp",
    "members": "max_mcast_qp_attach",
}
IN_DEVLINK = {"contexts": "doorbell_pages", "xrcds": "xrcds"}
MARKS = {"pds": [], "groups": [], "windows": [slow, pytest.mark.needs("windows")]}
# Between them these use one of everything.
EVERYDAY_WORK = "srq.limit", "xrc.reopened_target", "multicast.members_come_and_go"
# A kernel consumer's longest page list.
FAST_REGISTRATION_PAGES = 511
# Longer than the other user's work takes.
HELD_UP_MS = 20000 if lab.KERNEL == "debug" else 3000


@pytest.fixture(scope="module", autouse=True)
def small_tables(a, b):
    with users.small_tables(b):
        # A vector keeps the first EQ that it gets for processes, and its first for the kernel.
        run_cases(a, b, "cq.every_vector")
        run("devlink", "health", "diagnose", b.handle, "reporter", "selftest")
        yield


def in_use(port):
    return {name: table["occ"] for name, table in port.tables().items()}


@pytest.fixture(autouse=True)
def given_back(b, stress):
    stress.excused.append(TABLE_FULL)
    before = in_use(b)
    yield
    eventually(lambda: in_use(b) == before, "the tables to be as they were", TIMEOUT)


def ipoib_comes_up(port):
    """There is a carrier once its QP is in the broadcast group."""
    run("modprobe", "ib_ipoib")
    try:
        name = interface_name(port)
        run("ip", "link", "set", name, "up")
        eventually(lambda: Path(f"/sys/class/net/{name}/carrier").read_text() == "1\n", "a carrier")
    finally:
        run("rmmod", "ib_ipoib")


def kernel_works(a, b, kind):
    run_kernel_case(a, b, "rc_srq")
    if kind in ("groups", "members"):
        ipoib_comes_up(b)


def is_a_sixteenth(part, whole):
    return whole // 16 <= part <= -(-whole // 16)


def check_size(port, kind, size):
    if kind in ADVERTISED:
        assert size == int(port.devinfo()[ADVERTISED[kind]])
    elif kind in IN_DEVLINK:
        assert size == port.tables()[IN_DEVLINK[kind]]["size"]
    else:
        assert size >= 2 * os.sysconf("SC_PHYS_PAGES")


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=MARKS.get(kind, slow))
                                  for kind in [*ADVERTISED, *IN_DEVLINK, "translations"]])
def test_one_user_leaves_room_for_the_rest(a, b, say, kind):
    # Each process starts with one.
    own = int(kind == "contexts")
    # The kernel's rings lie among those of processes.
    kernels = in_use(b)[kind] if kind == "translations" else 0
    with (Hoarder(b, FIRST_USER) as first, Hoarder(b, FIRST_USER) as same_user,
          Hoarder(b, ROOT) as root):
        taken = first.take(kind)
        assert same_user.take(kind) == 0
        for user in SECOND_USER, ROOT:
            run_cases(a, b, *EVERYDAY_WORK, user=user)
        run_kernel_case(a, b, "rc_srq")

        with Hoarder(b, SECOND_USER) as second:
            shared, last = second.take(kind), root.take(kind)
            size = taken + shared + last + 4 * own
            say(f"of {size}, one user got {taken}, another {shared} and root {last}")
            assert shared and last and is_a_sixteenth(shared + last + own, size + kernels)
            kernel_works(a, b, kind)
        root.do("release")
        first.do("release")
        assert same_user.take(kind) == taken
    check_size(b, kind, size)


@pytest.mark.parametrize("user, gets", [
    pytest.param((*FIRST_USER, "unshare", "--map-root-user"), "nothing", id="own_user_namespace"),
    pytest.param(("setpriv", "--bounding-set=-sys_resource"), "half", id="root_without_it"),
    pytest.param((*FIRST_USER, "--inh-caps=+sys_resource", "--ambient-caps=+sys_resource"), "all",
                 id="user_with_it"),
])
def test_only_cap_sys_resource_opens_the_last_sixteenth(b, user, gets):
    with Hoarder(b, FIRST_USER) as first, Hoarder(b, user) as other:
        size = int(b.devinfo()["max_pd"])
        left = size - first.take("pds")
        assert is_a_sixteenth(left, size)
        assert other.take("pds") in {"nothing": [0], "half": [left // 2, left - left // 2],
                                     "all": [left]}[gets]


@slow
@pytest.mark.parametrize("user", [FIRST_USER, ROOT], ids=["user", "root"])
@pytest.mark.parametrize("table, kind", [
    ("pds", "xrcds"), ("cqs", "xrcds"), ("translations", "xrc_targets")])
def test_no_more_is_had_through_xrc(a, b, user, table, kind):
    """The driver makes these objects for the process, but they are not the kernel's."""
    with Hoarder(b, user) as hoarder:
        assert hoarder.take(kind, 1)
        hoarder.take(table)
        before = in_use(b)[table]
        hoarder.take(kind)
        assert in_use(b)[table] == before
        run_kernel_case(a, b, "rc_srq")


@slow
def test_scattered_translations_leave_the_kernel_a_run(a, b):
    with Hoarder(b, ROOT) as root:
        # The small ones become holes. The large ones between them save keys.
        while (root.take("regions", 1, FAST_REGISTRATION_PAGES - 2)
               and root.take("regions", 1, LARGEST_REGION_PAGES)):
            pass
        root.do("thin")
        root.take("regions", pages=FAST_REGISTRATION_PAGES - 1)
        assert not root.take("regions", 1, FAST_REGISTRATION_PAGES)
        assert root.take("regions", 1, FAST_REGISTRATION_PAGES - 2)
        run_kernel_case(a, b, "longest_page_list")


@slow
def test_a_region_moves_within_a_full_table(a, b):
    """Its old translations make room for the new, as under mlx4."""
    with start_case(a, b, "region.rereg_in_a_full_table") as program:
        assert program.line() == "registered"
        with Hoarder(b, ROOT) as root:
            root.take("translations")
            program.tell()
            program.finish()


@pytest.mark.parametrize("command", ["MAP_ICM", pytest.param("UNMAP_ICM", marks=slow)])
def test_backing_a_large_region_holds_up_no_one_else(b, no_sweeps, command):
    """The model runs one command at a time, so the other's work is a verb that needs none."""
    with Hoarder(b, SECOND_USER) as other, Hoarder(b, FIRST_USER) as large:
        # Whichever number and translation its next QP gets, their pages are backed. The first
        # round flushes out the numbers that earlier tests have left in quarantine.
        for _ in range(2):
            other.take("qps")
            other.do("thin")
        await_idle_pages_unmapped(b)
        if command == "UNMAP_ICM":
            assert large.take("regions", 1, LARGEST_REGION_PAGES)
        b.adapter.control("delay-command", command, HELD_UP_MS)
        large.tell("release\n" if command == "UNMAP_ICM" else f"regions 1 {LARGEST_REGION_PAGES}\n")
        eventually(lambda: not b.adapter.get("faults-armed"), f"{command} to be under way")
        pages = b.adapter.get("pages.icm")
        assert other.take("qps", 1) and other.do("thin")
        assert b.adapter.get("pages.icm") == pages, f"they waited for {command}"
        assert large.answer()
        eventually(lambda: b.adapter.get("pages.icm") != pages, f"{command} to end")
