# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's selftests for network drivers: whatever passes under mlx4 passes under hermon."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import lab
from support.net import Home, Interface, interface_name, moved

pytestmark = [pytest.mark.slow, pytest.mark.hermon, pytest.mark.timeout(3600)]

SUITE = Path("/cache/selftests/tools/testing/selftests/drivers/net")
PYTHON = ["ping", "queues", "stats", "hw/csum", "hw/rss_ctx"]
# The others of hw/ need more ports, a switch's offloads or a kernel that injects errors.
SHELL = ["ethtool", "ethtool_rmon", "loopback"]
# In 6.12, csum.py uses a member that only later versions of the library have.
STARTER = """import runpy, sys, lib.py
lib.py.NetDrvEpEnv.remote_ifname = sys.argv.pop()
runpy.run_path(sys.argv.pop(), run_name="__main__")"""
KTAP_PASS = re.compile(r"^ok \d+ \S+\.(\S+)$", re.MULTILINE)
SHELL_PASS = re.compile(r"^TEST: (.*?) *\[ OK \]", re.MULTILINE)


def output_of(folder, *command, **variables):
    """A script with a case that fails is no error."""
    done = subprocess.run(command, cwd=folder, env=os.environ | variables,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(done.stdout)
    return done.stdout


def python_passes(name, a, b, host):
    with moved(b, host) as remote:
        local = Interface(Home(1), interface_name(a)).number(0)
        remote.number(0).await_carrier()
        local.await_carrier()
        script = SUITE / f"{name}.py"
        return KTAP_PASS.findall(output_of(
            script.parent, "python3", "-c", STARTER, script, remote.name, NETIF=local.name,
            LOCAL_V4=local.ipv4, LOCAL_V6=local.ipv6, REMOTE_V4=remote.ipv4, REMOTE_V6=remote.ipv6,
            REMOTE_TYPE="netns", REMOTE_ARGS=host.name))


def shell_passes(name, a, b):
    return SHELL_PASS.findall(output_of(
        SUITE / "hw", f"./{name}.sh", interface_name(a), interface_name(b), WAIT_TIME="1",
        WAIT_TIMEOUT="3", PING_COUNT="2", PING_TIMEOUT="2"))


def passing(driver, a, b, host):
    """The scripts leave their settings behind, so each gets new interfaces."""
    passed = set()
    for name in PYTHON + SHELL:
        lab.load_driver(driver)
        try:
            cases = python_passes(name, a, b, host) if name in PYTHON else shell_passes(name, a, b)
        finally:
            lab.unload_driver(driver)
        passed |= {f"{name}: {case}" for case in cases}
    return passed


def test_selftests(a, b, hosts, capsys):
    lab.unload_driver()
    try:
        theirs, ours = (passing(driver, a, b, hosts[1]) for driver in ("mlx4", "hermon"))
    finally:
        lab.load_driver()
    with capsys.disabled():
        print(f"\nselftests: {len(ours)} pass under hermon, and {len(theirs)} under mlx4")
    assert len(theirs) >= 10, "too few pass under mlx4 for the comparison to mean anything"
    assert not theirs - ours
