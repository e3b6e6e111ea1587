# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Faults are injected into adapter b; opensm runs on the other."""
from contextlib import ExitStack

import pytest

import card
from load import Load, prepare_host, restore_host
from support import lab
from support.process import run
from support.rdma import check_traffic
from support.sabotage import saboteur
from sweeps import CommandFault


@pytest.fixture(autouse=True)
def restarts_forgotten(request, a, b, kernel_log):
    """hermon gives up on a card that fails too often. Only a probe starts that count afresh."""
    yield
    if kernel_log.lines(card.FAILED) and not {"unbound", "fault"} & set(request.fixturenames):
        card.rebind(b)
        card.await_active(a, b)


@pytest.fixture(scope="module")
def clients(a, tmp_path_factory):
    """The kernel's clients, and a fabric on which a lost packet costs them a quarter second."""
    options = tmp_path_factory.mktemp("opensm") / "opensm.conf"
    options.write_text("subnet_timeout 12\n")
    run("lab-sm", "restart", "--config", options)
    prepare_host()
    yield
    run("lab-sm", "stop")
    # An NVMe target would keep the QPs of a host that was reset for up to a minute.
    if any(qp["type"] == "RC" for qp in a.resources("qp")):
        card.rebind(a)
    restore_host()
    run("lab-sm", "start")


@pytest.fixture
def load(a, b, clients):
    """User verbs, IPoIB and NVMe over Fabrics between the adapters, not yet started."""
    with Load(a, b) as everything:
        yield everything


@pytest.fixture
def unbound(a, b):
    card.unbind(b)
    yield
    card.rebind(b)
    card.works_again(a, b)


@pytest.fixture
def short_timeout():
    """mlx4 has no such setting, and waits its minute."""
    if lab.DRIVER != "hermon":
        yield
        return
    before = card.COMMAND_TIMEOUT.read_text()
    card.COMMAND_TIMEOUT.write_text("2")
    yield
    card.COMMAND_TIMEOUT.write_text(before)


@pytest.fixture
def fault(a, b, kind):
    """On an adapter that has no driver yet, and that no manager sends commands to."""
    with ExitStack() as stack:
        run("lab-sm", "stop")
        stack.callback(run, "lab-sm", "start")
        card.unbind(b)
        stack.callback(card.rebind, b)
        yield CommandFault(b) if kind == "command" else stack.enter_context(saboteur(b, kind))
    check_traffic(a, b)


@pytest.fixture
def report_points(request, capsys):
    def report(points, least=10):
        with capsys.disabled():
            print(f"\n{request.node.name}: {points} points")
        assert points >= least

    return report
