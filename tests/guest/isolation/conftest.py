# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Adapter b has small tables and four functions. Each test gets its stand-ins freshly started."""
from contextlib import ExitStack

import pytest

from support import sriov
from support.process import run
from support.users import SMALL_TABLES

from .machine import DRIVEN, FAILED, FUNCTIONS, GUEST, NEIGHBOUR, SPARE, in_hardware
from .standin import StandIn, held

# The proxies and tunnels alone take 2,048 QPs.
TABLES = SMALL_TABLES | {"log_qps": 13}


def pytest_itemcollected(item):
    item.add_marker("hermon")


@pytest.fixture(scope="package", autouse=True)
def functions(b):
    run("modprobe", "-a", "vfio-pci", "vfio_iommu_type1")
    with ExitStack() as stack:
        for field, value in TABLES.items():
            b.adapter.control("override", "QUERY_DEV_CAP", field, value)
        stack.enter_context(sriov.enabled(0, len(FUNCTIONS)))
        stack.callback(b.adapter.control, "clear-overrides")
        yield


@pytest.fixture(scope="module")
def opened():
    """Opening a function resets it, which takes a while, so they stay open between tests."""
    with ExitStack() as stack:
        yield {function: stack.enter_context(StandIn(function))
               for function in (GUEST, NEIGHBOUR, SPARE)}


@pytest.fixture
def adapter_goes_on(b, kernel_log):
    resets = b.adapter.get("resets")
    yield
    assert not kernel_log.lines(FAILED) and b.adapter.get("resets") == resets


def lend(driver):
    yield driver.start()
    driver.stop()
    assert not held(driver.function) and not in_hardware(driver.function)


@pytest.fixture
def guest(opened, adapter_goes_on):
    yield from lend(opened[GUEST])


@pytest.fixture
def neighbour(opened, adapter_goes_on):
    yield from lend(opened[NEIGHBOUR])


@pytest.fixture
def spare(opened, adapter_goes_on):
    yield from lend(opened[SPARE])


@pytest.fixture
def theirs(neighbour):
    """The neighbour's objects, which the test must leave as they are."""
    objects = neighbour.populate()
    before = neighbour.inspect(objects)
    yield objects
    assert neighbour.inspect(objects) == before


@pytest.fixture
def driven():
    """A function that hermon drives."""
    return sriov.started("hermon", 1, DRIVEN.index)
