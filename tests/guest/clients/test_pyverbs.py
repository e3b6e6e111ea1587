# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""rdma-core's pyverbs suite: whatever passes under mlx4 passes under hermon."""
import json
from collections import Counter
from pathlib import Path

import pytest

from support import lab
from support.net import Home, Interface, interface_name
from support.process import run

pytestmark = [pytest.mark.slow, pytest.mark.hermon, pytest.mark.timeout(3600)]


def switch(old, new):
    lab.unload_driver(old)
    lab.load_driver(new)
    if not lab.ETHERNET:
        run("lab-sm", "start")


def passing(port, peer, results):
    """The suite talks to itself through one port, which needs an address for its CM tests."""
    run("modprobe", "ib_ipoib")
    run("ip", "link", "set", interface_name(peer), "up")
    Interface(Home(1), interface_name(port)).number(0).await_carrier()
    run("python3", Path(__file__).with_name("pyverbs_suite.py"), port.device, results, timeout=1700)
    run("modprobe", "-r", "ib_ipoib")

    outcomes = json.loads(results.read_text())
    print(port.device, dict(Counter(outcome for outcome, _ in outcomes.values())))
    return {name for name, (outcome, _) in outcomes.items() if outcome == "passed"}, outcomes


def test_pyverbs(a, b, tmp_path):
    ours, outcomes = passing(a, b, tmp_path / "hermon.json")
    switch("hermon", "mlx4")
    try:
        theirs, _ = passing(a, b, tmp_path / "mlx4.json")
    finally:
        switch("mlx4", "hermon")

    assert len(theirs) >= 50, "too few pass under mlx4 for the comparison to mean anything"
    for name in sorted(theirs - ours):
        print(name, *outcomes[name])
    assert not theirs - ours
