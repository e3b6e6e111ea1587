# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An RDMA device that has been given to a network namespace."""
import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest

import card
from card import TIMEOUT, STARTED, said
from labkit.testing import eventually
from support import lab
from support.process import run

pytestmark = [pytest.mark.hermon, pytest.mark.timeout(600)]

NAMESPACE = "tenant"


def inside(*command):
    return run("ip", "netns", "exec", NAMESPACE, *command)


def outside(*command):
    return run(*command)


def switch_mode(mode):
    """Refused while a deleted namespace lingers."""
    def switched():
        with suppress(AssertionError):
            return run("rdma", "system", "set", "netns", mode) == ""

    eventually(switched, f"{mode} mode")


@pytest.fixture
def device(a, b):
    """The name of b's device, which is in the namespace."""
    name = b.device
    run("lab-sm", "restart")
    switch_mode("exclusive")
    run("ip", "netns", "add", NAMESPACE)
    run("rdma", "dev", "set", name, "netns", NAMESPACE)
    yield name
    if Path("/run/netns", NAMESPACE).exists():
        run("ip", "netns", "delete", NAMESPACE)
    switch_mode("shared")
    run("lab-sm", "restart")


def carries_traffic_and_traps(where, device):
    def active():
        lab.signal_opensm(signal.SIGHUP)
        time.sleep(0.5)
        with suppress(AssertionError):
            return "ACTIVE" in where("cat", f"/sys/class/infiniband/{device}/ports/1/state")

    eventually(active, f"{device} to be ACTIVE", TIMEOUT)
    where(lab.PROGRAMS / "verbs-test", f"{device}:1", f"{device}:1", "transfer.both_ways")

    listed = where("sh", "-c", f"grep -lx {device} /sys/class/infiniband_mad/issm*/ibdev")
    issm = min(Path(path).parent.name for path in listed.split())
    with open("/var/log/opensm.1.log") as log:
        def trapped():
            where("sh", "-c", f"sleep 0.1 </dev/infiniband/{issm}")
            time.sleep(0.5)
            return any("num:144" in line and f"LID:{lid} " in line for line in log)

        lid = int(where("cat", f"/sys/class/infiniband/{device}/ports/1/lid"), 16)
        log.seek(0, os.SEEK_END)
        eventually(trapped, "trap 144 in opensm's log")


def fail(port, log):
    starts = len(log.lines(STARTED))
    port.adapter.control("fatal")
    eventually(lambda: len(log.lines(STARTED)) > starts, "the recovery", TIMEOUT)


def test_failure_after_the_namespace_has_gone(a, b, kernel_log, device):
    carries_traffic_and_traps(inside, device)
    run("ip", "netns", "delete", NAMESPACE)
    carries_traffic_and_traps(outside, device)
    fail(b, kernel_log)
    card.works_again(a, b)


@pytest.mark.slow
def test_the_device_returns_to_its_namespace(b, kernel_log, device):
    for restart in (lambda: fail(b, kernel_log),
                    lambda: run("devlink", "dev", "reload", f"pci/{b.pci.name}")):
        restart()
        assert device not in run("rdma", "dev")
        carries_traffic_and_traps(inside, device)
    diagnosis = json.loads(run("devlink", "-j", "health", "diagnose", f"pci/{b.pci.name}",
                               "reporter", "fw"))
    assert diagnosis["namespace"] == inside("readlink", "/proc/self/ns/net").strip()


@pytest.mark.slow
def test_the_namespace_goes_while_the_card_is_away(a, b, kernel_log, device):
    with b.adapter.setting("absent"):
        said(kernel_log, "waiting for the card to return")
        run("ip", "netns", "delete", NAMESPACE)
        switch_mode("shared")
    said(kernel_log, "its network namespace has gone")
    card.works_again(a, b)


@pytest.mark.slow
def test_unloading_with_the_device_in_a_namespace(a, b, device):
    lab.unload_driver()
    b.adapter.control("check-idle")
    lab.load_driver()
