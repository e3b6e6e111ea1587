# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The adapters offer virtual functions: see scripts/vm --model vfs=N, and support/sriov.py."""
import pytest

from support import sriov
from traffic import routed_by_source


@pytest.fixture(scope="module")
def network():
    with routed_by_source():
        yield


@pytest.fixture(scope="module")
def four_functions(network):
    """On each adapter. own() says which are whose."""
    with sriov.enabled(4, 4):
        yield


@pytest.fixture(scope="module", params=sriov.DRIVERS, ids="vf_{}".format)
def driver(request):
    """The virtual functions' driver."""
    return request.param


@pytest.fixture
def own(four_functions):
    """Gives the first or second of a driver's two functions on an adapter, ACTIVE."""
    def function(driver, adapter=0, nth=0):
        return sriov.started(driver, adapter, 2 * nth + sriov.DRIVERS.index(driver))

    return function


@pytest.fixture
def vf(own, driver):
    return own(driver)


@pytest.fixture
def neighbour(own, driver):
    return own(driver, nth=1)
